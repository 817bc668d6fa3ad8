// Estimates a matrix's spectral norm by the power method. Argument: the matrix's side.
package main

import (
	"fmt"
	"math"
	"os"
	"strconv"
)

func entry(i, j int) float64 {
	return 1 / float64((i+j)*(i+j+1)/2+i+1)
}

func multiply(vector, result []float64) {
	for i := range result {
		sum := 0.0
		for j, x := range vector {
			sum += entry(i, j) * x
		}
		result[i] = sum
	}
}

func multiplyTransposed(vector, result []float64) {
	for i := range result {
		sum := 0.0
		for j, x := range vector {
			sum += entry(j, i) * x
		}
		result[i] = sum
	}
}

func main() {
	n, _ := strconv.Atoi(os.Args[1])
	u, v, between := make([]float64, n), make([]float64, n), make([]float64, n)
	for i := range u {
		u[i] = 1
	}
	for range 10 {
		multiply(u, between)
		multiplyTransposed(between, v)
		multiply(v, between)
		multiplyTransposed(between, u)
	}
	uv, vv := 0.0, 0.0
	for i := range n {
		uv += u[i] * v[i]
		vv += v[i] * v[i]
	}
	fmt.Printf("%.9f\n", math.Sqrt(uv/vv))
}
