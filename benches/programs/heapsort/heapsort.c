// Sorts arrays of random numbers in place through a binary heap. Arguments: numbers, lists.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

static void sink(int *heap, int at, int end) {
    int item = heap[at];
    for (int child = 2 * at + 1; child < end; child = 2 * at + 1) {
        if (child + 1 < end && heap[child + 1] > heap[child]) child++;
        if (heap[child] <= item) break;
        heap[at] = heap[child];
        at = child;
    }
    heap[at] = item;
}

static void sort(int *numbers, int count) {
    for (int at = count / 2 - 1; at >= 0; at--) sink(numbers, at, count);
    for (int end = count - 1; end > 0; end--) {
        int greatest = numbers[0];
        numbers[0] = numbers[end];
        numbers[end] = greatest;
        sink(numbers, 0, end);
    }
}

int main(int argc, char **argv) {
    int count = atoi(argv[1]), lists = atoi(argv[2]);
    uint32_t seed = 1, checksum = 0;
    for (int round = 0; round < lists; round++) {
        int *numbers = malloc(count * sizeof *numbers);
        for (int i = 0; i < count; i++) {
            seed = seed * 1664525 + 1013904223;
            numbers[i] = seed >> 8;
        }
        sort(numbers, count);
        for (int i = 0; i < count; i++) checksum = checksum * 31 + numbers[i];
        free(numbers);
    }
    printf("%u\n", checksum);
}
