// Walks the syntax tree of a small functional script, whose numbers, pairs and closures are objects. Argument: runs.
// The script is in prefix notation: `fn NAME PARAMETER BODY` is a function, `@ F X` a call, and only nil is false.
package main

import (
	"fmt"
	"os"
	"strconv"
	"strings"
)

const script = "let fib fn fib n if < n 2 n + @ fib - n 1 @ fib - n 2 " +
	"let range fn range n if < n 1 nil cons n @ range - n 1 " +
	"let map fn _ f fn each l if l cons @ f head l @ each tail l nil " +
	"let sum fn sum l if l + head l @ sum tail l 0 " +
	"fn _ n + @ fib 12 @ sum @ @ map fn _ x + x n @ range 200"

// An int, a *pair, a *closure or nil.
type value any

type pair struct{ head, tail value }

type closure struct {
	body  node
	outer *frame
}

func (c *closure) apply(argument value) value { return c.body.run(&frame{c, argument}) }

type frame struct {
	callee   *closure
	argument value
}

type node interface{ run(f *frame) value }

type literal struct{ constant value }
type function struct{ body node }
type call struct{ callee, argument node }
type conditional struct{ test, yes, no node }
type cons struct{ head, tail node }

type variable struct {
	depth    int
	isCallee bool
}

type arithmetic struct {
	sign        byte
	left, right node
}

type part struct {
	isHead  bool
	operand node
}

func (n *literal) run(*frame) value    { return n.constant }
func (n *function) run(f *frame) value { return &closure{n.body, f} }
func (n *call) run(f *frame) value     { return n.callee.run(f).(*closure).apply(n.argument.run(f)) }
func (n *cons) run(f *frame) value     { return &pair{n.head.run(f), n.tail.run(f)} }

func (n *variable) run(f *frame) value {
	for range n.depth {
		f = f.callee.outer
	}
	if n.isCallee {
		return f.callee
	}
	return f.argument
}

func (n *conditional) run(f *frame) value {
	if n.test.run(f) != nil {
		return n.yes.run(f)
	}
	return n.no.run(f)
}

func (n *arithmetic) run(f *frame) value {
	a, b := n.left.run(f).(int), n.right.run(f).(int)
	switch {
	case n.sign == '+':
		return a + b
	case n.sign == '-':
		return a - b
	case a < b:
		return 1
	}
	return nil
}

func (n *part) run(f *frame) value {
	p := n.operand.run(f).(*pair)
	if n.isHead {
		return p.head
	}
	return p.tail
}

type parser struct{ words, scope []string }

func (p *parser) next() string {
	word := p.words[0]
	p.words = p.words[1:]
	return word
}

func (p *parser) body(name, parameter string) node {
	p.scope = append(p.scope, name, parameter)
	body := p.parse()
	p.scope = p.scope[:len(p.scope)-2]
	return &function{body}
}

func (p *parser) parse() node {
	word := p.next()
	switch word {
	case "nil":
		return &literal{}
	case "fn":
		return p.body(p.next(), p.next())
	case "@":
		return &call{p.parse(), p.parse()}
	case "if":
		return &conditional{p.parse(), p.parse(), p.parse()}
	case "+", "-", "<":
		return &arithmetic{word[0], p.parse(), p.parse()}
	case "cons":
		return &cons{p.parse(), p.parse()}
	case "head", "tail":
		return &part{word == "head", p.parse()}
	case "let":
		name, bound := p.next(), p.parse()
		return &call{p.body("_", name), bound}
	}
	if amount, err := strconv.Atoi(word); err == nil {
		return &literal{amount}
	}
	back := 0
	for p.scope[len(p.scope)-1-back] != word {
		back++
	}
	return &variable{back / 2, back%2 == 1}
}

func main() {
	runs, _ := strconv.Atoi(os.Args[1])
	p := parser{words: strings.Split(script, " ")}
	entry := p.parse().run(nil).(*closure)
	total := 0
	for run := range runs {
		total += entry.apply(run).(int)
	}
	fmt.Println(total)
}
