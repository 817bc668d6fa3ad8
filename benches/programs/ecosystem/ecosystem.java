// Simulates plants, animals and fires on a wrapping grid, and counts each kind's births. Arguments: side, days.
import java.util.ArrayList;

enum Kind {
    GRASS, BUSH, RABBIT, DEER, FOX, WOLF, CROW, CARCASS, FIRE;

    static final Kind[] ALL = values();

    Thing create() {
        return switch (this) {
            case GRASS -> new Grass();
            case BUSH -> new Bush();
            case RABBIT -> new Rabbit();
            case DEER -> new Deer();
            case FOX -> new Fox();
            case WOLF -> new Wolf();
            case CROW -> new Crow();
            case CARCASS -> new Carcass();
            case FIRE -> new Fire();
        };
    }
}

interface Prey {}

interface Fuel {
    int burnTime();
}

abstract class Thing {
    int cell, energy;
    boolean isGone;

    abstract Kind species();
    abstract void act(World world);
}

abstract class Plant extends Thing implements Fuel {
    abstract int ripeness();
    public int burnTime() { return 1; }

    void act(World world) {
        if (++energy % ripeness() != 0) return;
        int target = world.beside(cell);
        if (world.cells[target] == null) world.place(species().create(), target, 1);
    }
}

final class Grass extends Plant {
    Kind species() { return Kind.GRASS; }
    int ripeness() { return 3; }
}

final class Bush extends Plant {
    Kind species() { return Kind.BUSH; }
    int ripeness() { return 5; }
    public int burnTime() { return 4; }
}

abstract class Animal extends Thing {
    abstract boolean eats(Thing other);
    int maturity() { return 40; }

    void act(World world) {
        if (--energy <= 0) {
            world.place(new Carcass(), cell, 12);
            return;
        }
        int home = cell, target = world.beside(home);
        Thing other = world.cells[target];
        if (other != null) {
            if (eats(other)) energy += other instanceof Plant ? 4 : 20;
            else if (!(other instanceof Plant)) return;
        }
        world.move(this, target);
        if (energy < maturity()) return;
        energy /= 2;
        world.place(species().create(), home, energy);
    }
}

final class Rabbit extends Animal implements Prey {
    Kind species() { return Kind.RABBIT; }
    boolean eats(Thing other) { return other instanceof Grass; }
    int maturity() { return 16; }
}

final class Deer extends Animal implements Prey {
    Kind species() { return Kind.DEER; }
    boolean eats(Thing other) { return other instanceof Plant; }
}

final class Fox extends Animal {
    Kind species() { return Kind.FOX; }
    boolean eats(Thing other) { return other instanceof Rabbit; }
}

final class Wolf extends Animal {
    Kind species() { return Kind.WOLF; }
    boolean eats(Thing other) { return other instanceof Prey; }
    int maturity() { return 60; }
}

final class Crow extends Animal {
    Kind species() { return Kind.CROW; }
    boolean eats(Thing other) { return other instanceof Carcass || other instanceof Bush; }
}

final class Carcass extends Thing implements Fuel {
    Kind species() { return Kind.CARCASS; }
    public int burnTime() { return 2; }

    void act(World world) {
        if (--energy <= 0) world.place(new Bush(), cell, 1);
    }
}

final class Fire extends Thing {
    Kind species() { return Kind.FIRE; }

    void act(World world) {
        int target = world.beside(cell);
        if (world.cells[target] instanceof Fuel fuel) world.place(new Fire(), target, fuel.burnTime());
        if (--energy <= 0) world.clear(cell);
    }
}

final class World {
    final Thing[] cells;
    final int[] births = new int[Kind.ALL.length];
    private final ArrayList<Thing> things = new ArrayList<>();
    private final int[] steps;
    private int seed = 1;

    World(int side) {
        cells = new Thing[side * side];
        steps = new int[] {1, side, cells.length - 1, cells.length - side};
    }

    private int roll(int sides) {
        seed = seed * 1664525 + 1013904223;
        return (int) (Integer.toUnsignedLong(seed) * sides >> 32);
    }

    int beside(int cell) { return (cell + steps[roll(4)]) % cells.length; }

    void clear(int cell) {
        if (cells[cell] != null) cells[cell].isGone = true;
        cells[cell] = null;
    }

    void move(Thing thing, int cell) {
        clear(cell);
        cells[thing.cell] = null;
        cells[cell] = thing;
        thing.cell = cell;
    }

    void place(Thing thing, int cell, int energy) {
        clear(cell);
        cells[cell] = thing;
        thing.cell = cell;
        thing.energy = energy;
        things.add(thing);
        births[thing.species().ordinal()]++;
    }

    void passDay() {
        for (int i = 0; i <= cells.length / 256; i++) {
            place(Kind.ALL[roll(Kind.ALL.length)].create(), roll(cells.length), 10);
        }
        for (int i = 0, count = things.size(); i < count; i++) {
            Thing thing = things.get(i);
            if (!thing.isGone) thing.act(this);
        }
        things.removeIf(thing -> thing.isGone);
    }
}

class Main {
    public static void main(String[] args) {
        var world = new World(Integer.parseInt(args[0]));
        for (int day = 0, days = Integer.parseInt(args[1]); day < days; day++) world.passDay();
        for (int births : world.births) System.out.println(births);
    }
}
