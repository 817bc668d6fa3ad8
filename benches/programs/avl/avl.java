// Fills a balanced tree with accounts, then opens, closes and credits them at random. Arguments: accounts, changes.
final class Account {
    long balance;
    Account(long balance) { this.balance = balance; }
}

final class Node {
    int key, height = 1;
    Account account;
    Node left, right;

    Node(int key, Account account) { this.key = key; this.account = account; }

    static int heightOf(Node node) { return node == null ? 0 : node.height; }
    void measure() { height = 1 + Math.max(heightOf(left), heightOf(right)); }
    int lean() { return heightOf(left) - heightOf(right); }
}

class Main {
    static Node rotateRight(Node node) {
        Node top = node.left;
        node.left = top.right;
        top.right = node;
        node.measure();
        top.measure();
        return top;
    }

    static Node rotateLeft(Node node) {
        Node top = node.right;
        node.right = top.left;
        top.left = node;
        node.measure();
        top.measure();
        return top;
    }

    static Node rebalance(Node node) {
        int lean = node.lean();
        if (lean > 1) {
            if (node.left.lean() < 0) node.left = rotateLeft(node.left);
            return rotateRight(node);
        }
        if (lean < -1) {
            if (node.right.lean() > 0) node.right = rotateRight(node.right);
            return rotateLeft(node);
        }
        node.measure();
        return node;
    }

    static Node insert(Node node, int key, Account account) {
        if (node == null) return new Node(key, account);
        if (key < node.key) node.left = insert(node.left, key, account);
        else if (key > node.key) node.right = insert(node.right, key, account);
        else node.account = account;
        return rebalance(node);
    }

    static Node remove(Node node, int key) {
        if (node == null) return null;
        if (key < node.key) {
            node.left = remove(node.left, key);
        } else if (key > node.key) {
            node.right = remove(node.right, key);
        } else {
            Node heir = node.right;
            if (heir == null) return node.left;
            while (heir.left != null) heir = heir.left;
            node.key = heir.key;
            node.account = heir.account;
            node.right = remove(node.right, heir.key);
        }
        return rebalance(node);
    }

    static Account find(Node node, int key) {
        while (node != null && key != node.key) node = key < node.key ? node.left : node.right;
        return node == null ? null : node.account;
    }

    static long total(Node node) {
        return node == null ? 0 : total(node.left) + node.account.balance + total(node.right);
    }

    public static void main(String[] args) {
        int accounts = Integer.parseInt(args[0]), changes = Integer.parseInt(args[1]);
        Node root = null;
        for (int i = 0; i < accounts; i++) root = insert(root, 2 * i, new Account(i));
        int seed = 1;
        for (int i = 0; i < changes; i++) {
            seed = seed * 1664525 + 1013904223;
            int key = (seed >>> 4) % (2 * accounts);
            if (i % 3 == 0) root = insert(root, key, new Account(i));
            else if (i % 3 == 1) root = remove(root, key);
            else if (find(root, key) instanceof Account account) account.balance += i;
        }
        System.out.println(Node.heightOf(root) + " " + total(root));
    }
}
