// Estimates a matrix's spectral norm by the power method. Argument: the matrix's side.
using System;

int n = int.Parse(args[0]);
double[] u = new double[n], v = new double[n], between = new double[n];
Array.Fill(u, 1);
for (int round = 0; round < 10; round++)
{
    Multiply(u, between);
    MultiplyTransposed(between, v);
    Multiply(v, between);
    MultiplyTransposed(between, u);
}
double uv = 0, vv = 0;
for (int i = 0; i < n; i++)
{
    uv += u[i] * v[i];
    vv += v[i] * v[i];
}
Console.WriteLine($"{Math.Sqrt(uv / vv):F9}");

static double Entry(int i, int j) => 1.0 / ((i + j) * (i + j + 1) / 2 + i + 1);

static void Multiply(double[] vector, double[] result)
{
    for (int i = 0; i < result.Length; i++)
    {
        double sum = 0;
        for (int j = 0; j < vector.Length; j++) sum += Entry(i, j) * vector[j];
        result[i] = sum;
    }
}

static void MultiplyTransposed(double[] vector, double[] result)
{
    for (int i = 0; i < result.Length; i++)
    {
        double sum = 0;
        for (int j = 0; j < vector.Length; j++) sum += Entry(j, i) * vector[j];
        result[i] = sum;
    }
}
