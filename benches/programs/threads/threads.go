// Threads share out the building and walking of short-lived trees. Arguments: the threads, and the trees in all.
package main

import (
	"fmt"
	"os"
	"strconv"
	"sync"
	"sync/atomic"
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
	count, _ := strconv.Atoi(os.Args[1])
	trees, _ := strconv.Atoi(os.Args[2])
	var nodes atomic.Int64
	var group sync.WaitGroup
	for range count {
		group.Add(1)
		go func() {
			defer group.Done()
			lasting := build(14)
			for i := range trees / count {
				nodes.Add(int64(build(6 + i%5).size()))
			}
			nodes.Add(int64(lasting.size() * 2 / count))
		}()
	}
	group.Wait()
	fmt.Println(nodes.Load())
}
