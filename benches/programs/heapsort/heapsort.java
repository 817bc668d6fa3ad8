// Sorts arrays of random numbers in place through a binary heap. Arguments: numbers, lists.
class Main {
    static void sink(int[] heap, int at, int end) {
        int item = heap[at];
        for (int child = 2 * at + 1; child < end; child = 2 * at + 1) {
            if (child + 1 < end && heap[child + 1] > heap[child]) child++;
            if (heap[child] <= item) break;
            heap[at] = heap[child];
            at = child;
        }
        heap[at] = item;
    }

    static void sort(int[] numbers) {
        for (int at = numbers.length / 2 - 1; at >= 0; at--) sink(numbers, at, numbers.length);
        for (int end = numbers.length - 1; end > 0; end--) {
            int greatest = numbers[0];
            numbers[0] = numbers[end];
            numbers[end] = greatest;
            sink(numbers, 0, end);
        }
    }

    public static void main(String[] args) {
        int count = Integer.parseInt(args[0]), lists = Integer.parseInt(args[1]);
        int seed = 1, checksum = 0;
        for (int round = 0; round < lists; round++) {
            int[] numbers = new int[count];
            for (int i = 0; i < count; i++) {
                seed = seed * 1664525 + 1013904223;
                numbers[i] = seed >>> 8;
            }
            sort(numbers);
            for (int number : numbers) checksum = checksum * 31 + number;
        }
        System.out.println(Integer.toUnsignedString(checksum));
    }
}
