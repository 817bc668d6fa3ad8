// Writes a server's log, then splits, cleans, sorts and rewrites its lines as a report. Arguments: lines, logs.
#define _GNU_SOURCE
#include <ctype.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static char *write_log(int lines, uint32_t seed) {
    static const char *const verbs[] = {"Get", "post", "PUT", "delete"};
    static const char *const folders[] = {"Users", "Orders", "Static/Images", "Search"};
    char *log;
    size_t length;
    FILE *out = open_memstream(&log, &length);
    for (int i = 0; i < lines; i++) {
        seed = seed * 1664525 + 1013904223;
        if (i > 0) fputc('\n', out);
        fprintf(out, "%d;  %s ; /%s/Item_%u ;%u", i, verbs[seed >> 30], folders[seed >> 28 & 3], seed >> 18 & 1023,
                seed >> 6 & 4095);
    }
    fclose(out);
    return log;
}

// Trims a field and changes its case, in place.
static char *clean(char *field, int (*convert)(int)) {
    field += strspn(field, " ");
    size_t length = strlen(field);
    while (length > 0 && field[length - 1] == ' ') field[--length] = 0;
    for (size_t i = 0; i < length; i++) field[i] = convert(field[i]);
    return field;
}

static int compare(const void *a, const void *b) { return strcmp(*(char *const *)a, *(char *const *)b); }

static char *report(char *log, int lines) {
    char **rows = malloc(lines * sizeof *rows);
    size_t count = 0, length = 1;
    for (char *line; (line = strsep(&log, "\n"));) {
        char *fields[4];
        for (int i = 0; i < 4; i++) fields[i] = strsep(&line, ";");
        const char *path = clean(fields[2], tolower);
        if (strstr(path, "/images/")) continue;
        char name[2 * strlen(path)], *end = name, row[128];
        for (const char *unit = path + 1; *unit; unit++) {
            if (*unit == '_') end = stpcpy(end, " #");
            else *end++ = *unit;
        }
        *end = 0;
        const char *verb = clean(fields[1], toupper);
        length += 1 + snprintf(row, sizeof row, "%s %s %d bits, line %s", name, verb, atoi(fields[3]) * 8, fields[0]);
        rows[count++] = strdup(row);
    }
    qsort(rows, count, sizeof *rows, compare);
    char *text = malloc(length), *end = text;
    for (size_t i = 0; i < count; i++) {
        if (i > 0) *end++ = '\n';
        end = stpcpy(end, rows[i]);
        free(rows[i]);
    }
    *end = 0;
    free(rows);
    return text;
}

int main(int argc, char **argv) {
    int lines = atoi(argv[1]), logs = atoi(argv[2]);
    uint32_t checksum = 0;
    for (int round = 0; round < logs; round++) {
        char *log = write_log(lines, round), *text = report(log, lines);
        for (const char *unit = text; *unit; unit++) checksum = checksum * 31 + *unit;
        free(text);
        free(log);
    }
    printf("%u\n", checksum);
}
