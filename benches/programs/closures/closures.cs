// Filters objects and sorts them by distance from a point, both through closures. Arguments: places, queries.
using System;
using System.Collections.Generic;

int count = int.Parse(args[0]), queries = int.Parse(args[1]);
var places = new List<Place>();
uint seed = 1;
for (int id = 0; id < count; id++)
{
    seed = seed * 1664525 + 1013904223;
    places.Add(new Place(id, (int)(seed >> 22), (int)(seed >> 12 & 1023)));
}
uint checksum = 0;
for (int query = 0; query < queries; query++)
{
    Place centre = places[query % count];
    Func<Place, int> distance = place => Math.Abs(place.X - centre.X) + Math.Abs(place.Y - centre.Y);
    List<Place> near = places.FindAll(place => distance(place) < 600);
    near.Sort((a, b) =>
    {
        int order = distance(a) - distance(b);
        return order != 0 ? order : a.Id - b.Id;
    });
    foreach (Place place in near) checksum = checksum * 31 + (uint)place.Id;
}
Console.WriteLine(checksum);

sealed record Place(int Id, int X, int Y);
