// Packs text by references to earlier matches, and unpacks it. Arguments: bytes, texts.
// A byte below 128 stands for itself. Any other gives a match's length, and the next two its distance.
using System;
using System.Collections.Generic;

const int Shortest = 4, Longest = 131, Window = 65535;

int bytes = int.Parse(args[0]), texts = int.Parse(args[1]);
long size = 0;
uint checksum = 0;
for (int round = 0; round < texts; round++)
{
    List<byte> packed = Pack(Generate(bytes, (uint)round));
    size += packed.Count;
    foreach (byte unit in Unpack(packed)) checksum = checksum * 31 + unit;
}
Console.WriteLine($"{size} {checksum}");

static List<byte> Generate(int length, uint seed)
{
    var text = new List<byte>();
    while (text.Count < length)
    {
        seed = seed * 1664525 + 1013904223;
        for (uint word = (seed >> 23) * 2654435761; word > 0; word /= 26) text.Add((byte)('a' + word % 26));
        text.Add((byte)' ');
    }
    return text;
}

static List<byte> Pack(List<byte> text)
{
    var packed = new List<byte>();
    var latest = new int[4096];
    for (int at = 0; at < text.Count;)
    {
        int length = 0, distance = 0, limit = Math.Min(Longest, text.Count - at);
        if (limit >= Shortest)
        {
            int hash = 0;
            for (int i = 0; i < Shortest; i++) hash = (hash * 33 + text[at + i]) & 4095;
            int earlier = latest[hash];
            latest[hash] = at;
            distance = at - earlier;
            if (distance > 0 && distance <= Window)
                while (length < limit && text[earlier + length] == text[at + length]) length++;
        }
        if (length < Shortest) packed.Add(text[at++]);
        else
        {
            packed.Add((byte)(128 + length - Shortest));
            packed.Add((byte)(distance >> 8));
            packed.Add((byte)distance);
            at += length;
        }
    }
    return packed;
}

static List<byte> Unpack(List<byte> packed)
{
    var text = new List<byte>();
    for (int at = 0; at < packed.Count;)
    {
        byte code = packed[at++];
        if (code < 128) text.Add(code);
        else
        {
            int length = code - 128 + Shortest, distance = packed[at] * 256 + packed[at + 1];
            at += 2;
            for (int i = 0; i < length; i++) text.Add(text[^distance]);
        }
    }
    return text;
}
