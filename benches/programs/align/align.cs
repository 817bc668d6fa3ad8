// Aligns pairs of random gene sequences through a flat table of edit costs. Arguments: length, pairs.
using System;

int length = int.Parse(args[0]), pairs = int.Parse(args[1]);
byte[] a = new byte[length], b = new byte[length];
var table = new int[(length + 1) * (length + 1)];
uint seed = 1;
long total = 0;
for (int pair = 0; pair < pairs; pair++)
{
    for (int i = 0; i < length; i++)
    {
        seed = seed * 1664525 + 1013904223;
        a[i] = (byte)(seed >> 30);
        b[i] = (byte)(seed >> 28 & 3);
    }
    total += Cost(a, b, table);
}
Console.WriteLine(total);

static int Cost(byte[] a, byte[] b, int[] table)
{
    int width = b.Length + 1;
    for (int j = 0; j < width; j++) table[j] = 2 * j;
    for (int i = 1; i <= a.Length; i++)
    {
        table[i * width] = 2 * i;
        for (int j = 1; j < width; j++)
        {
            int paired = table[(i - 1) * width + j - 1] + (a[i - 1] == b[j - 1] ? 0 : 3);
            int skipped = Math.Min(table[(i - 1) * width + j], table[i * width + j - 1]) + 2;
            table[i * width + j] = Math.Min(paired, skipped);
        }
    }
    return table[a.Length * width + b.Length];
}
