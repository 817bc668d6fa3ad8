// Simulates plants, animals and fires on a wrapping grid, and counts each kind's births. Arguments: side, days.
using System;
using System.Collections.Generic;

var world = new World(int.Parse(args[0]));
for (int day = 0, days = int.Parse(args[1]); day < days; day++) world.PassDay();
foreach (int births in world.Births) Console.WriteLine(births);

enum Kind { Grass, Bush, Rabbit, Deer, Fox, Wolf, Crow, Carcass, Fire }

interface IPrey;
interface IFuel { int BurnTime { get; } }

abstract class Thing
{
    public int Cell, Energy;
    public bool IsGone;
    public abstract Kind Species { get; }
    public abstract void Act(World world);

    public static Thing Create(Kind kind) => kind switch
    {
        Kind.Grass => new Grass(),
        Kind.Bush => new Bush(),
        Kind.Rabbit => new Rabbit(),
        Kind.Deer => new Deer(),
        Kind.Fox => new Fox(),
        Kind.Wolf => new Wolf(),
        Kind.Crow => new Crow(),
        Kind.Carcass => new Carcass(),
        _ => new Fire(),
    };
}

abstract class Plant : Thing, IFuel
{
    protected abstract int Ripeness { get; }
    public virtual int BurnTime => 1;

    public override void Act(World world)
    {
        if (++Energy % Ripeness != 0) return;
        int cell = world.Beside(Cell);
        if (world.Cells[cell] == null) world.Place(Create(Species), cell, 1);
    }
}

sealed class Grass : Plant
{
    public override Kind Species => Kind.Grass;
    protected override int Ripeness => 3;
}

sealed class Bush : Plant
{
    public override Kind Species => Kind.Bush;
    protected override int Ripeness => 5;
    public override int BurnTime => 4;
}

abstract class Animal : Thing
{
    protected abstract bool Eats(Thing other);
    protected virtual int Maturity => 40;

    public override void Act(World world)
    {
        if (--Energy <= 0) { world.Place(new Carcass(), Cell, 12); return; }
        int home = Cell, cell = world.Beside(home);
        if (world.Cells[cell] is Thing other)
        {
            if (Eats(other)) Energy += other is Plant ? 4 : 20;
            else if (other is not Plant) return;
        }
        world.Move(this, cell);
        if (Energy < Maturity) return;
        Energy /= 2;
        world.Place(Create(Species), home, Energy);
    }
}

sealed class Rabbit : Animal, IPrey
{
    public override Kind Species => Kind.Rabbit;
    protected override bool Eats(Thing other) => other is Grass;
    protected override int Maturity => 16;
}

sealed class Deer : Animal, IPrey
{
    public override Kind Species => Kind.Deer;
    protected override bool Eats(Thing other) => other is Plant;
}

sealed class Fox : Animal
{
    public override Kind Species => Kind.Fox;
    protected override bool Eats(Thing other) => other is Rabbit;
}

sealed class Wolf : Animal
{
    public override Kind Species => Kind.Wolf;
    protected override bool Eats(Thing other) => other is IPrey;
    protected override int Maturity => 60;
}

sealed class Crow : Animal
{
    public override Kind Species => Kind.Crow;
    protected override bool Eats(Thing other) => other is Carcass or Bush;
}

sealed class Carcass : Thing, IFuel
{
    public override Kind Species => Kind.Carcass;
    public int BurnTime => 2;
    public override void Act(World world) { if (--Energy <= 0) world.Place(new Bush(), Cell, 1); }
}

sealed class Fire : Thing
{
    public override Kind Species => Kind.Fire;

    public override void Act(World world)
    {
        int cell = world.Beside(Cell);
        if (world.Cells[cell] is IFuel fuel) world.Place(new Fire(), cell, fuel.BurnTime);
        if (--Energy <= 0) world.Clear(Cell);
    }
}

sealed class World(int side)
{
    const int Kinds = 9;
    public readonly Thing[] Cells = new Thing[side * side];
    public readonly int[] Births = new int[Kinds];
    readonly List<Thing> things = [];
    readonly int[] steps = [1, side, side * side - 1, side * side - side];
    uint seed = 1;

    int Roll(int sides)
    {
        seed = seed * 1664525 + 1013904223;
        return (int)((long)seed * sides >> 32);
    }

    public int Beside(int cell) => (cell + steps[Roll(4)]) % Cells.Length;

    public void Clear(int cell)
    {
        if (Cells[cell] is Thing thing) thing.IsGone = true;
        Cells[cell] = null;
    }

    public void Move(Thing thing, int cell)
    {
        Clear(cell);
        Cells[thing.Cell] = null;
        Cells[cell] = thing;
        thing.Cell = cell;
    }

    public void Place(Thing thing, int cell, int energy)
    {
        Clear(cell);
        Cells[cell] = thing;
        thing.Cell = cell;
        thing.Energy = energy;
        things.Add(thing);
        Births[(int)thing.Species]++;
    }

    public void PassDay()
    {
        for (int i = 0; i <= Cells.Length / 256; i++) Place(Thing.Create((Kind)Roll(Kinds)), Roll(Cells.Length), 10);
        for (int i = 0, count = things.Count; i < count; i++)
            if (!things[i].IsGone) things[i].Act(this);
        things.RemoveAll(thing => thing.IsGone);
    }
}
