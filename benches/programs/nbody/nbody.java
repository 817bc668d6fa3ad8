// Integrates the orbits of a star and four planets. Argument: steps.
import java.util.Locale;

final class Body {
    double x, y, z, vx, vy, vz, mass;

    Body(double x, double y, double z, double vx, double vy, double vz, double mass) {
        this.x = x;
        this.y = y;
        this.z = z;
        this.vx = vx;
        this.vy = vy;
        this.vz = vz;
        this.mass = mass;
    }
}

class Main {
    static void advance(Body[] bodies, double dt) {
        for (int i = 0; i < bodies.length; i++) {
            Body a = bodies[i];
            double vx = a.vx, vy = a.vy, vz = a.vz;
            for (int j = i + 1; j < bodies.length; j++) {
                Body b = bodies[j];
                double dx = a.x - b.x, dy = a.y - b.y, dz = a.z - b.z;
                double squared = dx * dx + dy * dy + dz * dz;
                double pull = dt / (squared * Math.sqrt(squared));
                vx -= dx * b.mass * pull;
                vy -= dy * b.mass * pull;
                vz -= dz * b.mass * pull;
                b.vx += dx * a.mass * pull;
                b.vy += dy * a.mass * pull;
                b.vz += dz * a.mass * pull;
            }
            a.vx = vx;
            a.vy = vy;
            a.vz = vz;
            a.x += dt * vx;
            a.y += dt * vy;
            a.z += dt * vz;
        }
    }

    static double energy(Body[] bodies) {
        double total = 0;
        for (int i = 0; i < bodies.length; i++) {
            Body a = bodies[i];
            total += 0.5 * a.mass * (a.vx * a.vx + a.vy * a.vy + a.vz * a.vz);
            for (int j = i + 1; j < bodies.length; j++) {
                Body b = bodies[j];
                double dx = a.x - b.x, dy = a.y - b.y, dz = a.z - b.z;
                total -= a.mass * b.mass / Math.sqrt(dx * dx + dy * dy + dz * dz);
            }
        }
        return total;
    }

    public static void main(String[] args) {
        int steps = Integer.parseInt(args[0]);
        Body[] bodies = {
            new Body(0, 0, 0, 0, 0, 0, 39.5),
            new Body(5.2, 0, 0.1, 0, 2.75, 0.02, 0.038),
            new Body(0, 9.5, -0.4, -2.04, 0, 0.01, 0.011),
            new Body(-19.2, 0, 0.2, 0, -1.43, -0.01, 0.0017),
            new Body(0, -30.1, 0.2, 1.15, 0, -0.03, 0.002),
        };
        System.out.printf(Locale.ROOT, "%.9f%n", energy(bodies));
        for (int step = 0; step < steps; step++) advance(bodies, 0.01);
        System.out.printf(Locale.ROOT, "%.9f %.9f%n", energy(bodies), bodies[1].x);
    }
}
