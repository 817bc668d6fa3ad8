// Walks the syntax tree of a small functional script, whose numbers, pairs and closures are objects. Argument: runs.
// The script is in prefix notation: `fn NAME PARAMETER BODY` is a function, `@ F X` a call, and only nil is false.
using System;
using System.Collections.Generic;

int runs = int.Parse(args[0]);
var script = (Closure)new Parser().Parse().Run(null);
long total = 0;
for (int run = 0; run < runs; run++) total += ((Integer)script.Apply(new Integer(run))).Amount;
Console.WriteLine(total);

abstract class Value;

sealed class Integer(long amount) : Value { public long Amount => amount; }

sealed class Pair(Value head, Value tail) : Value
{
    public Value Head => head;
    public Value Tail => tail;
}

sealed class Closure(Node body, Frame outer) : Value
{
    public Frame Outer => outer;
    public Value Apply(Value argument) => body.Run(new Frame(this, argument));
}

sealed class Frame(Closure callee, Value argument)
{
    public Closure Callee => callee;
    public Value Argument => argument;
}

abstract class Node { public abstract Value Run(Frame frame); }

sealed class Literal(Value constant) : Node { public override Value Run(Frame frame) => constant; }
sealed class Function(Node body) : Node { public override Value Run(Frame frame) => new Closure(body, frame); }

sealed class Variable(int depth, bool isCallee) : Node
{
    public override Value Run(Frame frame)
    {
        for (int i = 0; i < depth; i++) frame = frame.Callee.Outer;
        return isCallee ? frame.Callee : frame.Argument;
    }
}

sealed class Call(Node callee, Node argument) : Node
{
    public override Value Run(Frame frame) => ((Closure)callee.Run(frame)).Apply(argument.Run(frame));
}

sealed class If(Node test, Node yes, Node no) : Node
{
    public override Value Run(Frame frame) => test.Run(frame) != null ? yes.Run(frame) : no.Run(frame);
}

sealed class Arithmetic(char sign, Node left, Node right) : Node
{
    public override Value Run(Frame frame)
    {
        long a = ((Integer)left.Run(frame)).Amount, b = ((Integer)right.Run(frame)).Amount;
        if (sign == '+') return new Integer(a + b);
        if (sign == '-') return new Integer(a - b);
        return a < b ? new Integer(1) : null;
    }
}

sealed class Cons(Node head, Node tail) : Node
{
    public override Value Run(Frame frame) => new Pair(head.Run(frame), tail.Run(frame));
}

sealed class Part(bool isHead, Node operand) : Node
{
    public override Value Run(Frame frame)
    {
        var pair = (Pair)operand.Run(frame);
        return isHead ? pair.Head : pair.Tail;
    }
}

sealed class Parser
{
    const string Script =
        "let fib fn fib n if < n 2 n + @ fib - n 1 @ fib - n 2 " +
        "let range fn range n if < n 1 nil cons n @ range - n 1 " +
        "let map fn _ f fn each l if l cons @ f head l @ each tail l nil " +
        "let sum fn sum l if l + head l @ sum tail l 0 " +
        "fn _ n + @ fib 12 @ sum @ @ map fn _ x + x n @ range 200";

    readonly string[] words = Script.Split(' ');
    readonly List<string> scope = [];
    int at;

    Node Body(string name, string parameter)
    {
        scope.Add(name);
        scope.Add(parameter);
        Node body = Parse();
        scope.RemoveRange(scope.Count - 2, 2);
        return new Function(body);
    }

    public Node Parse()
    {
        string word = words[at++];
        switch (word)
        {
            case "nil": return new Literal(null);
            case "fn": return Body(words[at++], words[at++]);
            case "@": return new Call(Parse(), Parse());
            case "if": return new If(Parse(), Parse(), Parse());
            case "+" or "-" or "<": return new Arithmetic(word[0], Parse(), Parse());
            case "cons": return new Cons(Parse(), Parse());
            case "head" or "tail": return new Part(word == "head", Parse());
            case "let":
                string name = words[at++];
                Node bound = Parse();
                return new Call(Body("_", name), bound);
            default:
                if (char.IsDigit(word[0])) return new Literal(new Integer(long.Parse(word)));
                int back = scope.Count - 1 - scope.LastIndexOf(word);
                return new Variable(back / 2, back % 2 == 1);
        }
    }
}
