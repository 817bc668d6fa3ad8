// Keeps a forest of 48-byte nodes, 1,023 to a tree, and changes it without rest. Arguments: trees, steps.
// A step moves a twig of 15 nodes to another tree, grows a new one in its place, and drops a temporary tree of 31.
import java.util.ArrayList;

final class Node {
    private final long born, height, weight;
    Node left, right;

    Node(int levels, int step) {
        born = step;
        height = levels;
        weight = step & 255;
        if (levels == 1) return;
        left = new Node(levels - 1, step);
        right = new Node(levels - 1, step + 1);
    }

    long sum() { return born + height + weight + (left != null ? left.sum() + right.sum() : 0); }
}

final class Forest {
    private final ArrayList<Node> trees = new ArrayList<>();
    private int seed = 1;

    Forest(int count) {
        for (int i = 0; i < count; i++) trees.add(new Node(10, i));
    }

    private int roll(int sides) {
        seed = seed * 1664525 + 1013904223;
        return (int) (Integer.toUnsignedLong(seed) * sides >> 32);
    }

    // A node whose children are twigs.
    private Node randomFork() {
        Node node = trees.get(roll(trees.size()));
        for (int level = 0; level < 5; level++) node = roll(2) == 0 ? node.left : node.right;
        return node;
    }

    long sum() { return trees.stream().mapToLong(Node::sum).sum(); }

    void change(int step) {
        Node giver = randomFork(), taker = randomFork();
        taker.right = giver.left;
        giver.left = new Node(4, step);
    }
}

class Main {
    public static void main(String[] args) {
        var forest = new Forest(Integer.parseInt(args[0]));
        long passing = 0;
        for (int step = 0, steps = Integer.parseInt(args[1]); step < steps; step++) {
            forest.change(step);
            passing += new Node(5, step).sum();
        }
        System.out.println(forest.sum() + " " + passing);
    }
}
