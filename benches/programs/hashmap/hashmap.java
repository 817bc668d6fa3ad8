// Counts freshly built strings in a hash map. Arguments: words, distinct words.
import java.util.HashMap;

class Main {
    public static void main(String[] args) {
        int words = Integer.parseInt(args[0]), distinct = Integer.parseInt(args[1]);
        var counts = new HashMap<String, Integer>();
        int seed = 1;
        for (int i = 0; i < words; i++) {
            seed = seed * 1664525 + 1013904223;
            counts.merge("word" + (seed >>> 8) % distinct, 1, Integer::sum);
        }
        long checksum = 0;
        for (var entry : counts.entrySet()) {
            checksum += (long) entry.getKey().length() * entry.getValue() * entry.getValue();
        }
        System.out.println(counts.size() + " " + checksum);
    }
}
