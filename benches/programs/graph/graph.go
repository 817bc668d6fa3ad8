// Searches a road map of linked towns, by distance and by number of roads. Arguments: towns a side, searches.
package main

import (
	"fmt"
	"math"
	"os"
	"strconv"
)

type town struct {
	roads          []road
	distance, hops int32
}

type road struct {
	end    *town
	length int32
}

type visit struct {
	town     *town
	distance int32
}

// A binary heap, nearest first. container/heap would box each visit.
type frontier []visit

func (f *frontier) push(v visit) {
	*f = append(*f, v)
	visits := *f
	at := len(visits) - 1
	for ; at > 0 && visits[(at-1)/2].distance > v.distance; at = (at - 1) / 2 {
		visits[at] = visits[(at-1)/2]
	}
	visits[at] = v
}

func (f *frontier) pop() visit {
	visits, count, at := *f, len(*f)-1, 0
	nearest, last := visits[0], visits[count]
	for child := 1; child < count; child = 2*at + 1 {
		if child+1 < count && visits[child+1].distance < visits[child].distance {
			child++
		}
		if visits[child].distance >= last.distance {
			break
		}
		visits[at] = visits[child]
		at = child
	}
	visits[at] = last
	*f = visits[:count]
	return nearest
}

func measureDistances(start *town) {
	start.distance = 0
	for f := (frontier{{start, 0}}); len(f) > 0; {
		v := f.pop()
		if v.distance > v.town.distance {
			continue
		}
		for _, r := range v.town.roads {
			if distance := v.distance + r.length; distance < r.end.distance {
				r.end.distance = distance
				f.push(visit{r.end, distance})
			}
		}
	}
}

func countHops(start *town) {
	start.hops = 0
	for waiting := []*town{start}; len(waiting) > 0; waiting = waiting[1:] {
		t := waiting[0]
		for _, r := range t.roads {
			if r.end.hops < 0 {
				r.end.hops = t.hops + 1
				waiting = append(waiting, r.end)
			}
		}
	}
}

func join(a, b *town, length int32) {
	a.roads = append(a.roads, road{b, length})
	b.roads = append(b.roads, road{a, length})
}

func main() {
	side, _ := strconv.Atoi(os.Args[1])
	searches, _ := strconv.Atoi(os.Args[2])
	var towns []*town
	seed := uint32(1)
	for i := range side * side {
		seed = seed*1664525 + 1013904223
		t := &town{}
		if i%side > 0 {
			join(t, towns[i-1], 1+int32(seed>>26))
		}
		if i >= side {
			join(t, towns[i-side], 1+int32(seed>>20&63))
		}
		if i%64 == 63 {
			join(t, towns[int(seed>>8)%i], 500)
		}
		towns = append(towns, t)
	}
	distances, hops := 0, 0
	for search := range searches {
		for _, t := range towns {
			t.distance, t.hops = math.MaxInt32, -1
		}
		start := towns[search*7919%len(towns)]
		measureDistances(start)
		countHops(start)
		for _, t := range towns {
			distances += int(t.distance)
			hops += int(t.hops)
		}
	}
	fmt.Println(distances, hops)
}
