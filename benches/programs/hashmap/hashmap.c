// Counts freshly built strings in a hash map. Arguments: words, distinct words.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    char *word;
    uint32_t hash;
    int count;
} Entry;

// Open addressing with linear probing; the capacity is a power of two.
typedef struct {
    Entry *entries;
    size_t capacity, size;
} Map;

static uint32_t hash_of(const char *word) {
    uint32_t hash = 2166136261u;
    for (; *word; word++) hash = (hash ^ (uint8_t)*word) * 16777619u;
    return hash;
}

static Entry *find(const Map *map, const char *word, uint32_t hash) {
    for (size_t at = hash;; at++) {
        Entry *entry = &map->entries[at & (map->capacity - 1)];
        if (!entry->word || (entry->hash == hash && strcmp(entry->word, word) == 0)) return entry;
    }
}

static void grow(Map *map) {
    Map larger = {calloc(map->capacity * 2, sizeof(Entry)), map->capacity * 2, map->size};
    for (size_t i = 0; i < map->capacity; i++) {
        Entry entry = map->entries[i];
        if (entry.word) *find(&larger, entry.word, entry.hash) = entry;
    }
    free(map->entries);
    *map = larger;
}

static void increment(Map *map, const char *word) {
    if (4 * (map->size + 1) > 3 * map->capacity) grow(map);
    uint32_t hash = hash_of(word);
    Entry *entry = find(map, word, hash);
    if (!entry->word) {
        *entry = (Entry){strdup(word), hash, 0};
        map->size++;
    }
    entry->count++;
}

int main(int argc, char **argv) {
    int words = atoi(argv[1]), distinct = atoi(argv[2]);
    Map counts = {calloc(8, sizeof(Entry)), 8, 0};
    uint32_t seed = 1;
    for (int i = 0; i < words; i++) {
        seed = seed * 1664525 + 1013904223;
        char word[16];
        snprintf(word, sizeof word, "word%d", (int)(seed >> 8) % distinct);
        increment(&counts, word);
    }
    long checksum = 0;
    for (size_t i = 0; i < counts.capacity; i++) {
        Entry entry = counts.entries[i];
        if (entry.word) checksum += strlen(entry.word) * entry.count * entry.count;
    }
    printf("%zu %ld\n", counts.size, checksum);
}
