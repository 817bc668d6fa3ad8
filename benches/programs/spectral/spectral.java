// Estimates a matrix's spectral norm by the power method. Argument: the matrix's side.
import java.util.Arrays;
import java.util.Locale;

class Main {
    static double entry(int i, int j) {
        return 1.0 / ((i + j) * (i + j + 1) / 2 + i + 1);
    }

    static void multiply(double[] vector, double[] result) {
        for (int i = 0; i < result.length; i++) {
            double sum = 0;
            for (int j = 0; j < vector.length; j++) sum += entry(i, j) * vector[j];
            result[i] = sum;
        }
    }

    static void multiplyTransposed(double[] vector, double[] result) {
        for (int i = 0; i < result.length; i++) {
            double sum = 0;
            for (int j = 0; j < vector.length; j++) sum += entry(j, i) * vector[j];
            result[i] = sum;
        }
    }

    public static void main(String[] args) {
        int n = Integer.parseInt(args[0]);
        double[] u = new double[n], v = new double[n], between = new double[n];
        Arrays.fill(u, 1);
        for (int round = 0; round < 10; round++) {
            multiply(u, between);
            multiplyTransposed(between, v);
            multiply(v, between);
            multiplyTransposed(between, u);
        }
        double uv = 0, vv = 0;
        for (int i = 0; i < n; i++) {
            uv += u[i] * v[i];
            vv += v[i] * v[i];
        }
        System.out.printf(Locale.ROOT, "%.9f%n", Math.sqrt(uv / vv));
    }
}
