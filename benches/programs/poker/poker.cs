// Deals seven-card poker hands and counts each kind, with static tables and small scratch arrays. Argument: hands.
using System;

int hands = int.Parse(args[0]);
int[] deck = new int[52], counts = new int[9];
for (int card = 0; card < 52; card++) deck[card] = card;
uint seed = 1;
Span<int> hand = stackalloc int[7];
for (int deal = 0; deal < hands; deal++)
{
    for (int i = 0; i < 7; i++)
    {
        seed = seed * 1664525 + 1013904223;
        int at = i + ((int)(seed >> 16) * (52 - i) >> 16);
        (deck[i], deck[at]) = (deck[at], deck[i]);
        hand[i] = deck[i];
    }
    counts[Judge.Kind(hand)]++;
}
foreach (int count in counts) Console.WriteLine(count);

static class Judge
{
    static ReadOnlySpan<int> Straights => [0x1f00, 0xf80, 0x7c0, 0x3e0, 0x1f0, 0xf8, 0x7c, 0x3e, 0x1f, 0x100f];
    // By the sizes of the two largest groups of one rank.
    static ReadOnlySpan<int> Kinds => [0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 2, 0, 0, 3, 6, 6, 0, 7, 7, 7];

    static bool HasStraight(int ranks)
    {
        foreach (int straight in Straights)
            if ((ranks & straight) == straight) return true;
        return false;
    }

    public static int Kind(ReadOnlySpan<int> hand)
    {
        Span<int> ofRank = stackalloc int[13], ofSuit = stackalloc int[4], ranksOfSuit = stackalloc int[4];
        foreach (int card in hand)
        {
            ofRank[card >> 2]++;
            ofSuit[card & 3]++;
            ranksOfSuit[card & 3] |= 1 << (card >> 2);
        }
        int most = 0, next = 0, ranks = 0;
        foreach (int count in ofRank)
        {
            next = Math.Max(next, Math.Min(most, count));
            most = Math.Max(most, count);
        }
        int kind = Kinds[most * 4 + next];
        for (int suit = 0; suit < 4; suit++)
        {
            ranks |= ranksOfSuit[suit];
            if (ofSuit[suit] >= 5) kind = Math.Max(kind, HasStraight(ranksOfSuit[suit]) ? 8 : 5);
        }
        return kind < 4 && HasStraight(ranks) ? 4 : kind;
    }
}
