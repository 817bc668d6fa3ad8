// Passes orders down eight desks, each with cleanup; the last refuses one in 64. Argument: orders.
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct Desk {
    struct Desk *next;
    uint32_t closed;
} Desk;

// `value` is the refusal's code when `refused` is set.
typedef struct {
    uint32_t value;
    bool refused;
} Outcome;

static Outcome handle(Desk *desk, uint32_t order) {
    uint32_t stamped = order * 1664525 + 1013904223;
    Outcome outcome;
    if (desk->next) {
        outcome = handle(desk->next, stamped);
        if (!outcome.refused) outcome.value ^= order;
    } else {
        outcome = (Outcome){stamped, stamped >> 26 == 0};
    }
    desk->closed++;
    return outcome;
}

int main(int argc, char **argv) {
    int orders = atoi(argv[1]);
    Desk *front = NULL;
    for (int i = 0; i < 8; i++) {
        Desk *desk = malloc(sizeof *desk);
        *desk = (Desk){front, 0};
        front = desk;
    }
    uint32_t checksum = 0, refused = 0;
    for (int order = 0; order < orders; order++) {
        Outcome outcome = handle(front, order);
        if (outcome.refused) {
            checksum ^= outcome.value;
            refused++;
        } else {
            checksum += outcome.value;
        }
    }
    printf("%u %u %u\n", checksum, refused, front->closed);
}
