// Throws a new exception from the fifth of five frames, and catches it above the first. Argument: throws.
using System;
using System.Runtime.CompilerServices;

uint checksum = 0, caught = 0;
for (int i = 0, throws = int.Parse(args[0]); i < throws; i++)
{
    try { checksum += First(checksum >> 8); }
    catch (FailedException failure) { checksum = checksum * 31 + failure.Code; caught++; }
}
Console.WriteLine($"{checksum} {caught}");

// Each frame is a real one, with work left after its call.
[MethodImpl(MethodImplOptions.NoInlining)]
static uint Fifth(uint code) => code != 0 ? throw new FailedException(code) : code;

[MethodImpl(MethodImplOptions.NoInlining)] static uint Fourth(uint code) => Fifth(code + 1) ^ code;
[MethodImpl(MethodImplOptions.NoInlining)] static uint Third(uint code) => Fourth(code + 1) ^ code;
[MethodImpl(MethodImplOptions.NoInlining)] static uint Second(uint code) => Third(code + 1) ^ code;
[MethodImpl(MethodImplOptions.NoInlining)] static uint First(uint code) => Second(code + 1) ^ code;

sealed class FailedException(uint code) : Exception
{
    public uint Code => code;
}
