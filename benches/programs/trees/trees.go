// Builds and walks many short-lived binary trees beside a long-lived one. Argument: the greatest depth.
package main

import (
	"fmt"
	"os"
	"strconv"
)

type node struct{ left, right *node }

func build(depth int) *node {
	if depth == 0 {
		return &node{}
	}
	return &node{build(depth - 1), build(depth - 1)}
}

func (n *node) size() int {
	if n.left == nil {
		return 1
	}
	return 1 + n.left.size() + n.right.size()
}

func main() {
	deepest, _ := strconv.Atoi(os.Args[1])
	lasting := build(deepest)
	for depth := 4; depth <= deepest; depth += 4 {
		nodes := 0
		for range 16 << (deepest - depth) {
			nodes += build(depth).size()
		}
		fmt.Println(depth, nodes)
	}
	fmt.Println(lasting.size())
}
