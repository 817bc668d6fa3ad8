// The twin of tests/applications/json_format, for what is measured: it formats one file, with or without --sort.
package main

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
)

type (
	json     any
	literal  string
	text     string
	sequence []json
	mapping  []member
	member   struct {
		name  string
		value json
	}
)

type syntaxError struct {
	expected string
	offset   int
}

type parser struct {
	text string
	at   int
}

func (p *parser) current() byte {
	if p.at < len(p.text) {
		return p.text[p.at]
	}
	return 0
}

func (p *parser) takes(unit byte) bool {
	if p.current() != unit {
		return false
	}
	p.at++
	return true
}

// As encoding/json does, it unwinds by a panic that never leaves the parser.
func (p *parser) require(truth bool, what string) {
	if !truth {
		panic(syntaxError{what, p.at})
	}
}

func (p *parser) skipBlanks() {
	for c := p.current(); c == ' ' || c == '\n' || c == '\t' || c == '\r'; c = p.current() {
		p.at++
	}
}

func (p *parser) value(depth int) json {
	p.require(depth <= 1000, "less nesting")
	p.skipBlanks()
	switch p.current() {
	case '{':
		return p.members(depth)
	case '[':
		return p.items(depth)
	case '"':
		return text(p.quoted())
	case 't':
		p.word("true")
		return literal("true")
	case 'f':
		p.word("false")
		return literal("false")
	case 'n':
		p.word("null")
		return literal("null")
	}
	return p.numeral()
}

func (p *parser) word(word string) {
	p.require(strings.HasPrefix(p.text[p.at:], word), word)
	p.at += len(word)
}

func (p *parser) digits() {
	p.require(p.current()-'0' < 10, "a digit")
	for p.current()-'0' < 10 {
		p.at++
	}
}

func (p *parser) numeral() json {
	start := p.at
	p.takes('-')
	if !p.takes('0') {
		p.digits()
	}
	if p.takes('.') {
		p.digits()
	}
	if p.takes('e') || p.takes('E') {
		_ = p.takes('+') || p.takes('-')
		p.digits()
	}
	return literal(p.text[start:p.at])
}

func (p *parser) items(depth int) json {
	var items sequence
	p.at++
	if p.skipBlanks(); p.takes(']') {
		return items
	}
	for more := true; more; more = p.takes(',') {
		items = append(items, p.value(depth+1))
		p.skipBlanks()
	}
	p.require(p.takes(']'), "',' or ']'")
	return items
}

func (p *parser) members(depth int) json {
	var members mapping
	p.at++
	if p.skipBlanks(); p.takes('}') {
		return members
	}
	for more := true; more; more = p.takes(',') {
		p.skipBlanks()
		p.require(p.current() == '"', "a name in quotes")
		name := p.quoted()
		p.skipBlanks()
		p.require(p.takes(':'), "':'")
		members = append(members, member{name, p.value(depth + 1)})
		p.skipBlanks()
	}
	p.require(p.takes('}'), "',' or '}'")
	return members
}

func isPlain(unit byte) bool { return unit >= ' ' && unit != '"' && unit != '\\' }

func (p *parser) plain() string {
	start := p.at
	for isPlain(p.current()) {
		p.at++
	}
	return p.text[start:p.at]
}

func (p *parser) quoted() string {
	p.at++
	first := p.plain()
	if p.takes('"') {
		return first
	}
	var content strings.Builder
	for content.WriteString(first); !p.takes('"'); content.WriteString(p.plain()) {
		p.require(p.takes('\\'), "the closing quote")
		content.WriteRune(p.escaped())
	}
	return content.String()
}

func (p *parser) escaped() rune {
	if p.takes('u') {
		high := p.unit()
		if !utf16.IsSurrogate(high) {
			return high
		}
		p.require(p.takes('\\') && p.takes('u'), "both halves of a surrogate pair")
		return utf16.DecodeRune(high, p.unit())
	}
	kind := strings.IndexByte(`"\/bfnrt`, p.current())
	p.require(kind >= 0, "an escape")
	p.at++
	return rune("\"\\/\b\f\n\r\t"[kind])
}

func (p *parser) unit() rune {
	unit, err := strconv.ParseUint(p.text[p.at:min(p.at+4, len(p.text))], 16, 16)
	p.require(err == nil, "four hexadecimal digits")
	p.at += 4
	return rune(unit)
}

func parse(source string) (value json, err error) {
	defer func() {
		if fault, is := recover().(syntaxError); is {
			err = fmt.Errorf("byte %d: expected %s", fault.offset, fault.expected)
		}
	}()
	p := parser{text: strings.TrimPrefix(source, "\uFEFF")}
	value = p.value(0)
	p.skipBlanks()
	p.require(p.at == len(p.text), "nothing more")
	return value, nil
}

type printer struct {
	output []byte
	sorts  bool
}

func (p *printer) write(part string) { p.output = append(p.output, part...) }

func (p *printer) newLine(depth int) {
	p.write("\n")
	for range depth {
		p.write("  ")
	}
}

func (p *printer) quote(content string) {
	p.write(`"`)
	start := 0
	for i := range len(content) {
		if isPlain(content[i]) {
			continue
		}
		p.write(content[start:i])
		if kind := strings.IndexByte("\"\\\b\f\n\r\t", content[i]); kind >= 0 {
			p.output = append(p.output, '\\', `"\bfnrt`[kind])
		} else {
			p.output = fmt.Appendf(p.output, `\u%04x`, content[i])
		}
		start = i + 1
	}
	p.write(content[start:])
	p.write(`"`)
}

func (p *printer) print(value json, depth int) {
	switch value := value.(type) {
	case literal:
		p.write(string(value))
	case text:
		p.quote(string(value))
	case sequence:
		p.write("[")
		for i, item := range value {
			if i > 0 {
				p.write(",")
			}
			p.newLine(depth + 1)
			p.print(item, depth+1)
		}
		if len(value) > 0 {
			p.newLine(depth)
		}
		p.write("]")
	case mapping:
		if p.sorts {
			slices.SortFunc(value, func(a, b member) int { return strings.Compare(a.name, b.name) })
		}
		p.write("{")
		for i, member := range value {
			if i > 0 {
				p.write(",")
			}
			p.newLine(depth + 1)
			p.quote(member.name)
			p.write(": ")
			p.print(member.value, depth+1)
		}
		if len(value) > 0 {
			p.newLine(depth)
		}
		p.write("}")
	}
}

func run(path string, sorts bool) error {
	source, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	value, err := parse(string(source))
	if err != nil {
		return err
	}
	p := printer{make([]byte, 0, len(source)), sorts}
	p.print(value, 0)
	_, err = os.Stdout.Write(append(p.output, '\n'))
	return err
}

func main() {
	if err := run(os.Args[len(os.Args)-1], slices.Contains(os.Args, "--sort")); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}
