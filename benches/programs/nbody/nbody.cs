// Integrates the orbits of a star and four planets. Argument: steps.
using System;

int steps = int.Parse(args[0]);
Body[] system = [
    new(0, 0, 0, 0, 0, 0, 39.5),
    new(5.2, 0, 0.1, 0, 2.75, 0.02, 0.038),
    new(0, 9.5, -0.4, -2.04, 0, 0.01, 0.011),
    new(-19.2, 0, 0.2, 0, -1.43, -0.01, 0.0017),
    new(0, -30.1, 0.2, 1.15, 0, -0.03, 0.002),
];
Console.WriteLine($"{Energy(system):F9}");
for (int step = 0; step < steps; step++) Advance(system, 0.01);
Console.WriteLine($"{Energy(system):F9} {system[1].X:F9}");

static void Advance(Body[] bodies, double dt)
{
    for (int i = 0; i < bodies.Length; i++)
    {
        Body a = bodies[i];
        for (int j = i + 1; j < bodies.Length; j++)
        {
            ref Body b = ref bodies[j];
            double dx = a.X - b.X, dy = a.Y - b.Y, dz = a.Z - b.Z;
            double squared = dx * dx + dy * dy + dz * dz;
            double pull = dt / (squared * Math.Sqrt(squared));
            a.Vx -= dx * b.Mass * pull;
            a.Vy -= dy * b.Mass * pull;
            a.Vz -= dz * b.Mass * pull;
            b.Vx += dx * a.Mass * pull;
            b.Vy += dy * a.Mass * pull;
            b.Vz += dz * a.Mass * pull;
        }
        a.X += dt * a.Vx;
        a.Y += dt * a.Vy;
        a.Z += dt * a.Vz;
        bodies[i] = a;
    }
}

static double Energy(Body[] bodies)
{
    double energy = 0;
    for (int i = 0; i < bodies.Length; i++)
    {
        Body a = bodies[i];
        energy += 0.5 * a.Mass * (a.Vx * a.Vx + a.Vy * a.Vy + a.Vz * a.Vz);
        for (int j = i + 1; j < bodies.Length; j++)
        {
            Body b = bodies[j];
            double dx = a.X - b.X, dy = a.Y - b.Y, dz = a.Z - b.Z;
            energy -= a.Mass * b.Mass / Math.Sqrt(dx * dx + dy * dy + dz * dz);
        }
    }
    return energy;
}

record struct Body(double X, double Y, double Z, double Vx, double Vy, double Vz, double Mass);
