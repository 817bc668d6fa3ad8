// Passes orders down eight desks, each with cleanup; the last refuses one in 64. Argument: orders.
using System;

int orders = int.Parse(args[0]);
Desk front = null;
for (int i = 0; i < 8; i++) front = new Desk(front);
uint checksum = 0, refused = 0;
for (int order = 0; order < orders; order++)
{
    try { checksum += front.Handle((uint)order); }
    catch (RefusedException refusal) { checksum ^= refusal.Code; refused++; }
}
Console.WriteLine($"{checksum} {refused} {front.Closed}");

sealed class RefusedException(uint code) : Exception
{
    public uint Code => code;
}

sealed class Desk(Desk next)
{
    public uint Closed;

    public uint Handle(uint order)
    {
        try
        {
            uint stamped = order * 1664525 + 1013904223;
            if (next != null) return next.Handle(stamped) ^ order;
            if (stamped >> 26 == 0) throw new RefusedException(stamped);
            return stamped;
        }
        finally { Closed++; }
    }
}
