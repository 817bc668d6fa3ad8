// Renders shiny spheres with shadows and reflections. Arguments: pixels a side, spheres.
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct { double x, y, z; } Vec;
typedef struct { Vec origin, direction; } Ray;
typedef struct { Vec centre, colour; double radius; } Sphere;
typedef struct { int index; double distance; } Hit;

static Vec plus(Vec a, Vec b) { return (Vec){a.x + b.x, a.y + b.y, a.z + b.z}; }
static Vec minus(Vec a, Vec b) { return (Vec){a.x - b.x, a.y - b.y, a.z - b.z}; }
static Vec times(Vec a, double k) { return (Vec){a.x * k, a.y * k, a.z * k}; }
static double dot(Vec a, Vec b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
static Vec unit(Vec a) { return times(a, 1 / sqrt(dot(a, a))); }

// How far the ray travels to the surface; negative if it misses.
static double distance_to(const Sphere *sphere, Ray ray) {
    Vec offset = minus(sphere->centre, ray.origin);
    double along = dot(offset, ray.direction);
    double inside = along * along - dot(offset, offset) + sphere->radius * sphere->radius;
    return inside < 0 ? -1 : along - sqrt(inside);
}

static Hit nearest(const Sphere *scene, int count, Ray ray) {
    Hit hit = {-1, 1e30};
    for (int i = 0; i < count; i++) {
        double distance = distance_to(&scene[i], ray);
        if (distance > 1e-6 && distance < hit.distance) hit = (Hit){i, distance};
    }
    return hit;
}

static Vec trace(const Sphere *scene, int count, Ray ray, int bounces) {
    Hit hit = nearest(scene, count, ray);
    if (hit.index < 0) return times((Vec){0.2, 0.3, 0.5}, 1 + ray.direction.y);
    const Sphere *sphere = &scene[hit.index];
    Vec point = plus(ray.origin, times(ray.direction, hit.distance));
    Vec normal = unit(minus(point, sphere->centre)), light = unit(minus((Vec){-8, 12, -4}, point));
    double lit = dot(normal, light);
    if (lit < 0 || nearest(scene, count, (Ray){point, light}).index >= 0) lit = 0;
    Vec colour = times(sphere->colour, 0.1 + 0.6 * lit);
    if (bounces == 0) return colour;
    Vec mirrored = minus(ray.direction, times(normal, 2 * dot(ray.direction, normal)));
    return plus(colour, times(trace(scene, count, (Ray){point, mirrored}, bounces - 1), 0.3));
}

static double roll(void) {
    static uint32_t seed = 1;
    seed = seed * 1664525 + 1013904223;
    return seed / 4294967296.0;
}

static Vec random_vec(void) {
    double x = roll(), y = roll(), z = roll();
    return (Vec){x, y, z};
}

int main(int argc, char **argv) {
    int side = atoi(argv[1]), count = atoi(argv[2]);
    Sphere *scene = malloc(count * sizeof *scene);
    for (int i = 0; i < count; i++) {
        scene[i].centre = plus(times(random_vec(), 8), (Vec){-4, -4, 6});
        scene[i].colour = random_vec();
        scene[i].radius = 0.6 + roll();
    }
    uint32_t checksum = 0;
    for (int y = 0; y < side; y++)
        for (int x = 0; x < side; x++) {
            Vec direction = unit((Vec){(double)x / side - 0.5, 0.5 - (double)y / side, 1});
            Vec colour = times(trace(scene, count, (Ray){{0, 0, 0}, direction}, 4), 255);
            checksum = checksum * 31 + ((uint32_t)colour.x << 16) + ((uint32_t)colour.y << 8) + (uint32_t)colour.z;
        }
    printf("%u\n", checksum);
}
