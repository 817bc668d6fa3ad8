// Writes random JSON without escapes or fractions, parses it into trees and weighs them. Arguments: items, parses.
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// An array or an object chains its children, and an object's have keys.
typedef struct Json {
    enum { NUMBER, TEXT, FLAG, ARRAY, OBJECT } kind;
    union {
        long amount;
        char *text;
        bool is_set;
        struct Json *first;
    };
    char *key;
    struct Json *next;
} Json;

static Json *make(Json contents) {
    Json *json = malloc(sizeof *json);
    *json = contents;
    return json;
}

static void destroy(Json *json) {
    for (Json *next; json; json = next) {
        next = json->next;
        if (json->kind == TEXT) free(json->text);
        if (json->kind == ARRAY || json->kind == OBJECT) destroy(json->first);
        free(json->key);
        free(json);
    }
}

static bool has_key(const Json *object, const char *key) {
    for (const Json *member = object->first; member; member = member->next)
        if (strcmp(member->key, key) == 0) return true;
    return false;
}

static long weight(const Json *json) {
    switch (json->kind) {
    case NUMBER: return json->amount;
    case TEXT: return strlen(json->text);
    case FLAG: return json->is_set;
    default: break;
    }
    long sum = json->kind == OBJECT && has_key(json, "owner") ? 1000 : 0;
    for (const Json *child = json->first; child; child = child->next)
        sum += (child->key ? strlen(child->key) : 1) * weight(child);
    return sum;
}

static bool take(const char **at, const char *word) {
    while (**at == ' ') ++*at;
    if (strncmp(*at, word, strlen(word))) return false;
    *at += strlen(word);
    return true;
}

static void expect(const char **at, const char *word) {
    if (take(at, word)) return;
    fprintf(stderr, "expected %s\n", word);
    exit(1);
}

static char *rest_of_text(const char **at) {
    const char *start = *at, *end = strchr(start, '"');
    *at = end + 1;
    return strndup(start, end - start);
}

static Json *parse(const char **at);

static Json *children(const char **at, bool has_keys, const char *closer) {
    if (take(at, closer)) return NULL;
    Json *first, **link = &first;
    do {
        char *key = NULL;
        if (has_keys) {
            expect(at, "\"");
            key = rest_of_text(at);
            expect(at, ":");
        }
        *link = parse(at);
        (*link)->key = key;
        link = &(*link)->next;
    } while (take(at, ","));
    expect(at, closer);
    return first;
}

static Json *parse(const char **at) {
    if (take(at, "\"")) return make((Json){TEXT, .text = rest_of_text(at)});
    if (take(at, "[")) return make((Json){ARRAY, .first = children(at, false, "]")});
    if (take(at, "{")) return make((Json){OBJECT, .first = children(at, true, "}")});
    if (take(at, "true")) return make((Json){FLAG, .is_set = true});
    if (take(at, "false")) return make((Json){FLAG, .is_set = false});
    long amount = 0;
    while (**at >= '0' && **at <= '9') amount = amount * 10 + *(*at)++ - '0';
    return make((Json){NUMBER, .amount = amount});
}

static int roll(int sides) {
    static uint32_t seed = 1;
    seed = seed * 1664525 + 1013904223;
    return (seed >> 16) * sides >> 16;
}

static void write_value(FILE *out, int depth);

static void write_children(FILE *out, bool has_keys, int count, int depth) {
    static const char *const keys[] = {"id", "name", "tags", "owner", "price", "history"};
    fputc(has_keys ? '{' : '[', out);
    for (int i = 0; i < count; i++) {
        if (i > 0) fputs(", ", out);
        if (has_keys) fprintf(out, "\"%s\": ", keys[i]);
        write_value(out, depth);
    }
    fputc(has_keys ? '}' : ']', out);
}

static void write_value(FILE *out, int depth) {
    switch (roll(depth == 0 ? 3 : 6)) {
    case 0: fprintf(out, "%d", roll(30000)); break;
    case 1: fprintf(out, "\"item %d\"", roll(30000)); break;
    case 2: fputs(roll(2) == 0 ? "true" : "false", out); break;
    case 3: write_children(out, false, roll(6), depth - 1); break;
    default: write_children(out, true, roll(7), depth - 1);
    }
}

int main(int argc, char **argv) {
    int items = atoi(argv[1]), parses = atoi(argv[2]);
    char *text;
    size_t length;
    FILE *out = open_memstream(&text, &length);
    write_children(out, false, items, 4);
    fclose(out);
    long total = 0;
    for (int i = 0; i < parses; i++) {
        const char *at = text;
        Json *json = parse(&at);
        total += weight(json);
        destroy(json);
    }
    printf("%zu %ld\n", length, total);
}
