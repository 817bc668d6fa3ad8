// Sorts lists of random numbers in place through a binary heap. Arguments: numbers, lists.
using System;
using System.Collections.Generic;

int count = int.Parse(args[0]), lists = int.Parse(args[1]);
uint seed = 1, checksum = 0;
for (int round = 0; round < lists; round++)
{
    var numbers = new List<int>(count);
    for (int i = 0; i < count; i++)
    {
        seed = seed * 1664525 + 1013904223;
        numbers.Add((int)(seed >> 8));
    }
    Sort(numbers);
    foreach (int number in numbers) checksum = checksum * 31 + (uint)number;
}
Console.WriteLine(checksum);

static void Sink(List<int> heap, int at, int end)
{
    int item = heap[at];
    for (int child = 2 * at + 1; child < end; child = 2 * at + 1)
    {
        if (child + 1 < end && heap[child + 1] > heap[child]) child++;
        if (heap[child] <= item) break;
        heap[at] = heap[child];
        at = child;
    }
    heap[at] = item;
}

static void Sort(List<int> numbers)
{
    for (int at = numbers.Count / 2 - 1; at >= 0; at--) Sink(numbers, at, numbers.Count);
    for (int end = numbers.Count - 1; end > 0; end--)
    {
        (numbers[0], numbers[end]) = (numbers[end], numbers[0]);
        Sink(numbers, 0, end);
    }
}
