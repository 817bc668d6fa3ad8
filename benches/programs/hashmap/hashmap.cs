// Counts freshly built strings in a hash map. Arguments: words, distinct words.
using System;
using System.Collections.Generic;
using System.Runtime.InteropServices;

int words = int.Parse(args[0]), distinct = int.Parse(args[1]);
var counts = new Dictionary<string, int>();
uint seed = 1;
for (int i = 0; i < words; i++)
{
    seed = seed * 1664525 + 1013904223;
    CollectionsMarshal.GetValueRefOrAddDefault(counts, "word" + (int)(seed >> 8) % distinct, out _)++;
}
long checksum = 0;
foreach (var (word, count) in counts) checksum += (long)word.Length * count * count;
Console.WriteLine($"{counts.Count} {checksum}");
