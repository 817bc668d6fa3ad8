// Orders of department @N@.
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "support.h"
@IMPORTS@

typedef enum { DRAFT, PLACED, SHIPPED, RETURNED } Stage;

typedef struct {
    uint64_t low, high;
} Range;

static uint64_t clamp(Range range, uint64_t amount) {
    if (amount < range.low) return range.low;
    return amount > range.high ? range.high : amount;
}

typedef struct {
    uint64_t id, amount;
    char label[16];
    Stage stage;
} Order;

static void advance(Order *order) {
    switch (order->stage) {
    case DRAFT:
        order->stage = PLACED;
        break;
    case PLACED:
        order->stage = order->amount % 5 == 0 ? RETURNED : SHIPPED;
        break;
    default:
        order->amount += @A@;
    }
}

typedef struct Rule {
    uint64_t (*price)(const struct Rule *, const Order *);
} Rule;

typedef struct {
    Rule rule;
    uint64_t fee;
} Flat;

static const uint64_t surcharges[] = {0, @B@, @C@};

static uint64_t flat_price(const Rule *rule, const Order *order) {
    return order->amount + ((const Flat *)rule)->fee + surcharges[order->id % 3];
}

typedef struct {
    Rule rule;
    Range band;
} Banded;

static uint64_t banded_price(const Rule *rule, const Order *order) {
    uint64_t price = clamp(((const Banded *)rule)->band, order->amount);
    if (order->stage == RETURNED) price /= 2;
    return price * @B@;
}

typedef struct {
    List orders;
    Table totals;
} Ledger;

static void add(Ledger *ledger, uint64_t id, uint64_t amount) {
    Order *order = malloc(sizeof *order);
    *order = (Order){.id = id, .amount = amount};
    snprintf(order->label, sizeof order->label, "item-%" PRIu64, id % 7);
    list_add(&ledger->orders, order);
    *table_entry(&ledger->totals, order->label) += amount;
}

static uint64_t settle(Ledger *ledger, const Rule *rule) {
    uint64_t sum = 0;
    for (int i = 0; i < ledger->orders.count; i++) {
        Order *order = ledger->orders.items[i];
        advance(order);
        sum = sum * 31 + rule->price(rule, order) + *table_entry(&ledger->totals, order->label);
    }
    return sum;
}

static uint64_t count(const Ledger *ledger, int (*is_wanted)(const Order *, void *), void *context) {
    uint64_t count = 0;
    for (int i = 0; i < ledger->orders.count; i++)
        if (is_wanted(ledger->orders.items[i], context)) count++;
    return count;
}

static int exceeds(const Order *order, void *least) { return order->amount > *(uint64_t *)least; }

@FUNCTIONS@
uint64_t Report@N@(uint64_t seed) {
    Ledger ledger = {0};
    uint64_t items[8];
    for (int i = 0; i < 8; i++) {
        seed = seed * @C@ + 1;
        items[i] = seed >> 40;
        add(&ledger, seed >> 50, items[i] % 1000);
    }
    uint64_t sum = settle(&ledger, &(Flat){{flat_price}, @A@}.rule);
    sum += settle(&ledger, &(Banded){{banded_price}, {100, 700}}.rule);
    uint64_t least = seed % 500;
    sum += count(&ledger, exceeds, &least);
@CALLS@
    table_free(&ledger.totals);
    list_free(&ledger.orders);
    return sum;
}
