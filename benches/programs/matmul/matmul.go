// Multiplies square matrices held as arrays of rows. Arguments: side, products.
package main

import (
	"fmt"
	"os"
	"strconv"
)

func generate(n, seed int) [][]float64 {
	matrix := make([][]float64, n)
	for i := range n {
		matrix[i] = make([]float64, n)
		for j := range n {
			matrix[i][j] = float64((i*seed+j*7)%19) / (9 * float64(n))
		}
	}
	return matrix
}

func multiply(a, b [][]float64, n int) [][]float64 {
	product := make([][]float64, n)
	for i := range n {
		row := make([]float64, n)
		for k, factor := range a[i] {
			for j, other := range b[k][:n] {
				row[j] += factor * other
			}
		}
		product[i] = row
	}
	return product
}

func main() {
	n, _ := strconv.Atoi(os.Args[1])
	products, _ := strconv.Atoi(os.Args[2])
	a, b := generate(n, 3), generate(n, 5)
	for range products {
		a = multiply(a, b, n)
	}
	trace := 0.0
	for i := range n {
		trace += a[i][i]
	}
	fmt.Printf("%.9f\n", trace)
}
