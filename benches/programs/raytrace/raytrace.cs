// Renders shiny spheres with shadows and reflections. Arguments: pixels a side, spheres.
using System;

int side = int.Parse(args[0]);
var scene = new Sphere[int.Parse(args[1])];
for (int i = 0; i < scene.Length; i++)
    scene[i] = new Sphere(RandomVec() * 8 + new Vec(-4, -4, 6), RandomVec(), 0.6 + Dice.Roll());
uint checksum = 0;
for (int y = 0; y < side; y++)
    for (int x = 0; x < side; x++)
    {
        Vec direction = new Vec((double)x / side - 0.5, 0.5 - (double)y / side, 1).Unit();
        Vec colour = Trace(scene, new Ray(new Vec(0, 0, 0), direction), 4) * 255;
        checksum = checksum * 31 + ((uint)colour.X << 16) + ((uint)colour.Y << 8) + (uint)colour.Z;
    }
Console.WriteLine(checksum);

static Vec RandomVec() => new(Dice.Roll(), Dice.Roll(), Dice.Roll());

static Hit Nearest(Sphere[] scene, in Ray ray)
{
    var nearest = new Hit(-1, 1e30);
    for (int i = 0; i < scene.Length; i++)
    {
        double distance = scene[i].Distance(ray);
        if (distance > 1e-6 && distance < nearest.Distance) nearest = new Hit(i, distance);
    }
    return nearest;
}

static Vec Trace(Sphere[] scene, in Ray ray, int bounces)
{
    Hit hit = Nearest(scene, ray);
    if (hit.Index < 0) return new Vec(0.2, 0.3, 0.5) * (1 + ray.Direction.Y);
    ref Sphere sphere = ref scene[hit.Index];
    Vec point = ray.Origin + ray.Direction * hit.Distance;
    Vec normal = (point - sphere.Centre).Unit(), light = (new Vec(-8, 12, -4) - point).Unit();
    double lit = normal.Dot(light);
    if (lit < 0 || Nearest(scene, new Ray(point, light)).Index >= 0) lit = 0;
    Vec colour = sphere.Colour * (0.1 + 0.6 * lit);
    if (bounces == 0) return colour;
    Vec mirrored = ray.Direction - normal * (2 * ray.Direction.Dot(normal));
    return colour + Trace(scene, new Ray(point, mirrored), bounces - 1) * 0.3;
}

readonly record struct Vec(double X, double Y, double Z)
{
    public static Vec operator +(Vec a, Vec b) => new(a.X + b.X, a.Y + b.Y, a.Z + b.Z);
    public static Vec operator -(Vec a, Vec b) => new(a.X - b.X, a.Y - b.Y, a.Z - b.Z);
    public static Vec operator *(Vec a, double k) => new(a.X * k, a.Y * k, a.Z * k);
    public double Dot(Vec b) => X * b.X + Y * b.Y + Z * b.Z;
    public Vec Unit() => this * (1 / Math.Sqrt(Dot(this)));
}

readonly record struct Ray(Vec Origin, Vec Direction);
readonly record struct Hit(int Index, double Distance);

readonly record struct Sphere(Vec Centre, Vec Colour, double Radius)
{
    // How far the ray travels to the surface; negative if it misses.
    public double Distance(in Ray ray)
    {
        Vec offset = Centre - ray.Origin;
        double along = offset.Dot(ray.Direction);
        double inside = along * along - offset.Dot(offset) + Radius * Radius;
        return inside < 0 ? -1 : along - Math.Sqrt(inside);
    }
}

static class Dice
{
    static uint seed = 1;

    public static double Roll()
    {
        seed = seed * 1664525 + 1013904223;
        return seed / 4294967296.0;
    }
}
