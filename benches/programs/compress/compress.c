// Packs text by references to earlier matches, and unpacks it. Arguments: bytes, texts.
// A byte below 128 stands for itself. Any other gives a match's length, and the next two its distance.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum { SHORTEST = 4, LONGEST = 131, WINDOW = 65535 };

typedef struct {
    uint8_t *items;
    int count, capacity;
} Bytes;

static void add(Bytes *bytes, uint8_t unit) {
    if (bytes->count == bytes->capacity) {
        bytes->capacity = bytes->capacity ? 2 * bytes->capacity : 16;
        bytes->items = realloc(bytes->items, bytes->capacity);
    }
    bytes->items[bytes->count++] = unit;
}

static Bytes generate(int length, uint32_t seed) {
    Bytes text = {0};
    while (text.count < length) {
        seed = seed * 1664525 + 1013904223;
        for (uint32_t word = (seed >> 23) * 2654435761u; word > 0; word /= 26) add(&text, 'a' + word % 26);
        add(&text, ' ');
    }
    return text;
}

static Bytes pack(Bytes text) {
    Bytes packed = {0};
    int latest[4096] = {0};
    for (int at = 0; at < text.count;) {
        int length = 0, distance = 0, limit = text.count - at < LONGEST ? text.count - at : LONGEST;
        if (limit >= SHORTEST) {
            int hash = 0;
            for (int i = 0; i < SHORTEST; i++) hash = (hash * 33 + text.items[at + i]) & 4095;
            int earlier = latest[hash];
            latest[hash] = at;
            distance = at - earlier;
            if (distance > 0 && distance <= WINDOW)
                while (length < limit && text.items[earlier + length] == text.items[at + length]) length++;
        }
        if (length < SHORTEST) {
            add(&packed, text.items[at++]);
        } else {
            add(&packed, 128 + length - SHORTEST);
            add(&packed, distance >> 8);
            add(&packed, distance);
            at += length;
        }
    }
    return packed;
}

static Bytes unpack(Bytes packed) {
    Bytes text = {0};
    for (int at = 0; at < packed.count;) {
        uint8_t code = packed.items[at++];
        if (code < 128) {
            add(&text, code);
        } else {
            int length = code - 128 + SHORTEST, distance = packed.items[at] * 256 + packed.items[at + 1];
            at += 2;
            for (int i = 0; i < length; i++) add(&text, text.items[text.count - distance]);
        }
    }
    return text;
}

int main(int argc, char **argv) {
    int length = atoi(argv[1]), texts = atoi(argv[2]);
    long size = 0;
    uint32_t checksum = 0;
    for (int round = 0; round < texts; round++) {
        Bytes text = generate(length, round), packed = pack(text), unpacked = unpack(packed);
        size += packed.count;
        for (int i = 0; i < unpacked.count; i++) checksum = checksum * 31 + unpacked.items[i];
        free(text.items);
        free(packed.items);
        free(unpacked.items);
    }
    printf("%ld %u\n", size, checksum);
}
