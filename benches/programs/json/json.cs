// Writes random JSON without escapes or fractions, parses it into trees and weighs them. Arguments: items, parses.
using System;
using System.Collections.Generic;
using System.Text;

int items = int.Parse(args[0]), parses = int.Parse(args[1]);
var writer = new Writer();
writer.WriteArray(items, 4);
string text = writer.ToString();
long total = 0;
for (int i = 0; i < parses; i++) total += new Parser(text).Parse().Weight();
Console.WriteLine($"{text.Length} {total}");

abstract class Json { public abstract long Weight(); }

sealed class JsonNumber(long amount) : Json { public override long Weight() => amount; }
sealed class JsonText(string text) : Json { public override long Weight() => text.Length; }
sealed class JsonFlag(bool isSet) : Json { public override long Weight() => isSet ? 1 : 0; }

sealed class JsonArray : Json
{
    public readonly List<Json> Items = [];

    public override long Weight()
    {
        long weight = 0;
        foreach (Json item in Items) weight += item.Weight();
        return weight;
    }
}

sealed class JsonObject : Json
{
    public readonly Dictionary<string, Json> Members = [];

    public override long Weight()
    {
        long weight = Members.ContainsKey("owner") ? 1000 : 0;
        foreach (var (key, member) in Members) weight += key.Length * member.Weight();
        return weight;
    }
}

sealed class Parser(string text)
{
    int at;

    bool Take(string word)
    {
        while (text[at] == ' ') at++;
        if (!text.AsSpan(at).StartsWith(word)) return false;
        at += word.Length;
        return true;
    }

    void Expect(string word)
    {
        if (!Take(word)) throw new FormatException($"expected {word} at {at}");
    }

    string RestOfText()
    {
        int start = at;
        while (text[at] != '"') at++;
        return text[start..at++];
    }

    Json RestOfArray()
    {
        var array = new JsonArray();
        do array.Items.Add(Parse()); while (Take(","));
        Expect("]");
        return array;
    }

    Json RestOfObject()
    {
        var made = new JsonObject();
        do
        {
            Expect("\"");
            string key = RestOfText();
            Expect(":");
            made.Members[key] = Parse();
        } while (Take(","));
        Expect("}");
        return made;
    }

    public Json Parse()
    {
        if (Take("\"")) return new JsonText(RestOfText());
        if (Take("[")) return Take("]") ? new JsonArray() : RestOfArray();
        if (Take("{")) return Take("}") ? new JsonObject() : RestOfObject();
        if (Take("true")) return new JsonFlag(true);
        if (Take("false")) return new JsonFlag(false);
        long amount = 0;
        while (char.IsAsciiDigit(text[at])) amount = amount * 10 + text[at++] - '0';
        return new JsonNumber(amount);
    }
}

sealed class Writer
{
    static readonly string[] Keys = ["id", "name", "tags", "owner", "price", "history"];
    readonly StringBuilder text = new();
    uint seed = 1;

    int Roll(int sides)
    {
        seed = seed * 1664525 + 1013904223;
        return (int)(seed >> 16) * sides >> 16;
    }

    void WriteValue(int depth)
    {
        switch (Roll(depth == 0 ? 3 : 6))
        {
            case 0: text.Append(Roll(30000)); break;
            case 1: text.Append("\"item ").Append(Roll(30000)).Append('"'); break;
            case 2: text.Append(Roll(2) == 0 ? "true" : "false"); break;
            case 3: WriteArray(Roll(6), depth - 1); break;
            default: WriteObject(Roll(7), depth - 1); break;
        }
    }

    void WriteObject(int count, int depth)
    {
        text.Append('{');
        for (int i = 0; i < count; i++)
        {
            text.Append(i == 0 ? "\"" : ", \"").Append(Keys[i]).Append("\": ");
            WriteValue(depth);
        }
        text.Append('}');
    }

    public void WriteArray(int count, int depth)
    {
        text.Append('[');
        for (int i = 0; i < count; i++)
        {
            if (i > 0) text.Append(", ");
            WriteValue(depth);
        }
        text.Append(']');
    }

    public override string ToString() => text.ToString();
}
