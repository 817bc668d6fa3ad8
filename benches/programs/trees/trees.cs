// Builds and walks many short-lived binary trees beside a long-lived one. Argument: the greatest depth.
using System;

int deepest = int.Parse(args[0]);
Node lasting = Node.Build(deepest);
for (int depth = 4; depth <= deepest; depth += 4)
{
    int trees = 16 << (deepest - depth), nodes = 0;
    for (int i = 0; i < trees; i++) nodes += Node.Build(depth).Size();
    Console.WriteLine($"{depth} {nodes}");
}
Console.WriteLine(lasting.Size());

sealed class Node(Node left, Node right)
{
    public static Node Build(int depth) => depth == 0 ? new(null, null) : new(Build(depth - 1), Build(depth - 1));

    public int Size() => left == null ? 1 : 1 + left.Size() + right.Size();
}
