// Walks the syntax tree of a small functional script, whose numbers, pairs and closures are objects. Argument: runs.
// The script is in prefix notation: `fn NAME PARAMETER BODY` is a function, `@ F X` a call, and only nil is false.
import java.util.ArrayList;

sealed interface Value {}

record Int(long amount) implements Value {}

record Pair(Value head, Value tail) implements Value {}

record Closure(Node body, Frame outer) implements Value {
    Value apply(Value argument) { return body.run(new Frame(this, argument)); }
}

record Frame(Closure callee, Value argument) {}

abstract class Node {
    abstract Value run(Frame frame);
}

final class Literal extends Node {
    private final Value constant;
    Literal(Value constant) { this.constant = constant; }
    Value run(Frame frame) { return constant; }
}

final class Variable extends Node {
    private final int depth;
    private final boolean isCallee;
    Variable(int depth, boolean isCallee) { this.depth = depth; this.isCallee = isCallee; }

    Value run(Frame frame) {
        for (int i = 0; i < depth; i++) frame = frame.callee().outer();
        return isCallee ? frame.callee() : frame.argument();
    }
}

final class Function extends Node {
    private final Node body;
    Function(Node body) { this.body = body; }
    Value run(Frame frame) { return new Closure(body, frame); }
}

final class Call extends Node {
    private final Node callee, argument;
    Call(Node callee, Node argument) { this.callee = callee; this.argument = argument; }
    Value run(Frame frame) { return ((Closure) callee.run(frame)).apply(argument.run(frame)); }
}

final class If extends Node {
    private final Node test, yes, no;
    If(Node test, Node yes, Node no) { this.test = test; this.yes = yes; this.no = no; }
    Value run(Frame frame) { return test.run(frame) != null ? yes.run(frame) : no.run(frame); }
}

final class Arithmetic extends Node {
    private final char sign;
    private final Node left, right;
    Arithmetic(char sign, Node left, Node right) { this.sign = sign; this.left = left; this.right = right; }

    Value run(Frame frame) {
        long a = ((Int) left.run(frame)).amount(), b = ((Int) right.run(frame)).amount();
        if (sign == '+') return new Int(a + b);
        if (sign == '-') return new Int(a - b);
        return a < b ? new Int(1) : null;
    }
}

final class Cons extends Node {
    private final Node head, tail;
    Cons(Node head, Node tail) { this.head = head; this.tail = tail; }
    Value run(Frame frame) { return new Pair(head.run(frame), tail.run(frame)); }
}

final class Part extends Node {
    private final boolean isHead;
    private final Node operand;
    Part(boolean isHead, Node operand) { this.isHead = isHead; this.operand = operand; }

    Value run(Frame frame) {
        Pair pair = (Pair) operand.run(frame);
        return isHead ? pair.head() : pair.tail();
    }
}

final class Parser {
    private static final String SCRIPT =
        "let fib fn fib n if < n 2 n + @ fib - n 1 @ fib - n 2 "
        + "let range fn range n if < n 1 nil cons n @ range - n 1 "
        + "let map fn _ f fn each l if l cons @ f head l @ each tail l nil "
        + "let sum fn sum l if l + head l @ sum tail l 0 "
        + "fn _ n + @ fib 12 @ sum @ @ map fn _ x + x n @ range 200";

    private final String[] words = SCRIPT.split(" ");
    private final ArrayList<String> scope = new ArrayList<>();
    private int at;

    private Node body(String name, String parameter) {
        scope.add(name);
        scope.add(parameter);
        Node body = parse();
        scope.removeLast();
        scope.removeLast();
        return new Function(body);
    }

    Node parse() {
        String word = words[at++];
        return switch (word) {
            case "nil" -> new Literal(null);
            case "fn" -> body(words[at++], words[at++]);
            case "@" -> new Call(parse(), parse());
            case "if" -> new If(parse(), parse(), parse());
            case "+", "-", "<" -> new Arithmetic(word.charAt(0), parse(), parse());
            case "cons" -> new Cons(parse(), parse());
            case "head", "tail" -> new Part(word.equals("head"), parse());
            case "let" -> {
                String name = words[at++];
                Node bound = parse();
                yield new Call(body("_", name), bound);
            }
            default -> {
                if (Character.isDigit(word.charAt(0))) yield new Literal(new Int(Long.parseLong(word)));
                int back = scope.size() - 1 - scope.lastIndexOf(word);
                yield new Variable(back / 2, back % 2 == 1);
            }
        };
    }
}

class Main {
    public static void main(String[] args) {
        int runs = Integer.parseInt(args[0]);
        var script = (Closure) new Parser().parse().run(null);
        long total = 0;
        for (int run = 0; run < runs; run++) total += ((Int) script.apply(new Int(run))).amount();
        System.out.println(total);
    }
}
