// Renders shiny spheres with shadows and reflections. Arguments: pixels a side, spheres.
record Vec(double x, double y, double z) {
    Vec plus(Vec b) { return new Vec(x + b.x, y + b.y, z + b.z); }
    Vec minus(Vec b) { return new Vec(x - b.x, y - b.y, z - b.z); }
    Vec times(double k) { return new Vec(x * k, y * k, z * k); }
    double dot(Vec b) { return x * b.x + y * b.y + z * b.z; }
    Vec unit() { return times(1 / Math.sqrt(dot(this))); }
}

record Ray(Vec origin, Vec direction) {}

record Sphere(Vec centre, Vec colour, double radius) {
    // How far the ray travels to the surface; negative if it misses.
    double distance(Ray ray) {
        Vec offset = centre.minus(ray.origin());
        double along = offset.dot(ray.direction());
        double inside = along * along - offset.dot(offset) + radius * radius;
        return inside < 0 ? -1 : along - Math.sqrt(inside);
    }
}

record Hit(int index, double distance) {}

class Main {
    static int seed = 1;

    static Hit nearest(Sphere[] scene, Ray ray) {
        int index = -1;
        double least = 1e30;
        for (int i = 0; i < scene.length; i++) {
            double distance = scene[i].distance(ray);
            if (distance > 1e-6 && distance < least) {
                index = i;
                least = distance;
            }
        }
        return new Hit(index, least);
    }

    static Vec trace(Sphere[] scene, Ray ray, int bounces) {
        Hit hit = nearest(scene, ray);
        if (hit.index() < 0) return new Vec(0.2, 0.3, 0.5).times(1 + ray.direction().y());
        Sphere sphere = scene[hit.index()];
        Vec point = ray.origin().plus(ray.direction().times(hit.distance()));
        Vec normal = point.minus(sphere.centre()).unit(), light = new Vec(-8, 12, -4).minus(point).unit();
        double lit = normal.dot(light);
        if (lit < 0 || nearest(scene, new Ray(point, light)).index() >= 0) lit = 0;
        Vec colour = sphere.colour().times(0.1 + 0.6 * lit);
        if (bounces == 0) return colour;
        Vec mirrored = ray.direction().minus(normal.times(2 * ray.direction().dot(normal)));
        return colour.plus(trace(scene, new Ray(point, mirrored), bounces - 1).times(0.3));
    }

    static double roll() {
        seed = seed * 1664525 + 1013904223;
        return Integer.toUnsignedLong(seed) / 4294967296.0;
    }

    static Vec randomVec() { return new Vec(roll(), roll(), roll()); }

    public static void main(String[] args) {
        int side = Integer.parseInt(args[0]);
        var scene = new Sphere[Integer.parseInt(args[1])];
        for (int i = 0; i < scene.length; i++) {
            scene[i] = new Sphere(randomVec().times(8).plus(new Vec(-4, -4, 6)), randomVec(), 0.6 + roll());
        }
        int checksum = 0;
        for (int y = 0; y < side; y++) {
            for (int x = 0; x < side; x++) {
                Vec direction = new Vec((double) x / side - 0.5, 0.5 - (double) y / side, 1).unit();
                Vec colour = trace(scene, new Ray(new Vec(0, 0, 0), direction), 4).times(255);
                checksum = checksum * 31 + ((int) colour.x() << 16) + ((int) colour.y() << 8) + (int) colour.z();
            }
        }
        System.out.println(Integer.toUnsignedString(checksum));
    }
}
