// Passes orders down eight desks, each with cleanup; the last refuses one in 64. Argument: orders.
package main

import (
	"fmt"
	"os"
	"strconv"
)

type refusal struct{ code uint32 }

func (*refusal) Error() string { return "refused" }

type desk struct {
	next   *desk
	closed uint32
}

func (d *desk) handle(order uint32) (uint32, error) {
	defer func() { d.closed++ }()
	stamped := order*1664525 + 1013904223
	if d.next != nil {
		result, err := d.next.handle(stamped)
		if err != nil {
			return 0, err
		}
		return result ^ order, nil
	}
	if stamped>>26 == 0 {
		return 0, &refusal{stamped}
	}
	return stamped, nil
}

func main() {
	orders, _ := strconv.Atoi(os.Args[1])
	var front *desk
	for range 8 {
		front = &desk{next: front}
	}
	var checksum, refused uint32
	for order := range orders {
		result, err := front.handle(uint32(order))
		if r, ok := err.(*refusal); ok {
			checksum ^= r.code
			refused++
		} else {
			checksum += result
		}
	}
	fmt.Println(checksum, refused, front.closed)
}
