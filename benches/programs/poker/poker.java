// Deals seven-card poker hands and counts each kind, with static tables and small scratch arrays. Argument: hands.
class Main {
    static final int[] STRAIGHTS = {0x1f00, 0xf80, 0x7c0, 0x3e0, 0x1f0, 0xf8, 0x7c, 0x3e, 0x1f, 0x100f};
    // By the sizes of the two largest groups of one rank.
    static final int[] KINDS = {0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 2, 0, 0, 3, 6, 6, 0, 7, 7, 7};

    static boolean hasStraight(int ranks) {
        for (int straight : STRAIGHTS) {
            if ((ranks & straight) == straight) return true;
        }
        return false;
    }

    static int kindOf(int[] hand) {
        int[] ofRank = new int[13], ofSuit = new int[4], ranksOfSuit = new int[4];
        for (int card : hand) {
            ofRank[card >> 2]++;
            ofSuit[card & 3]++;
            ranksOfSuit[card & 3] |= 1 << (card >> 2);
        }
        int most = 0, next = 0, ranks = 0;
        for (int count : ofRank) {
            next = Math.max(next, Math.min(most, count));
            most = Math.max(most, count);
        }
        int kind = KINDS[most * 4 + next];
        for (int suit = 0; suit < 4; suit++) {
            ranks |= ranksOfSuit[suit];
            if (ofSuit[suit] >= 5) kind = Math.max(kind, hasStraight(ranksOfSuit[suit]) ? 8 : 5);
        }
        return kind < 4 && hasStraight(ranks) ? 4 : kind;
    }

    public static void main(String[] args) {
        int hands = Integer.parseInt(args[0]), seed = 1;
        int[] deck = new int[52], counts = new int[9];
        for (int card = 0; card < 52; card++) deck[card] = card;
        for (int deal = 0; deal < hands; deal++) {
            int[] hand = new int[7];
            for (int i = 0; i < 7; i++) {
                seed = seed * 1664525 + 1013904223;
                int at = i + ((seed >>> 16) * (52 - i) >> 16);
                hand[i] = deck[at];
                deck[at] = deck[i];
                deck[i] = hand[i];
            }
            counts[kindOf(hand)]++;
        }
        for (int count : counts) System.out.println(count);
    }
}
