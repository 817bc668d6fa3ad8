// Multiplies square matrices held as arrays of rows. Arguments: side, products.
#include <stdio.h>
#include <stdlib.h>

static double **generate(int n, int seed) {
    double **matrix = malloc(n * sizeof *matrix);
    for (int i = 0; i < n; i++) {
        matrix[i] = malloc(n * sizeof **matrix);
        for (int j = 0; j < n; j++) matrix[i][j] = (i * seed + j * 7) % 19 / (9.0 * n);
    }
    return matrix;
}

static double **multiply(double **a, double **b, int n) {
    double **product = malloc(n * sizeof *product);
    for (int i = 0; i < n; i++) {
        double *row = calloc(n, sizeof *row);
        for (int k = 0; k < n; k++) {
            double factor = a[i][k];
            const double *other = b[k];
            for (int j = 0; j < n; j++) row[j] += factor * other[j];
        }
        product[i] = row;
    }
    return product;
}

static void release(double **matrix, int n) {
    for (int i = 0; i < n; i++) free(matrix[i]);
    free(matrix);
}

int main(int argc, char **argv) {
    int n = atoi(argv[1]), products = atoi(argv[2]);
    double **a = generate(n, 3), **b = generate(n, 5);
    for (int round = 0; round < products; round++) {
        double **product = multiply(a, b, n);
        release(a, n);
        a = product;
    }
    double trace = 0;
    for (int i = 0; i < n; i++) trace += a[i][i];
    printf("%.9f\n", trace);
}
