// Integrates the orbits of a star and four planets. Argument: steps.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct {
    double x, y, z, vx, vy, vz, mass;
} Body;

static void advance(Body *bodies, int count, double dt) {
    for (int i = 0; i < count; i++) {
        Body a = bodies[i];
        for (int j = i + 1; j < count; j++) {
            Body *b = &bodies[j];
            double dx = a.x - b->x, dy = a.y - b->y, dz = a.z - b->z;
            double squared = dx * dx + dy * dy + dz * dz;
            double pull = dt / (squared * sqrt(squared));
            a.vx -= dx * b->mass * pull;
            a.vy -= dy * b->mass * pull;
            a.vz -= dz * b->mass * pull;
            b->vx += dx * a.mass * pull;
            b->vy += dy * a.mass * pull;
            b->vz += dz * a.mass * pull;
        }
        a.x += dt * a.vx;
        a.y += dt * a.vy;
        a.z += dt * a.vz;
        bodies[i] = a;
    }
}

static double energy(const Body *bodies, int count) {
    double total = 0;
    for (int i = 0; i < count; i++) {
        Body a = bodies[i];
        total += 0.5 * a.mass * (a.vx * a.vx + a.vy * a.vy + a.vz * a.vz);
        for (int j = i + 1; j < count; j++) {
            Body b = bodies[j];
            double dx = a.x - b.x, dy = a.y - b.y, dz = a.z - b.z;
            total -= a.mass * b.mass / sqrt(dx * dx + dy * dy + dz * dz);
        }
    }
    return total;
}

int main(int argc, char **argv) {
    int steps = atoi(argv[1]);
    Body bodies[] = {
        {0, 0, 0, 0, 0, 0, 39.5},
        {5.2, 0, 0.1, 0, 2.75, 0.02, 0.038},
        {0, 9.5, -0.4, -2.04, 0, 0.01, 0.011},
        {-19.2, 0, 0.2, 0, -1.43, -0.01, 0.0017},
        {0, -30.1, 0.2, 1.15, 0, -0.03, 0.002},
    };
    int count = sizeof bodies / sizeof *bodies;
    printf("%.9f\n", energy(bodies, count));
    for (int step = 0; step < steps; step++) advance(bodies, count, 0.01);
    printf("%.9f %.9f\n", energy(bodies, count), bodies[1].x);
}
