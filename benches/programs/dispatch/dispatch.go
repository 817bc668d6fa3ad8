// Evaluates a random expression tree and a random pipeline by interface calls. Argument: inputs.
package main

import (
	"fmt"
	"os"
	"strconv"
)

type term interface{ evaluate(x uint32) uint32 }

type input struct{}
type constant struct{ number uint32 }
type sum struct{ left, right term }
type product struct{ left, right term }

func (*input) evaluate(x uint32) uint32     { return x }
func (t *constant) evaluate(uint32) uint32  { return t.number }
func (t *sum) evaluate(x uint32) uint32     { return t.left.evaluate(x) + t.right.evaluate(x) }
func (t *product) evaluate(x uint32) uint32 { return t.left.evaluate(x) * t.right.evaluate(x) }

type stage interface{ apply(x uint32) uint32 }

type offset struct{ by uint32 }
type scale struct{ by uint32 }
type fold struct{ by uint32 }

func (s *offset) apply(x uint32) uint32 { return x + s.by }
func (s *scale) apply(x uint32) uint32  { return x * s.by }
func (s *fold) apply(x uint32) uint32   { return x ^ x>>s.by }

var seed uint32 = 1

func roll() uint32 {
	seed = seed*1664525 + 1013904223
	return seed >> 16
}

func randomTerm(depth int) term {
	heads := roll()%2 == 0
	switch {
	case depth == 0 && heads:
		return &input{}
	case depth == 0:
		return &constant{roll()}
	case heads:
		return &sum{randomTerm(depth - 1), randomTerm(depth - 1)}
	default:
		return &product{randomTerm(depth - 1), randomTerm(depth - 1)}
	}
}

func randomStage() stage {
	switch roll() % 3 {
	case 0:
		return &offset{roll()}
	case 1:
		return &scale{roll() | 1}
	default:
		return &fold{roll()%16 + 1}
	}
}

func main() {
	inputs, _ := strconv.Atoi(os.Args[1])
	tree := randomTerm(6)
	var stages []stage
	for range 128 {
		stages = append(stages, randomStage())
	}
	var checksum uint32
	for n := range inputs {
		x := tree.evaluate(uint32(n))
		for _, s := range stages {
			x = s.apply(x)
		}
		checksum += x
	}
	fmt.Println(checksum)
}
