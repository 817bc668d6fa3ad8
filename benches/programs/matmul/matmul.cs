// Multiplies square matrices held as arrays of rows. Arguments: side, products.
using System;

int side = int.Parse(args[0]), products = int.Parse(args[1]);
double[][] left = Generate(side, 3), right = Generate(side, 5);
for (int round = 0; round < products; round++) left = Multiply(left, right, side);
double trace = 0;
for (int i = 0; i < side; i++) trace += left[i][i];
Console.WriteLine($"{trace:F9}");

static double[][] Generate(int n, int seed)
{
    var matrix = new double[n][];
    for (int i = 0; i < n; i++)
    {
        matrix[i] = new double[n];
        for (int j = 0; j < n; j++) matrix[i][j] = (i * seed + j * 7) % 19 / (9.0 * n);
    }
    return matrix;
}

static double[][] Multiply(double[][] a, double[][] b, int n)
{
    var product = new double[n][];
    for (int i = 0; i < n; i++)
    {
        var row = new double[n];
        for (int k = 0; k < n; k++)
        {
            double factor = a[i][k];
            double[] other = b[k];
            for (int j = 0; j < n; j++) row[j] += factor * other[j];
        }
        product[i] = row;
    }
    return product;
}
