// Counts freshly built strings in a hash map. Arguments: words, distinct words.
package main

import (
	"fmt"
	"os"
	"strconv"
)

func main() {
	words, _ := strconv.Atoi(os.Args[1])
	distinct, _ := strconv.Atoi(os.Args[2])
	counts := map[string]int{}
	seed := uint32(1)
	for range words {
		seed = seed*1664525 + 1013904223
		counts["word"+strconv.Itoa(int(seed>>8)%distinct)]++
	}
	checksum := 0
	for word, count := range counts {
		checksum += len(word) * count * count
	}
	fmt.Println(len(counts), checksum)
}
