// Counts primes with the sieve of Eratosthenes. Arguments: limit, sieves.
using System;

int first = int.Parse(args[0]), sieves = int.Parse(args[1]);
long total = 0;
for (int round = 0; round < sieves; round++) total += CountPrimes(first + round);
Console.WriteLine(total);

static int CountPrimes(int limit)
{
    var composite = new bool[limit];
    for (int i = 2; i * i < limit; i++)
    {
        if (composite[i]) continue;
        for (int j = i * i; j < limit; j += i) composite[j] = true;
    }
    int count = 0;
    for (int i = 2; i < limit; i++)
    {
        if (!composite[i]) count++;
    }
    return count;
}
