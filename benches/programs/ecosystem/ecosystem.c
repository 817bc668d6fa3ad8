// Simulates plants, animals and fires on a wrapping grid, and counts each kind's births. Arguments: side, days.
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

typedef enum { GRASS, BUSH, RABBIT, DEER, FOX, WOLF, CROW, CARCASS, FIRE, KINDS } Kind;
enum { PLANTS = 1 << GRASS | 1 << BUSH, PREY = 1 << RABBIT | 1 << DEER };

typedef struct {
    Kind kind;
    int cell, energy;
    bool is_gone;
} Thing;

typedef struct {
    Thing **cells, **things;
    int cell_count, count, capacity, steps[4], births[KINDS];
    uint32_t seed;
} World;

typedef struct {
    void (*act)(Thing *, World *);
    int ripeness, burn_time, maturity, diet;
} Species;

static void grow(Thing *, World *), roam(Thing *, World *), rot(Thing *, World *), burn(Thing *, World *);

static const Species species[KINDS] = {
    [GRASS] = {grow, .ripeness = 3, .burn_time = 1},
    [BUSH] = {grow, .ripeness = 5, .burn_time = 4},
    [RABBIT] = {roam, .maturity = 16, .diet = 1 << GRASS},
    [DEER] = {roam, .maturity = 40, .diet = PLANTS},
    [FOX] = {roam, .maturity = 40, .diet = 1 << RABBIT},
    [WOLF] = {roam, .maturity = 60, .diet = PREY},
    [CROW] = {roam, .maturity = 40, .diet = 1 << CARCASS | 1 << BUSH},
    [CARCASS] = {rot, .burn_time = 2},
    [FIRE] = {burn},
};

static bool is_among(const Thing *thing, int kinds) { return kinds >> thing->kind & 1; }

static int roll(World *world, int sides) {
    world->seed = world->seed * 1664525 + 1013904223;
    return (int64_t)world->seed * sides >> 32;
}

static int beside(World *world, int cell) { return (cell + world->steps[roll(world, 4)]) % world->cell_count; }

static void clear(World *world, int cell) {
    if (world->cells[cell]) world->cells[cell]->is_gone = true;
    world->cells[cell] = NULL;
}

static void move(World *world, Thing *thing, int cell) {
    clear(world, cell);
    world->cells[thing->cell] = NULL;
    world->cells[cell] = thing;
    thing->cell = cell;
}

static void place(World *world, Kind kind, int cell, int energy) {
    clear(world, cell);
    Thing *thing = malloc(sizeof *thing);
    *thing = (Thing){kind, cell, energy};
    if (world->count == world->capacity) {
        world->capacity = world->capacity ? 2 * world->capacity : 4;
        world->things = realloc(world->things, world->capacity * sizeof thing);
    }
    world->cells[cell] = world->things[world->count++] = thing;
    world->births[kind]++;
}

static void grow(Thing *plant, World *world) {
    if (++plant->energy % species[plant->kind].ripeness != 0) return;
    int cell = beside(world, plant->cell);
    if (!world->cells[cell]) place(world, plant->kind, cell, 1);
}

static void roam(Thing *animal, World *world) {
    if (--animal->energy <= 0) {
        place(world, CARCASS, animal->cell, 12);
        return;
    }
    int home = animal->cell, cell = beside(world, home);
    const Thing *other = world->cells[cell];
    if (other) {
        if (is_among(other, species[animal->kind].diet)) animal->energy += is_among(other, PLANTS) ? 4 : 20;
        else if (!is_among(other, PLANTS)) return;
    }
    move(world, animal, cell);
    if (animal->energy < species[animal->kind].maturity) return;
    animal->energy /= 2;
    place(world, animal->kind, home, animal->energy);
}

static void rot(Thing *carcass, World *world) {
    if (--carcass->energy <= 0) place(world, BUSH, carcass->cell, 1);
}

static void burn(Thing *fire, World *world) {
    int cell = beside(world, fire->cell);
    const Thing *fuel = world->cells[cell];
    if (fuel && species[fuel->kind].burn_time) place(world, FIRE, cell, species[fuel->kind].burn_time);
    if (--fire->energy <= 0) clear(world, fire->cell);
}

static void pass_day(World *world) {
    for (int i = 0; i <= world->cell_count / 256; i++) {
        Kind kind = roll(world, KINDS);
        place(world, kind, roll(world, world->cell_count), 10);
    }
    for (int i = 0, count = world->count; i < count; i++) {
        Thing *thing = world->things[i];
        if (!thing->is_gone) species[thing->kind].act(thing, world);
    }
    int kept = 0;
    for (int i = 0; i < world->count; i++) {
        Thing *thing = world->things[i];
        if (thing->is_gone) free(thing);
        else world->things[kept++] = thing;
    }
    world->count = kept;
}

int main(int argc, char **argv) {
    int side = atoi(argv[1]), days = atoi(argv[2]), cells = side * side;
    World world = {
        calloc(cells, sizeof(Thing *)), .cell_count = cells, .steps = {1, side, cells - 1, cells - side}, .seed = 1};
    for (int day = 0; day < days; day++) pass_day(&world);
    for (Kind kind = 0; kind < KINDS; kind++) printf("%d\n", world.births[kind]);
}
