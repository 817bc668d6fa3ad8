// Counts primes with the sieve of Eratosthenes. Arguments: limit, sieves.
class Main {
    static int countPrimes(int limit) {
        boolean[] composite = new boolean[limit];
        for (int i = 2; i * i < limit; i++) {
            if (composite[i]) continue;
            for (int j = i * i; j < limit; j += i) composite[j] = true;
        }
        int count = 0;
        for (int i = 2; i < limit; i++) {
            if (!composite[i]) count++;
        }
        return count;
    }

    public static void main(String[] args) {
        int limit = Integer.parseInt(args[0]), sieves = Integer.parseInt(args[1]);
        long total = 0;
        for (int round = 0; round < sieves; round++) total += countPrimes(limit + round);
        System.out.println(total);
    }
}
