// Counts pancake flips over a run of permutations. Arguments: pancakes, permutations.
using System;

int n = int.Parse(args[0]), permutations = int.Parse(args[1]);
int[] current = new int[n], scratch = new int[n], odometer = new int[n];
for (int i = 0; i < n; i++) current[i] = i;
int checksum = 0, most = 0;
for (int index = 0; index < permutations; index++)
{
    int flips = CountFlips(current, scratch);
    checksum += index % 2 == 0 ? flips : -flips;
    most = Math.Max(most, flips);
    Permute(current, odometer);
}
Console.WriteLine($"{checksum} {most}");

static int CountFlips(int[] order, int[] stack)
{
    order.AsSpan().CopyTo(stack);
    int flips = 0;
    while (stack[0] != 0)
    {
        for (int low = 0, high = stack[0]; low < high; low++, high--)
            (stack[low], stack[high]) = (stack[high], stack[low]);
        flips++;
    }
    return flips;
}

// Steps to the next permutation by rotating ever longer prefixes, as an odometer carries.
static void Permute(int[] order, int[] turns)
{
    for (int last = 1; last < order.Length; last++)
    {
        int first = order[0];
        for (int i = 0; i < last; i++) order[i] = order[i + 1];
        order[last] = first;
        if (++turns[last] <= last) return;
        turns[last] = 0;
    }
}
