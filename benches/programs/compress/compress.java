// Packs text by references to earlier matches, and unpacks it. Arguments: bytes, texts.
// A byte below 128 stands for itself. Any other gives a match's length, and the next two its distance.
import java.util.Arrays;

final class Bytes {
    private byte[] items = new byte[16];
    int count;

    int get(int index) { return items[index] & 255; }

    void add(int unit) {
        if (count == items.length) items = Arrays.copyOf(items, 2 * count);
        items[count++] = (byte) unit;
    }
}

class Main {
    static final int SHORTEST = 4, LONGEST = 131, WINDOW = 65535;

    static Bytes generate(int length, int seed) {
        var text = new Bytes();
        while (text.count < length) {
            seed = seed * 1664525 + 1013904223;
            for (long word = (seed >>> 23) * 2654435761L & 0xFFFFFFFFL; word > 0; word /= 26) {
                text.add('a' + (int) (word % 26));
            }
            text.add(' ');
        }
        return text;
    }

    static Bytes pack(Bytes text) {
        var packed = new Bytes();
        int[] latest = new int[4096];
        for (int at = 0; at < text.count;) {
            int length = 0, distance = 0, limit = Math.min(LONGEST, text.count - at);
            if (limit >= SHORTEST) {
                int hash = 0;
                for (int i = 0; i < SHORTEST; i++) hash = (hash * 33 + text.get(at + i)) & 4095;
                int earlier = latest[hash];
                latest[hash] = at;
                distance = at - earlier;
                if (distance > 0 && distance <= WINDOW) {
                    while (length < limit && text.get(earlier + length) == text.get(at + length)) length++;
                }
            }
            if (length < SHORTEST) {
                packed.add(text.get(at++));
            } else {
                packed.add(128 + length - SHORTEST);
                packed.add(distance >> 8);
                packed.add(distance);
                at += length;
            }
        }
        return packed;
    }

    static Bytes unpack(Bytes packed) {
        var text = new Bytes();
        for (int at = 0; at < packed.count;) {
            int code = packed.get(at++);
            if (code < 128) {
                text.add(code);
            } else {
                int length = code - 128 + SHORTEST, distance = packed.get(at) * 256 + packed.get(at + 1);
                at += 2;
                for (int i = 0; i < length; i++) text.add(text.get(text.count - distance));
            }
        }
        return text;
    }

    public static void main(String[] args) {
        int length = Integer.parseInt(args[0]), texts = Integer.parseInt(args[1]);
        long size = 0;
        int checksum = 0;
        for (int round = 0; round < texts; round++) {
            Bytes packed = pack(generate(length, round)), unpacked = unpack(packed);
            size += packed.count;
            for (int i = 0; i < unpacked.count; i++) checksum = checksum * 31 + unpacked.get(i);
        }
        System.out.println(size + " " + Integer.toUnsignedString(checksum));
    }
}
