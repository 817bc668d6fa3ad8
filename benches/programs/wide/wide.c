// Evaluates polynomials modulo 2^256, by multiplying and adding. Argument: how many.
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

typedef unsigned _BitInt(256) u256;

int main(int argc, char **argv) {
    int count = argc > 1 ? atoi(argv[1]) : 0;
    static u256 terms[1000];
    u256 sum = (u256)count;
    for (int i = 0; i < 1000; i++) terms[i] = sum = sum * 0x9E3779B97F4A7C15u + 1;
    for (int round = 0; round < count; round++) {
        u256 x = terms[round % 1000] | 1;
        for (int i = 0; i < 1000; i++) sum = sum * x + terms[i];
    }
    printf("%" PRIu64 "\n", (uint64_t)(sum >> 192));
    return 0;
}
