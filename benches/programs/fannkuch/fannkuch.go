// Counts pancake flips over a run of permutations. Arguments: pancakes, permutations.
package main

import (
	"fmt"
	"os"
	"strconv"
)

func countFlips(order, stack []int32) int {
	copy(stack, order)
	flips := 0
	for stack[0] != 0 {
		for low, high := 0, int(stack[0]); low < high; low, high = low+1, high-1 {
			stack[low], stack[high] = stack[high], stack[low]
		}
		flips++
	}
	return flips
}

// Steps to the next permutation by rotating ever longer prefixes, as an odometer carries.
func permute(order []int32, turns []int) {
	for last := 1; last < len(order); last++ {
		first := order[0]
		for i := range last {
			order[i] = order[i+1]
		}
		order[last] = first
		turns[last]++
		if turns[last] <= last {
			return
		}
		turns[last] = 0
	}
}

func main() {
	n, _ := strconv.Atoi(os.Args[1])
	permutations, _ := strconv.Atoi(os.Args[2])
	order, stack, turns := make([]int32, n), make([]int32, n), make([]int, n)
	for i := range order {
		order[i] = int32(i)
	}
	checksum, most := 0, 0
	for index := range permutations {
		flips := countFlips(order, stack)
		if index%2 == 0 {
			checksum += flips
		} else {
			checksum -= flips
		}
		most = max(most, flips)
		permute(order, turns)
	}
	fmt.Println(checksum, most)
}
