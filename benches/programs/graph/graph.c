// Searches a road map of linked towns, by distance and by number of roads. Arguments: towns a side, searches.
#include <limits.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct { struct Town *end; int length; } Road;
typedef struct Town { Road *roads; int road_count, distance, hops; } Town;
typedef struct { Town *town; int distance; } Visit;

// A binary heap, nearest first.
typedef struct { Visit *visits; int count, capacity; } Frontier;

static void push(Frontier *frontier, Visit visit) {
    if (frontier->count == frontier->capacity) {
        frontier->capacity = frontier->capacity ? 2 * frontier->capacity : 4;
        frontier->visits = realloc(frontier->visits, frontier->capacity * sizeof visit);
    }
    Visit *visits = frontier->visits;
    int at = frontier->count++;
    for (; at > 0 && visits[(at - 1) / 2].distance > visit.distance; at = (at - 1) / 2)
        visits[at] = visits[(at - 1) / 2];
    visits[at] = visit;
}

static Visit pop(Frontier *frontier) {
    int count = --frontier->count, at = 0;
    Visit *visits = frontier->visits, nearest = visits[0], last = visits[count];
    for (int child = 1; child < count; child = 2 * at + 1) {
        if (child + 1 < count && visits[child + 1].distance < visits[child].distance) child++;
        if (visits[child].distance >= last.distance) break;
        visits[at] = visits[child];
        at = child;
    }
    visits[at] = last;
    return nearest;
}

static void measure_distances(Town *start) {
    Frontier frontier = {0};
    start->distance = 0;
    push(&frontier, (Visit){start, 0});
    while (frontier.count > 0) {
        Visit visit = pop(&frontier);
        if (visit.distance > visit.town->distance) continue;
        for (int i = 0; i < visit.town->road_count; i++) {
            Road road = visit.town->roads[i];
            int distance = visit.distance + road.length;
            if (distance >= road.end->distance) continue;
            road.end->distance = distance;
            push(&frontier, (Visit){road.end, distance});
        }
    }
    free(frontier.visits);
}

static void count_hops(Town *start, int town_count) {
    Town **waiting = malloc(town_count * sizeof *waiting);
    start->hops = 0;
    waiting[0] = start;
    for (int head = 0, tail = 1; head < tail; head++) {
        const Town *town = waiting[head];
        for (int i = 0; i < town->road_count; i++) {
            Town *end = town->roads[i].end;
            if (end->hops >= 0) continue;
            end->hops = town->hops + 1;
            waiting[tail++] = end;
        }
    }
    free(waiting);
}

static void add_road(Town *town, Road road) {
    if (town->road_count % 4 == 0) town->roads = realloc(town->roads, (town->road_count + 4) * sizeof road);
    town->roads[town->road_count++] = road;
}

static void join(Town *a, Town *b, int length) {
    add_road(a, (Road){b, length});
    add_road(b, (Road){a, length});
}

int main(int argc, char **argv) {
    int side = atoi(argv[1]), searches = atoi(argv[2]), count = side * side;
    Town **towns = malloc(count * sizeof *towns);
    uint32_t seed = 1;
    for (int i = 0; i < count; i++) {
        seed = seed * 1664525 + 1013904223;
        Town *town = towns[i] = calloc(1, sizeof *town);
        if (i % side > 0) join(town, towns[i - 1], 1 + (seed >> 26));
        if (i >= side) join(town, towns[i - side], 1 + (seed >> 20 & 63));
        if (i % 64 == 63) join(town, towns[(seed >> 8) % i], 500);
    }
    long distances = 0, hops = 0;
    for (int search = 0; search < searches; search++) {
        for (int i = 0; i < count; i++) {
            towns[i]->distance = INT_MAX;
            towns[i]->hops = -1;
        }
        Town *start = towns[search * 7919 % count];
        measure_distances(start);
        count_hops(start, count);
        for (int i = 0; i < count; i++) {
            distances += towns[i]->distance;
            hops += towns[i]->hops;
        }
    }
    printf("%ld %ld\n", distances, hops);
}
