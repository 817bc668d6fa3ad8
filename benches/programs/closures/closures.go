// Filters objects and sorts them by distance from a point, both through closures. Arguments: places, queries.
package main

import (
	"fmt"
	"os"
	"slices"
	"strconv"
)

type place struct{ id, x, y int32 }

func abs(n int32) int32 { return max(n, -n) }

func filter[T any](items []T, keep func(T) bool) []T {
	var kept []T
	for _, item := range items {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

func main() {
	count, _ := strconv.Atoi(os.Args[1])
	queries, _ := strconv.Atoi(os.Args[2])
	var places []*place
	seed := uint32(1)
	for id := range count {
		seed = seed*1664525 + 1013904223
		places = append(places, &place{int32(id), int32(seed >> 22), int32(seed >> 12 & 1023)})
	}
	var checksum uint32
	for query := range queries {
		centre := places[query%count]
		distance := func(p *place) int32 { return abs(p.x-centre.x) + abs(p.y-centre.y) }
		near := filter(places, func(p *place) bool { return distance(p) < 600 })
		slices.SortFunc(near, func(a, b *place) int {
			if order := distance(a) - distance(b); order != 0 {
				return int(order)
			}
			return int(a.id - b.id)
		})
		for _, p := range near {
			checksum = checksum*31 + uint32(p.id)
		}
	}
	fmt.Println(checksum)
}
