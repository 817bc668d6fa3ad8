// Renders shiny spheres with shadows and reflections. Arguments: pixels a side, spheres.
package main

import (
	"fmt"
	"math"
	"os"
	"strconv"
)

type vec struct{ x, y, z float64 }

func (a vec) plus(b vec) vec      { return vec{a.x + b.x, a.y + b.y, a.z + b.z} }
func (a vec) minus(b vec) vec     { return vec{a.x - b.x, a.y - b.y, a.z - b.z} }
func (a vec) times(k float64) vec { return vec{a.x * k, a.y * k, a.z * k} }
func (a vec) dot(b vec) float64   { return a.x*b.x + a.y*b.y + a.z*b.z }
func (a vec) unit() vec           { return a.times(1 / math.Sqrt(a.dot(a))) }

type ray struct{ origin, direction vec }

type sphere struct {
	centre, colour vec
	radius         float64
}

// How far the ray travels to the surface; negative if it misses.
func (s *sphere) distance(r *ray) float64 {
	offset := s.centre.minus(r.origin)
	along := offset.dot(r.direction)
	inside := along*along - offset.dot(offset) + s.radius*s.radius
	if inside < 0 {
		return -1
	}
	return along - math.Sqrt(inside)
}

func nearest(scene []sphere, r ray) (index int, least float64) {
	index, least = -1, 1e30
	for i := range scene {
		if distance := scene[i].distance(&r); distance > 1e-6 && distance < least {
			index, least = i, distance
		}
	}
	return index, least
}

func trace(scene []sphere, r ray, bounces int) vec {
	index, distance := nearest(scene, r)
	if index < 0 {
		return vec{0.2, 0.3, 0.5}.times(1 + r.direction.y)
	}
	s := &scene[index]
	point := r.origin.plus(r.direction.times(distance))
	normal, light := point.minus(s.centre).unit(), vec{-8, 12, -4}.minus(point).unit()
	lit := normal.dot(light)
	if lit < 0 {
		lit = 0
	} else if blocker, _ := nearest(scene, ray{point, light}); blocker >= 0 {
		lit = 0
	}
	colour := s.colour.times(0.1 + 0.6*lit)
	if bounces == 0 {
		return colour
	}
	mirrored := r.direction.minus(normal.times(2 * r.direction.dot(normal)))
	return colour.plus(trace(scene, ray{point, mirrored}, bounces-1).times(0.3))
}

var seed uint32 = 1

func roll() float64 {
	seed = seed*1664525 + 1013904223
	return float64(seed) / 4294967296
}

func randomVec() vec { return vec{roll(), roll(), roll()} }

func main() {
	side, _ := strconv.Atoi(os.Args[1])
	count, _ := strconv.Atoi(os.Args[2])
	scene := make([]sphere, count)
	for i := range scene {
		scene[i] = sphere{randomVec().times(8).plus(vec{-4, -4, 6}), randomVec(), 0.6 + roll()}
	}
	var checksum uint32
	for y := range side {
		for x := range side {
			direction := vec{float64(x)/float64(side) - 0.5, 0.5 - float64(y)/float64(side), 1}.unit()
			colour := trace(scene, ray{direction: direction}, 4).times(255)
			checksum = checksum*31 + uint32(colour.x)<<16 + uint32(colour.y)<<8 + uint32(colour.z)
		}
	}
	fmt.Println(checksum)
}
