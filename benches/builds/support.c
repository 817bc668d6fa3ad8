#include "support.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *key;
    uint64_t value;
} Entry;

void list_add(List *list, void *item) {
    if (list->count == list->capacity) {
        list->capacity = 2 * list->capacity + 4;
        list->items = realloc(list->items, list->capacity * sizeof item);
    }
    list->items[list->count++] = item;
}

void list_free(List *list) {
    for (int i = 0; i < list->count; i++) free(list->items[i]);
    free(list->items);
}

uint64_t *table_entry(Table *table, const char *key) {
    for (int i = 0; i < table->entries.count; i++) {
        Entry *entry = table->entries.items[i];
        if (strcmp(entry->key, key) == 0) return &entry->value;
    }
    Entry *entry = malloc(sizeof *entry);
    *entry = (Entry){key, 0};
    list_add(&table->entries, entry);
    return &entry->value;
}

void table_free(Table *table) { list_free(&table->entries); }
