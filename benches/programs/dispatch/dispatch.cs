// Evaluates a random expression tree by virtual calls and a random pipeline by interface calls. Argument: inputs.
using System;
using System.Collections.Generic;

int inputs = int.Parse(args[0]);
Term term = RandomTerm(6);
var stages = new List<IStage>();
for (int i = 0; i < 128; i++) stages.Add(RandomStage());
uint checksum = 0;
for (int input = 0; input < inputs; input++)
{
    uint x = term.Evaluate((uint)input);
    foreach (IStage stage in stages) x = stage.Apply(x);
    checksum += x;
}
Console.WriteLine(checksum);

static Term RandomTerm(int depth)
{
    bool heads = Dice.Roll() % 2 == 0;
    if (depth == 0) return heads ? new Input() : new Constant(Dice.Roll());
    Term left = RandomTerm(depth - 1), right = RandomTerm(depth - 1);
    return heads ? new Sum(left, right) : new Product(left, right);
}

static IStage RandomStage() => (Dice.Roll() % 3) switch
{
    0 => new Offset(Dice.Roll()),
    1 => new Scale(Dice.Roll() | 1),
    _ => new Fold((int)(Dice.Roll() % 16 + 1)),
};

abstract class Term { public abstract uint Evaluate(uint x); }

sealed class Input : Term { public override uint Evaluate(uint x) => x; }
sealed class Constant(uint number) : Term { public override uint Evaluate(uint x) => number; }

sealed class Sum(Term left, Term right) : Term
{
    public override uint Evaluate(uint x) => left.Evaluate(x) + right.Evaluate(x);
}

sealed class Product(Term left, Term right) : Term
{
    public override uint Evaluate(uint x) => left.Evaluate(x) * right.Evaluate(x);
}

interface IStage { uint Apply(uint x); }

sealed class Offset(uint by) : IStage { public uint Apply(uint x) => x + by; }
sealed class Scale(uint by) : IStage { public uint Apply(uint x) => x * by; }
sealed class Fold(int by) : IStage { public uint Apply(uint x) => x ^ x >> by; }

static class Dice
{
    static uint seed = 1;

    public static uint Roll()
    {
        seed = seed * 1664525 + 1013904223;
        return seed >> 16;
    }
}
