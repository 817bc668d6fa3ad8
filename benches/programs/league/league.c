// Sorts a table of players by six different orders, again and again. Arguments: players, seasons.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct {
    int id, goals, assists, fouls, minutes;
} Player;

#define ORDER(name, difference)                                               \
    static int name(const void *left, const void *right) {                    \
        const Player *a = *(Player *const *)left, *b = *(Player *const *)right; \
        int order = difference;                                               \
        return order != 0 ? order : a->id - b->id;                            \
    }

ORDER(by_goals, b->goals - a->goals)
ORDER(by_assists, b->assists - a->assists)
ORDER(by_fouls, a->fouls - b->fouls)
ORDER(by_points, b->goals + b->assists - a->goals - a->assists)
ORDER(by_minutes, b->minutes - a->minutes)
ORDER(by_id, 0)

static uint32_t rank(uint32_t sum, Player **players, int count, int (*order)(const void *, const void *)) {
    qsort(players, count, sizeof *players, order);
    for (int i = 0; i < count; i++) sum = sum * 31 + players[i]->id;
    return sum;
}

int main(int argc, char **argv) {
    int count = atoi(argv[1]), seasons = atoi(argv[2]);
    Player *all = malloc(count * sizeof *all), **players = malloc(count * sizeof *players);
    for (int id = 0; id < count; id++) *(players[id] = &all[id]) = (Player){.id = id};
    uint32_t seed = 1, sum = 0;
    for (int season = 0; season < seasons; season++) {
        for (int i = 0; i < count; i++) {
            seed = seed * 1664525 + 1013904223;
            players[i]->goals += seed >> 27;
            players[i]->assists += seed >> 22 & 31;
            players[i]->fouls += seed >> 17 & 31;
            players[i]->minutes += seed >> 6 & 2047;
        }
        sum = rank(sum, players, count, by_goals);
        sum = rank(sum, players, count, by_assists);
        sum = rank(sum, players, count, by_fouls);
        sum = rank(sum, players, count, by_points);
        sum = rank(sum, players, count, by_minutes);
        qsort(players, count, sizeof *players, by_id);
    }
    printf("%u\n", sum);
}
