// Spreads heat over a square plate held in one flat array. Arguments: side, steps.
using System;

int n = int.Parse(args[0]), steps = int.Parse(args[1]);
double[] heat = new double[n * n], next = new double[n * n];
for (int i = 1; i < n - 1; i++)
    for (int j = 1; j < n - 1; j++) heat[i * n + j] = (i * 7 + j * 13) % 101;
for (int step = 0; step < steps; step++)
{
    Spread(heat, next, n);
    (heat, next) = (next, heat);
}
double total = 0;
foreach (double degrees in heat) total += degrees;
Console.WriteLine($"{total:F3} {heat[n / 2 * n + n / 2]:F9}");

static void Spread(double[] heat, double[] next, int n)
{
    for (int i = 1; i < n - 1; i++)
        for (int j = 1; j < n - 1; j++)
        {
            double around = heat[(i - 1) * n + j] + heat[(i + 1) * n + j] + heat[i * n + j - 1] + heat[i * n + j + 1];
            next[i * n + j] = 0.6 * heat[i * n + j] + 0.1 * around;
        }
}
