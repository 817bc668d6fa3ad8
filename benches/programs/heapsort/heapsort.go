// Sorts slices of random numbers in place through a binary heap. Arguments: numbers, lists.
package main

import (
	"fmt"
	"os"
	"strconv"
)

func sink(heap []int32, at int) {
	item := heap[at]
	for child := 2*at + 1; child < len(heap); child = 2*at + 1 {
		if child+1 < len(heap) && heap[child+1] > heap[child] {
			child++
		}
		if heap[child] <= item {
			break
		}
		heap[at] = heap[child]
		at = child
	}
	heap[at] = item
}

func sort(numbers []int32) {
	for at := len(numbers)/2 - 1; at >= 0; at-- {
		sink(numbers, at)
	}
	for end := len(numbers) - 1; end > 0; end-- {
		numbers[0], numbers[end] = numbers[end], numbers[0]
		sink(numbers[:end], 0)
	}
}

func main() {
	count, _ := strconv.Atoi(os.Args[1])
	lists, _ := strconv.Atoi(os.Args[2])
	var seed, checksum uint32 = 1, 0
	for range lists {
		numbers := make([]int32, 0, count)
		for range count {
			seed = seed*1664525 + 1013904223
			numbers = append(numbers, int32(seed>>8))
		}
		sort(numbers)
		for _, number := range numbers {
			checksum = checksum*31 + uint32(number)
		}
	}
	fmt.Println(checksum)
}
