// Deals seven-card poker hands and counts each kind, with static tables and small scratch arrays. Argument: hands.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

static const int straights[] = {0x1f00, 0xf80, 0x7c0, 0x3e0, 0x1f0, 0xf8, 0x7c, 0x3e, 0x1f, 0x100f};
// By the sizes of the two largest groups of one rank.
static const int kinds[] = {0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 2, 0, 0, 3, 6, 6, 0, 7, 7, 7};

static int max(int a, int b) { return a > b ? a : b; }
static int min(int a, int b) { return a < b ? a : b; }

static int has_straight(int ranks) {
    for (int i = 0; i < 10; i++) {
        if ((ranks & straights[i]) == straights[i]) return 1;
    }
    return 0;
}

static int kind_of(const int *hand, int cards) {
    int of_rank[13] = {0}, of_suit[4] = {0}, ranks_of_suit[4] = {0};
    for (int i = 0; i < cards; i++) {
        of_rank[hand[i] >> 2]++;
        of_suit[hand[i] & 3]++;
        ranks_of_suit[hand[i] & 3] |= 1 << (hand[i] >> 2);
    }
    int most = 0, next = 0, ranks = 0;
    for (int rank = 0; rank < 13; rank++) {
        next = max(next, min(most, of_rank[rank]));
        most = max(most, of_rank[rank]);
    }
    int kind = kinds[most * 4 + next];
    for (int suit = 0; suit < 4; suit++) {
        ranks |= ranks_of_suit[suit];
        if (of_suit[suit] >= 5) kind = max(kind, has_straight(ranks_of_suit[suit]) ? 8 : 5);
    }
    return kind < 4 && has_straight(ranks) ? 4 : kind;
}

int main(int argc, char **argv) {
    int hands = atoi(argv[1]), deck[52], counts[9] = {0};
    for (int card = 0; card < 52; card++) deck[card] = card;
    uint32_t seed = 1;
    for (int deal = 0; deal < hands; deal++) {
        int hand[7];
        for (int i = 0; i < 7; i++) {
            seed = seed * 1664525 + 1013904223;
            int at = i + ((int)(seed >> 16) * (52 - i) >> 16);
            hand[i] = deck[at];
            deck[at] = deck[i];
            deck[i] = hand[i];
        }
        counts[kind_of(hand, 7)]++;
    }
    for (int kind = 0; kind < 9; kind++) printf("%d\n", counts[kind]);
}
