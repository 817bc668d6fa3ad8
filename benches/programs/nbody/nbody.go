// Integrates the orbits of a star and four planets. Argument: steps.
package main

import (
	"fmt"
	"math"
	"os"
	"strconv"
)

type body struct{ x, y, z, vx, vy, vz, mass float64 }

func advance(bodies []body, dt float64) {
	for i := range bodies {
		a := &bodies[i]
		vx, vy, vz := a.vx, a.vy, a.vz
		for j := i + 1; j < len(bodies); j++ {
			b := &bodies[j]
			dx, dy, dz := a.x-b.x, a.y-b.y, a.z-b.z
			squared := dx*dx + dy*dy + dz*dz
			pull := dt / (squared * math.Sqrt(squared))
			vx -= dx * b.mass * pull
			vy -= dy * b.mass * pull
			vz -= dz * b.mass * pull
			b.vx += dx * a.mass * pull
			b.vy += dy * a.mass * pull
			b.vz += dz * a.mass * pull
		}
		a.vx, a.vy, a.vz = vx, vy, vz
		a.x += dt * vx
		a.y += dt * vy
		a.z += dt * vz
	}
}

func energy(bodies []body) float64 {
	total := 0.0
	for i, a := range bodies {
		total += 0.5 * a.mass * (a.vx*a.vx + a.vy*a.vy + a.vz*a.vz)
		for _, b := range bodies[i+1:] {
			dx, dy, dz := a.x-b.x, a.y-b.y, a.z-b.z
			total -= a.mass * b.mass / math.Sqrt(dx*dx+dy*dy+dz*dz)
		}
	}
	return total
}

func main() {
	steps, _ := strconv.Atoi(os.Args[1])
	bodies := []body{
		{0, 0, 0, 0, 0, 0, 39.5},
		{5.2, 0, 0.1, 0, 2.75, 0.02, 0.038},
		{0, 9.5, -0.4, -2.04, 0, 0.01, 0.011},
		{-19.2, 0, 0.2, 0, -1.43, -0.01, 0.0017},
		{0, -30.1, 0.2, 1.15, 0, -0.03, 0.002},
	}
	fmt.Printf("%.9f\n", energy(bodies))
	for range steps {
		advance(bodies, 0.01)
	}
	fmt.Printf("%.9f %.9f\n", energy(bodies), bodies[1].x)
}
