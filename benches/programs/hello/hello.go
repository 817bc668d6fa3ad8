// The smallest useful program, for build and start-up times.
package main

import "fmt"

func main() {
	fmt.Println("Hello, world")
}
