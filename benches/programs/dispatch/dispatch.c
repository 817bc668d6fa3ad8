// Evaluates a random expression tree and a random pipeline through function pointers. Argument: inputs.
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct Term {
    uint32_t (*evaluate)(const struct Term *, uint32_t);
    const struct Term *left, *right;
    uint32_t number;
} Term;

static uint32_t evaluate(const Term *term, uint32_t x) { return term->evaluate(term, x); }
static uint32_t input(const Term *term, uint32_t x) { return x; }
static uint32_t constant(const Term *term, uint32_t x) { return term->number; }
static uint32_t sum(const Term *term, uint32_t x) { return evaluate(term->left, x) + evaluate(term->right, x); }
static uint32_t product(const Term *term, uint32_t x) { return evaluate(term->left, x) * evaluate(term->right, x); }

typedef struct Stage {
    uint32_t (*apply)(const struct Stage *, uint32_t);
    uint32_t by;
} Stage;

static uint32_t offset(const Stage *stage, uint32_t x) { return x + stage->by; }
static uint32_t scale(const Stage *stage, uint32_t x) { return x * stage->by; }
static uint32_t fold(const Stage *stage, uint32_t x) { return x ^ x >> stage->by; }

static uint32_t roll(void) {
    static uint32_t seed = 1;
    seed = seed * 1664525 + 1013904223;
    return seed >> 16;
}

static Term *random_term(int depth) {
    bool heads = roll() % 2 == 0;
    Term *term = calloc(1, sizeof *term);
    if (depth == 0) {
        term->evaluate = heads ? input : constant;
        if (!heads) term->number = roll();
    } else {
        term->evaluate = heads ? sum : product;
        term->left = random_term(depth - 1);
        term->right = random_term(depth - 1);
    }
    return term;
}

static Stage random_stage(void) {
    switch (roll() % 3) {
    case 0: return (Stage){offset, roll()};
    case 1: return (Stage){scale, roll() | 1};
    default: return (Stage){fold, roll() % 16 + 1};
    }
}

int main(int argc, char **argv) {
    enum { STAGES = 128 };
    int inputs = atoi(argv[1]);
    const Term *term = random_term(6);
    Stage stages[STAGES];
    for (int i = 0; i < STAGES; i++) stages[i] = random_stage();
    uint32_t checksum = 0;
    for (int n = 0; n < inputs; n++) {
        uint32_t x = evaluate(term, n);
        for (int i = 0; i < STAGES; i++) x = stages[i].apply(&stages[i], x);
        checksum += x;
    }
    printf("%u\n", checksum);
}
