// Writes random JSON without escapes or fractions, parses it into trees and weighs them. Arguments: items, parses.
package main

import (
	"fmt"
	"os"
	"strconv"
	"strings"
)

type json interface{ weight() int }

type number int
type text string
type flag bool
type array []json
type object map[string]json

func (n number) weight() int { return int(n) }
func (t text) weight() int   { return len(t) }

func (f flag) weight() int {
	if f {
		return 1
	}
	return 0
}

func (a array) weight() (sum int) {
	for _, item := range a {
		sum += item.weight()
	}
	return sum
}

func (o object) weight() (sum int) {
	if _, found := o["owner"]; found {
		sum = 1000
	}
	for key, member := range o {
		sum += len(key) * member.weight()
	}
	return sum
}

type parser struct {
	text string
	at   int
}

func (p *parser) take(word string) bool {
	for p.text[p.at] == ' ' {
		p.at++
	}
	if !strings.HasPrefix(p.text[p.at:], word) {
		return false
	}
	p.at += len(word)
	return true
}

func (p *parser) expect(word string) {
	if !p.take(word) {
		panic(fmt.Sprint("expected ", word, " at ", p.at))
	}
}

func (p *parser) restOfText() string {
	start := p.at
	for p.text[p.at] != '"' {
		p.at++
	}
	p.at++
	return p.text[start : p.at-1]
}

func (p *parser) restOfArray() (items array) {
	if p.take("]") {
		return nil
	}
	for more := true; more; more = p.take(",") {
		items = append(items, p.parse())
	}
	p.expect("]")
	return items
}

func (p *parser) restOfObject() object {
	members := object{}
	if p.take("}") {
		return members
	}
	for more := true; more; more = p.take(",") {
		p.expect(`"`)
		key := p.restOfText()
		p.expect(":")
		members[key] = p.parse()
	}
	p.expect("}")
	return members
}

func (p *parser) parse() json {
	switch {
	case p.take(`"`):
		return text(p.restOfText())
	case p.take("["):
		return p.restOfArray()
	case p.take("{"):
		return p.restOfObject()
	case p.take("true"):
		return flag(true)
	case p.take("false"):
		return flag(false)
	}
	amount := 0
	for ; p.text[p.at] >= '0' && p.text[p.at] <= '9'; p.at++ {
		amount = amount*10 + int(p.text[p.at]-'0')
	}
	return number(amount)
}

var keys = []string{"id", "name", "tags", "owner", "price", "history"}

type writer struct {
	strings.Builder
	seed uint32
}

func (w *writer) roll(sides int) int {
	w.seed = w.seed*1664525 + 1013904223
	return int(w.seed>>16) * sides >> 16
}

func (w *writer) value(depth int) {
	kinds := 6
	if depth == 0 {
		kinds = 3
	}
	switch w.roll(kinds) {
	case 0:
		w.WriteString(strconv.Itoa(w.roll(30000)))
	case 1:
		w.WriteString(`"item ` + strconv.Itoa(w.roll(30000)) + `"`)
	case 2:
		w.WriteString(strconv.FormatBool(w.roll(2) == 0))
	case 3:
		w.array(w.roll(6), depth-1)
	default:
		w.object(w.roll(7), depth-1)
	}
}

func (w *writer) object(count, depth int) {
	w.WriteByte('{')
	for i, key := range keys[:count] {
		if i > 0 {
			w.WriteString(", ")
		}
		w.WriteString(`"` + key + `": `)
		w.value(depth)
	}
	w.WriteByte('}')
}

func (w *writer) array(count, depth int) {
	w.WriteByte('[')
	for i := range count {
		if i > 0 {
			w.WriteString(", ")
		}
		w.value(depth)
	}
	w.WriteByte(']')
}

func main() {
	items, _ := strconv.Atoi(os.Args[1])
	parses, _ := strconv.Atoi(os.Args[2])
	w := writer{seed: 1}
	w.array(items, 4)
	total := 0
	for range parses {
		p := parser{text: w.String()}
		total += p.parse().weight()
	}
	fmt.Println(w.Len(), total)
}
