// Sorts a table of players by six different orders, again and again. Arguments: players, seasons.
using System;
using System.Collections.Generic;

int count = int.Parse(args[0]), seasons = int.Parse(args[1]);
var players = new List<Player>();
for (int id = 0; id < count; id++) players.Add(new Player { Id = id });
uint seed = 1, sum = 0;
for (int season = 0; season < seasons; season++)
{
    foreach (Player player in players)
    {
        seed = seed * 1664525 + 1013904223;
        player.Goals += (int)(seed >> 27);
        player.Assists += (int)(seed >> 22 & 31);
        player.Fouls += (int)(seed >> 17 & 31);
        player.Minutes += (int)(seed >> 6 & 2047);
    }
    players.Sort((a, b) => Then(b.Goals - a.Goals, a, b));
    sum = Digest(sum, players);
    players.Sort((a, b) => Then(b.Assists - a.Assists, a, b));
    sum = Digest(sum, players);
    players.Sort((a, b) => Then(a.Fouls - b.Fouls, a, b));
    sum = Digest(sum, players);
    players.Sort((a, b) => Then(b.Goals + b.Assists - a.Goals - a.Assists, a, b));
    sum = Digest(sum, players);
    players.Sort((a, b) => Then(b.Minutes - a.Minutes, a, b));
    sum = Digest(sum, players);
    players.Sort((a, b) => a.Id - b.Id);
}
Console.WriteLine(sum);

static int Then(int order, Player a, Player b) => order != 0 ? order : a.Id - b.Id;

static uint Digest(uint sum, List<Player> players)
{
    foreach (Player player in players) sum = sum * 31 + (uint)player.Id;
    return sum;
}

sealed class Player { public int Id, Goals, Assists, Fouls, Minutes; }
