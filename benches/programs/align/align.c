// Aligns pairs of random gene sequences through a flat table of edit costs. Arguments: length, pairs.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

static int min(int a, int b) { return a < b ? a : b; }

static int cost(const uint8_t *a, int a_length, const uint8_t *b, int b_length, int *table) {
    int width = b_length + 1;
    for (int j = 0; j < width; j++) table[j] = 2 * j;
    for (int i = 1; i <= a_length; i++) {
        table[i * width] = 2 * i;
        for (int j = 1; j < width; j++) {
            int paired = table[(i - 1) * width + j - 1] + (a[i - 1] == b[j - 1] ? 0 : 3);
            int skipped = min(table[(i - 1) * width + j], table[i * width + j - 1]) + 2;
            table[i * width + j] = min(paired, skipped);
        }
    }
    return table[a_length * width + b_length];
}

int main(int argc, char **argv) {
    int length = atoi(argv[1]), pairs = atoi(argv[2]);
    uint8_t *a = malloc(length), *b = malloc(length);
    int *table = malloc(sizeof *table * (length + 1) * (length + 1));
    uint32_t seed = 1;
    long total = 0;
    for (int pair = 0; pair < pairs; pair++) {
        for (int i = 0; i < length; i++) {
            seed = seed * 1664525 + 1013904223;
            a[i] = seed >> 30;
            b[i] = seed >> 28 & 3;
        }
        total += cost(a, length, b, length, table);
    }
    printf("%ld\n", total);
}
