// The smallest useful program, for build times.
package main

import "fmt"

func main() {
	fmt.Println("Hello, world")
}
