// Spreads heat over a square plate held in one flat array. Arguments: side, steps.
import java.util.Locale;

class Main {
    static void spread(double[] heat, double[] next, int n) {
        for (int i = 1; i < n - 1; i++) {
            for (int j = 1; j < n - 1; j++) {
                double around = heat[(i - 1) * n + j] + heat[(i + 1) * n + j]
                    + heat[i * n + j - 1] + heat[i * n + j + 1];
                next[i * n + j] = 0.6 * heat[i * n + j] + 0.1 * around;
            }
        }
    }

    public static void main(String[] args) {
        int n = Integer.parseInt(args[0]), steps = Integer.parseInt(args[1]);
        double[] heat = new double[n * n], next = new double[n * n];
        for (int i = 1; i < n - 1; i++) {
            for (int j = 1; j < n - 1; j++) heat[i * n + j] = (i * 7 + j * 13) % 101;
        }
        for (int step = 0; step < steps; step++) {
            spread(heat, next, n);
            double[] previous = heat;
            heat = next;
            next = previous;
        }
        double total = 0;
        for (double degrees : heat) total += degrees;
        System.out.printf(Locale.ROOT, "%.3f %.9f%n", total, heat[n / 2 * n + n / 2]);
    }
}
