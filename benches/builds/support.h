// What the other languages have in their libraries.
#pragma once
#include <stdint.h>

typedef struct {
    void **items;
    int count, capacity;
} List;

typedef struct {
    List entries;
} Table;

void list_add(List *list, void *item);
void list_free(List *list);
uint64_t *table_entry(Table *table, const char *key);
void table_free(Table *table);
