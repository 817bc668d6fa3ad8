// Writes random JSON without escapes or fractions, parses it into trees and weighs them. Arguments: items, parses.
import java.util.ArrayList;
import java.util.HashMap;

sealed interface Json {
    long weight();
}

record JsonNumber(long amount) implements Json {
    public long weight() { return amount; }
}

record JsonText(String text) implements Json {
    public long weight() { return text.length(); }
}

record JsonFlag(boolean isSet) implements Json {
    public long weight() { return isSet ? 1 : 0; }
}

final class JsonArray implements Json {
    final ArrayList<Json> items = new ArrayList<>();

    public long weight() {
        long weight = 0;
        for (Json item : items) weight += item.weight();
        return weight;
    }
}

final class JsonObject implements Json {
    final HashMap<String, Json> members = new HashMap<>();

    public long weight() {
        long weight = members.containsKey("owner") ? 1000 : 0;
        for (var member : members.entrySet()) weight += member.getKey().length() * member.getValue().weight();
        return weight;
    }
}

final class Parser {
    private final String text;
    private int at;

    Parser(String text) { this.text = text; }

    private boolean take(String word) {
        while (text.charAt(at) == ' ') at++;
        for (int i = 0; i < word.length(); i++) {
            if (text.charAt(at + i) != word.charAt(i)) return false;
        }
        at += word.length();
        return true;
    }

    private void expect(String word) {
        if (!take(word)) throw new IllegalArgumentException("expected " + word + " at " + at);
    }

    private String restOfText() {
        int start = at;
        while (text.charAt(at) != '"') at++;
        return text.substring(start, at++);
    }

    private Json restOfArray() {
        var array = new JsonArray();
        do array.items.add(parse()); while (take(","));
        expect("]");
        return array;
    }

    private Json restOfObject() {
        var made = new JsonObject();
        do {
            expect("\"");
            String key = restOfText();
            expect(":");
            made.members.put(key, parse());
        } while (take(","));
        expect("}");
        return made;
    }

    Json parse() {
        if (take("\"")) return new JsonText(restOfText());
        if (take("[")) return take("]") ? new JsonArray() : restOfArray();
        if (take("{")) return take("}") ? new JsonObject() : restOfObject();
        if (take("true")) return new JsonFlag(true);
        if (take("false")) return new JsonFlag(false);
        long amount = 0;
        while (text.charAt(at) >= '0' && text.charAt(at) <= '9') amount = amount * 10 + text.charAt(at++) - '0';
        return new JsonNumber(amount);
    }
}

final class Writer {
    private static final String[] KEYS = {"id", "name", "tags", "owner", "price", "history"};
    private final StringBuilder text = new StringBuilder();
    private int seed = 1;

    private int roll(int sides) {
        seed = seed * 1664525 + 1013904223;
        return (seed >>> 16) * sides >> 16;
    }

    private void writeValue(int depth) {
        switch (roll(depth == 0 ? 3 : 6)) {
            case 0 -> text.append(roll(30000));
            case 1 -> text.append("\"item ").append(roll(30000)).append('"');
            case 2 -> text.append(roll(2) == 0);
            case 3 -> writeArray(roll(6), depth - 1);
            default -> writeObject(roll(7), depth - 1);
        }
    }

    private void writeObject(int count, int depth) {
        text.append('{');
        for (int i = 0; i < count; i++) {
            text.append(i == 0 ? "\"" : ", \"").append(KEYS[i]).append("\": ");
            writeValue(depth);
        }
        text.append('}');
    }

    void writeArray(int count, int depth) {
        text.append('[');
        for (int i = 0; i < count; i++) {
            if (i > 0) text.append(", ");
            writeValue(depth);
        }
        text.append(']');
    }

    public String toString() { return text.toString(); }
}

class Main {
    public static void main(String[] args) {
        int items = Integer.parseInt(args[0]), parses = Integer.parseInt(args[1]);
        var writer = new Writer();
        writer.writeArray(items, 4);
        String text = writer.toString();
        long total = 0;
        for (int i = 0; i < parses; i++) total += new Parser(text).parse().weight();
        System.out.println(text.length() + " " + total);
    }
}
