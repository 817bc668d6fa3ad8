// Counts primes with the sieve of Eratosthenes. Arguments: limit, sieves.
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

static int count_primes(int limit) {
    bool *composite = calloc(limit, sizeof *composite);
    for (int i = 2; i * i < limit; i++) {
        if (composite[i]) continue;
        for (int j = i * i; j < limit; j += i) composite[j] = true;
    }
    int count = 0;
    for (int i = 2; i < limit; i++) {
        if (!composite[i]) count++;
    }
    free(composite);
    return count;
}

int main(int argc, char **argv) {
    int limit = atoi(argv[1]), sieves = atoi(argv[2]);
    long total = 0;
    for (int round = 0; round < sieves; round++) total += count_primes(limit + round);
    printf("%ld\n", total);
}
