// Evaluates a random expression tree by virtual calls and a random pipeline by interface calls. Argument: inputs.
import java.util.ArrayList;

abstract class Term {
    abstract int evaluate(int x);
}

final class Input extends Term {
    int evaluate(int x) { return x; }
}

final class Constant extends Term {
    private final int number;
    Constant(int number) { this.number = number; }
    int evaluate(int x) { return number; }
}

final class Sum extends Term {
    private final Term left, right;
    Sum(Term left, Term right) { this.left = left; this.right = right; }
    int evaluate(int x) { return left.evaluate(x) + right.evaluate(x); }
}

final class Product extends Term {
    private final Term left, right;
    Product(Term left, Term right) { this.left = left; this.right = right; }
    int evaluate(int x) { return left.evaluate(x) * right.evaluate(x); }
}

interface Stage {
    int apply(int x);
}

record Offset(int by) implements Stage {
    public int apply(int x) { return x + by; }
}

record Scale(int by) implements Stage {
    public int apply(int x) { return x * by; }
}

record Fold(int by) implements Stage {
    public int apply(int x) { return x ^ x >>> by; }
}

class Main {
    static int seed = 1;

    static int roll() {
        seed = seed * 1664525 + 1013904223;
        return seed >>> 16;
    }

    static Term randomTerm(int depth) {
        boolean heads = roll() % 2 == 0;
        if (depth == 0) return heads ? new Input() : new Constant(roll());
        Term left = randomTerm(depth - 1), right = randomTerm(depth - 1);
        return heads ? new Sum(left, right) : new Product(left, right);
    }

    static Stage randomStage() {
        return switch (roll() % 3) {
            case 0 -> new Offset(roll());
            case 1 -> new Scale(roll() | 1);
            default -> new Fold(roll() % 16 + 1);
        };
    }

    public static void main(String[] args) {
        int inputs = Integer.parseInt(args[0]);
        Term term = randomTerm(6);
        var stages = new ArrayList<Stage>();
        for (int i = 0; i < 128; i++) stages.add(randomStage());
        int checksum = 0;
        for (int input = 0; input < inputs; input++) {
            int x = term.evaluate(input);
            for (Stage stage : stages) x = stage.apply(x);
            checksum += x;
        }
        System.out.println(Integer.toUnsignedString(checksum));
    }
}
