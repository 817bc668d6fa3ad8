// Counts primes with the sieve of Eratosthenes. Arguments: limit, sieves.
package main

import (
	"fmt"
	"os"
	"strconv"
)

func countPrimes(limit int) int {
	composite := make([]bool, limit)
	for i := 2; i*i < limit; i++ {
		if composite[i] {
			continue
		}
		for j := i * i; j < limit; j += i {
			composite[j] = true
		}
	}
	count := 0
	for i := 2; i < limit; i++ {
		if !composite[i] {
			count++
		}
	}
	return count
}

func main() {
	limit, _ := strconv.Atoi(os.Args[1])
	sieves, _ := strconv.Atoi(os.Args[2])
	total := 0
	for round := range sieves {
		total += countPrimes(limit + round)
	}
	fmt.Println(total)
}
