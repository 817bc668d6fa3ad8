// Searches a road map of linked towns, by distance and by number of roads. Arguments: towns a side, searches.
using System;
using System.Collections.Generic;

int side = int.Parse(args[0]), searches = int.Parse(args[1]);
var towns = new List<Town>();
uint seed = 1;
for (int i = 0; i < side * side; i++)
{
    seed = seed * 1664525 + 1013904223;
    var town = new Town();
    if (i % side > 0) Join(town, towns[i - 1], 1 + (int)(seed >> 26));
    if (i >= side) Join(town, towns[i - side], 1 + (int)(seed >> 20 & 63));
    if (i % 64 == 63) Join(town, towns[(int)(seed >> 8) % i], 500);
    towns.Add(town);
}
long distances = 0, hops = 0;
for (int search = 0; search < searches; search++)
{
    foreach (Town town in towns) { town.Distance = int.MaxValue; town.Hops = -1; }
    Town start = towns[search * 7919 % towns.Count];
    MeasureDistances(start);
    CountHops(start);
    foreach (Town town in towns) { distances += town.Distance; hops += town.Hops; }
}
Console.WriteLine($"{distances} {hops}");

static void MeasureDistances(Town start)
{
    var frontier = new PriorityQueue<Town, int>();
    start.Distance = 0;
    frontier.Enqueue(start, 0);
    while (frontier.TryDequeue(out Town town, out int travelled))
    {
        if (travelled > town.Distance) continue;
        foreach (Road road in town.Roads)
        {
            int distance = travelled + road.Length;
            if (distance >= road.End.Distance) continue;
            road.End.Distance = distance;
            frontier.Enqueue(road.End, distance);
        }
    }
}

static void CountHops(Town start)
{
    var waiting = new Queue<Town>();
    start.Hops = 0;
    waiting.Enqueue(start);
    while (waiting.TryDequeue(out Town town))
        foreach (Road road in town.Roads)
        {
            if (road.End.Hops >= 0) continue;
            road.End.Hops = town.Hops + 1;
            waiting.Enqueue(road.End);
        }
}

static void Join(Town a, Town b, int length)
{
    a.Roads.Add(new Road(b, length));
    b.Roads.Add(new Road(a, length));
}

sealed class Town
{
    public readonly List<Road> Roads = [];
    public int Distance, Hops;
}

readonly record struct Road(Town End, int Length);
