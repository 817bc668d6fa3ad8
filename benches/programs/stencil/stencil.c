// Spreads heat over a square plate held in one flat array. Arguments: side, steps.
#include <stdio.h>
#include <stdlib.h>

static void spread(const double *heat, double *next, int n) {
    for (int i = 1; i < n - 1; i++)
        for (int j = 1; j < n - 1; j++) {
            double around = heat[(i - 1) * n + j] + heat[(i + 1) * n + j] + heat[i * n + j - 1] + heat[i * n + j + 1];
            next[i * n + j] = 0.6 * heat[i * n + j] + 0.1 * around;
        }
}

int main(int argc, char **argv) {
    int n = atoi(argv[1]), steps = atoi(argv[2]);
    double *heat = calloc(n * n, sizeof *heat), *next = calloc(n * n, sizeof *next);
    for (int i = 1; i < n - 1; i++)
        for (int j = 1; j < n - 1; j++) heat[i * n + j] = (i * 7 + j * 13) % 101;
    for (int step = 0; step < steps; step++) {
        spread(heat, next, n);
        double *previous = heat;
        heat = next;
        next = previous;
    }
    double total = 0;
    for (int i = 0; i < n * n; i++) total += heat[i];
    printf("%.3f %.9f\n", total, heat[n / 2 * n + n / 2]);
}
