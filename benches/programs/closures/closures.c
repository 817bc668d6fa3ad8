// Filters objects and sorts them by distance from a point, through a callback. Arguments: places, queries.
#define _GNU_SOURCE
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct {
    int id, x, y;
} Place;

static int distance(const Place *place, const Place *centre) {
    return abs(place->x - centre->x) + abs(place->y - centre->y);
}

static int by_distance(const void *left, const void *right, void *centre) {
    const Place *a = *(Place *const *)left, *b = *(Place *const *)right;
    int order = distance(a, centre) - distance(b, centre);
    return order != 0 ? order : a->id - b->id;
}

int main(int argc, char **argv) {
    int count = atoi(argv[1]), queries = atoi(argv[2]);
    Place *places = malloc(count * sizeof *places);
    uint32_t seed = 1;
    for (int id = 0; id < count; id++) {
        seed = seed * 1664525 + 1013904223;
        places[id] = (Place){id, seed >> 22, seed >> 12 & 1023};
    }
    uint32_t checksum = 0;
    for (int query = 0; query < queries; query++) {
        Place *centre = &places[query % count];
        Place **near = malloc(count * sizeof *near);
        int found = 0;
        for (int i = 0; i < count; i++) {
            if (distance(&places[i], centre) < 600) near[found++] = &places[i];
        }
        qsort_r(near, found, sizeof *near, by_distance, centre);
        for (int i = 0; i < found; i++) checksum = checksum * 31 + near[i]->id;
        free(near);
    }
    printf("%u\n", checksum);
}
