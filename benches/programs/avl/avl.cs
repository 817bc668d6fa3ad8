// Fills a balanced tree with accounts, then opens, closes and credits them at random. Arguments: accounts, changes.
using System;

int accounts = int.Parse(args[0]), changes = int.Parse(args[1]);
Node root = null;
for (int i = 0; i < accounts; i++) root = Insert(root, 2 * i, new Account(i));
uint seed = 1;
for (int i = 0; i < changes; i++)
{
    seed = seed * 1664525 + 1013904223;
    int key = (int)(seed >> 4) % (2 * accounts);
    if (i % 3 == 0) root = Insert(root, key, new Account(i));
    else if (i % 3 == 1) root = Remove(root, key);
    else if (Find(root, key) is Account account) account.Balance += i;
}
Console.WriteLine($"{Node.HeightOf(root)} {Total(root)}");

static Node RotateRight(Node node)
{
    Node top = node.Left;
    node.Left = top.Right;
    top.Right = node;
    node.Measure();
    top.Measure();
    return top;
}

static Node RotateLeft(Node node)
{
    Node top = node.Right;
    node.Right = top.Left;
    top.Left = node;
    node.Measure();
    top.Measure();
    return top;
}

static Node Rebalance(Node node)
{
    int lean = node.Lean();
    if (lean > 1)
    {
        if (node.Left.Lean() < 0) node.Left = RotateLeft(node.Left);
        return RotateRight(node);
    }
    if (lean < -1)
    {
        if (node.Right.Lean() > 0) node.Right = RotateRight(node.Right);
        return RotateLeft(node);
    }
    node.Measure();
    return node;
}

static Node Insert(Node node, int key, Account account)
{
    if (node == null) return new Node(key, account);
    if (key < node.Key) node.Left = Insert(node.Left, key, account);
    else if (key > node.Key) node.Right = Insert(node.Right, key, account);
    else node.Account = account;
    return Rebalance(node);
}

static Node Remove(Node node, int key)
{
    if (node == null) return null;
    if (key < node.Key) node.Left = Remove(node.Left, key);
    else if (key > node.Key) node.Right = Remove(node.Right, key);
    else
    {
        if (node.Right is not Node heir) return node.Left;
        while (heir.Left != null) heir = heir.Left;
        node.Key = heir.Key;
        node.Account = heir.Account;
        node.Right = Remove(node.Right, heir.Key);
    }
    return Rebalance(node);
}

static Account Find(Node node, int key)
{
    while (node != null && key != node.Key) node = key < node.Key ? node.Left : node.Right;
    return node?.Account;
}

static long Total(Node node) => node == null ? 0 : Total(node.Left) + node.Account.Balance + Total(node.Right);

sealed class Account(long balance) { public long Balance = balance; }

sealed class Node(int key, Account account)
{
    public int Key = key, Height = 1;
    public Account Account = account;
    public Node Left, Right;

    public static int HeightOf(Node node) => node?.Height ?? 0;
    public void Measure() => Height = 1 + Math.Max(HeightOf(Left), HeightOf(Right));
    public int Lean() => HeightOf(Left) - HeightOf(Right);
}
