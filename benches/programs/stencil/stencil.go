// Spreads heat over a square plate held in one flat array. Arguments: side, steps.
package main

import (
	"fmt"
	"os"
	"strconv"
)

func spread(heat, next []float64, n int) {
	for i := 1; i < n-1; i++ {
		for j := 1; j < n-1; j++ {
			around := heat[(i-1)*n+j] + heat[(i+1)*n+j] + heat[i*n+j-1] + heat[i*n+j+1]
			next[i*n+j] = 0.6*heat[i*n+j] + 0.1*around
		}
	}
}

func main() {
	n, _ := strconv.Atoi(os.Args[1])
	steps, _ := strconv.Atoi(os.Args[2])
	heat, next := make([]float64, n*n), make([]float64, n*n)
	for i := 1; i < n-1; i++ {
		for j := 1; j < n-1; j++ {
			heat[i*n+j] = float64((i*7 + j*13) % 101)
		}
	}
	for range steps {
		spread(heat, next, n)
		heat, next = next, heat
	}
	total := 0.0
	for _, degrees := range heat {
		total += degrees
	}
	fmt.Printf("%.3f %.9f\n", total, heat[n/2*n+n/2])
}
