// Multiplies square matrices held as arrays of rows. Arguments: side, products.
import java.util.Locale;

class Main {
    static double[][] generate(int n, int seed) {
        double[][] matrix = new double[n][n];
        for (int i = 0; i < n; i++) {
            for (int j = 0; j < n; j++) matrix[i][j] = (i * seed + j * 7) % 19 / (9.0 * n);
        }
        return matrix;
    }

    static double[][] multiply(double[][] a, double[][] b, int n) {
        double[][] product = new double[n][];
        for (int i = 0; i < n; i++) {
            double[] row = new double[n];
            for (int k = 0; k < n; k++) {
                double factor = a[i][k];
                double[] other = b[k];
                for (int j = 0; j < n; j++) row[j] += factor * other[j];
            }
            product[i] = row;
        }
        return product;
    }

    public static void main(String[] args) {
        int n = Integer.parseInt(args[0]), products = Integer.parseInt(args[1]);
        double[][] a = generate(n, 3), b = generate(n, 5);
        for (int round = 0; round < products; round++) a = multiply(a, b, n);
        double trace = 0;
        for (int i = 0; i < n; i++) trace += a[i][i];
        System.out.printf(Locale.ROOT, "%.9f%n", trace);
    }
}
