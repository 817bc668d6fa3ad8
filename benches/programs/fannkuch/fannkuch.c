// Counts pancake flips over a run of permutations. Arguments: pancakes, permutations.
#include <stdio.h>
#include <stdlib.h>

static int count_flips(const int *order, int *stack, int n) {
    for (int i = 0; i < n; i++) stack[i] = order[i];
    int flips = 0;
    while (stack[0] != 0) {
        for (int low = 0, high = stack[0]; low < high; low++, high--) {
            int held = stack[low];
            stack[low] = stack[high];
            stack[high] = held;
        }
        flips++;
    }
    return flips;
}

// Steps to the next permutation by rotating ever longer prefixes, as an odometer carries.
static void permute(int *order, int *turns, int n) {
    for (int last = 1; last < n; last++) {
        int first = order[0];
        for (int i = 0; i < last; i++) order[i] = order[i + 1];
        order[last] = first;
        if (++turns[last] <= last) return;
        turns[last] = 0;
    }
}

int main(int argc, char **argv) {
    int n = atoi(argv[1]), permutations = atoi(argv[2]);
    int *order = calloc(n, sizeof *order), *stack = calloc(n, sizeof *stack), *turns = calloc(n, sizeof *turns);
    for (int i = 0; i < n; i++) order[i] = i;
    int checksum = 0, most = 0;
    for (int index = 0; index < permutations; index++) {
        int flips = count_flips(order, stack, n);
        checksum += index % 2 == 0 ? flips : -flips;
        if (flips > most) most = flips;
        permute(order, turns, n);
    }
    printf("%d %d\n", checksum, most);
}
