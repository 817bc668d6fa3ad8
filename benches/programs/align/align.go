// Aligns pairs of random gene sequences through a flat table of edit costs. Arguments: length, pairs.
package main

import (
	"fmt"
	"os"
	"strconv"
)

func cost(a, b []byte, table []int32) int32 {
	width := len(b) + 1
	for j := range width {
		table[j] = int32(2 * j)
	}
	for i := 1; i <= len(a); i++ {
		table[i*width] = int32(2 * i)
		for j := 1; j < width; j++ {
			paired := table[(i-1)*width+j-1]
			if a[i-1] != b[j-1] {
				paired += 3
			}
			skipped := min(table[(i-1)*width+j], table[i*width+j-1]) + 2
			table[i*width+j] = min(paired, skipped)
		}
	}
	return table[len(a)*width+len(b)]
}

func main() {
	length, _ := strconv.Atoi(os.Args[1])
	pairs, _ := strconv.Atoi(os.Args[2])
	a, b := make([]byte, length), make([]byte, length)
	table := make([]int32, (length+1)*(length+1))
	seed := uint32(1)
	total := 0
	for range pairs {
		for i := range length {
			seed = seed*1664525 + 1013904223
			a[i], b[i] = byte(seed>>30), byte(seed>>28&3)
		}
		total += int(cost(a, b, table))
	}
	fmt.Println(total)
}
