// Counts pancake flips over a run of permutations. Arguments: pancakes, permutations.
class Main {
    static int countFlips(int[] order, int[] stack) {
        System.arraycopy(order, 0, stack, 0, order.length);
        int flips = 0;
        while (stack[0] != 0) {
            for (int low = 0, high = stack[0]; low < high; low++, high--) {
                int held = stack[low];
                stack[low] = stack[high];
                stack[high] = held;
            }
            flips++;
        }
        return flips;
    }

    // Steps to the next permutation by rotating ever longer prefixes, as an odometer carries.
    static void permute(int[] order, int[] turns) {
        for (int last = 1; last < order.length; last++) {
            int first = order[0];
            for (int i = 0; i < last; i++) order[i] = order[i + 1];
            order[last] = first;
            if (++turns[last] <= last) return;
            turns[last] = 0;
        }
    }

    public static void main(String[] args) {
        int n = Integer.parseInt(args[0]), permutations = Integer.parseInt(args[1]);
        int[] order = new int[n], stack = new int[n], turns = new int[n];
        for (int i = 0; i < n; i++) order[i] = i;
        int checksum = 0, most = 0;
        for (int index = 0; index < permutations; index++) {
            int flips = countFlips(order, stack);
            checksum += index % 2 == 0 ? flips : -flips;
            most = Math.max(most, flips);
            permute(order, turns);
        }
        System.out.println(checksum + " " + most);
    }
}
