// Builds and walks many short-lived binary trees beside a long-lived one. Argument: the greatest depth.
record Node(Node left, Node right) {
    static Node build(int depth) {
        return depth == 0 ? new Node(null, null) : new Node(build(depth - 1), build(depth - 1));
    }

    int size() {
        return left == null ? 1 : 1 + left.size() + right.size();
    }
}

class Main {
    public static void main(String[] args) {
        int deepest = Integer.parseInt(args[0]);
        Node lasting = Node.build(deepest);
        for (int depth = 4; depth <= deepest; depth += 4) {
            int trees = 16 << (deepest - depth), nodes = 0;
            for (int i = 0; i < trees; i++) nodes += Node.build(depth).size();
            System.out.println(depth + " " + nodes);
        }
        System.out.println(lasting.size());
    }
}
