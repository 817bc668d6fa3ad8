// Simulates plants, animals and fires on a wrapping grid, and counts each kind's births. Arguments: side, days.
package main

import (
	"fmt"
	"os"
	"slices"
	"strconv"
)

type kind int

const (
	grassKind kind = iota
	bushKind
	rabbitKind
	deerKind
	foxKind
	wolfKind
	crowKind
	carcassKind
	fireKind
	kinds
)

type body struct {
	cell, energy int32
	isGone       bool
}

func (b *body) state() *body { return b }

type thing interface {
	state() *body
	species() kind
	act(w *world)
}

type plant interface{ ripeness() int32 }
type prey interface{ isPrey() }
type fuel interface{ burnTime() int32 }

type animal interface {
	thing
	eats(other thing) bool
}

func is[T any](t thing) bool {
	_, matches := t.(T)
	return matches
}

func (b *body) grow(w *world, species kind, ripeness int32) {
	if b.energy++; b.energy%ripeness != 0 {
		return
	}
	if cell := w.beside(b.cell); w.cells[cell] == nil {
		w.place(create(species), cell, 1)
	}
}

func (b *body) roam(w *world, self animal, maturity int32) {
	if b.energy--; b.energy <= 0 {
		w.place(&carcass{}, b.cell, 12)
		return
	}
	home, cell := b.cell, w.beside(b.cell)
	if other := w.cells[cell]; other != nil {
		switch eats, isPlant := self.eats(other), is[plant](other); {
		case eats && isPlant:
			b.energy += 4
		case eats:
			b.energy += 20
		case !isPlant:
			return
		}
	}
	w.clear(cell)
	w.cells[cell], w.cells[home], b.cell = w.cells[home], nil, cell
	if b.energy >= maturity {
		b.energy /= 2
		w.place(create(self.species()), home, b.energy)
	}
}

type grass struct{ body }

func (*grass) species() kind   { return grassKind }
func (*grass) ripeness() int32 { return 3 }
func (*grass) burnTime() int32 { return 1 }
func (g *grass) act(w *world)  { g.grow(w, grassKind, g.ripeness()) }

type bush struct{ body }

func (*bush) species() kind   { return bushKind }
func (*bush) ripeness() int32 { return 5 }
func (*bush) burnTime() int32 { return 4 }
func (b *bush) act(w *world)  { b.grow(w, bushKind, b.ripeness()) }

type rabbit struct{ body }

func (*rabbit) species() kind         { return rabbitKind }
func (*rabbit) isPrey()               {}
func (*rabbit) eats(other thing) bool { return is[*grass](other) }
func (r *rabbit) act(w *world)        { r.roam(w, r, 16) }

type deer struct{ body }

func (*deer) species() kind         { return deerKind }
func (*deer) isPrey()               {}
func (*deer) eats(other thing) bool { return is[plant](other) }
func (d *deer) act(w *world)        { d.roam(w, d, 40) }

type fox struct{ body }

func (*fox) species() kind         { return foxKind }
func (*fox) eats(other thing) bool { return is[*rabbit](other) }
func (f *fox) act(w *world)        { f.roam(w, f, 40) }

type wolf struct{ body }

func (*wolf) species() kind         { return wolfKind }
func (*wolf) eats(other thing) bool { return is[prey](other) }
func (f *wolf) act(w *world)        { f.roam(w, f, 60) }

type crow struct{ body }

func (*crow) species() kind         { return crowKind }
func (*crow) eats(other thing) bool { return is[*carcass](other) || is[*bush](other) }
func (c *crow) act(w *world)        { c.roam(w, c, 40) }

type carcass struct{ body }

func (*carcass) species() kind   { return carcassKind }
func (*carcass) burnTime() int32 { return 2 }

func (c *carcass) act(w *world) {
	if c.energy--; c.energy <= 0 {
		w.place(&bush{}, c.cell, 1)
	}
}

type fire struct{ body }

func (*fire) species() kind { return fireKind }

func (f *fire) act(w *world) {
	cell := w.beside(f.cell)
	if other, burns := w.cells[cell].(fuel); burns {
		w.place(&fire{}, cell, other.burnTime())
	}
	if f.energy--; f.energy <= 0 {
		w.clear(f.cell)
	}
}

func create(species kind) thing {
	switch species {
	case grassKind:
		return &grass{}
	case bushKind:
		return &bush{}
	case rabbitKind:
		return &rabbit{}
	case deerKind:
		return &deer{}
	case foxKind:
		return &fox{}
	case wolfKind:
		return &wolf{}
	case crowKind:
		return &crow{}
	case carcassKind:
		return &carcass{}
	}
	return &fire{}
}

type world struct {
	cells, things []thing
	steps         [4]int32
	births        [kinds]int
	seed          uint32
}

func (w *world) roll(sides int) int32 {
	w.seed = w.seed*1664525 + 1013904223
	return int32(int(w.seed) * sides >> 32)
}

func (w *world) beside(cell int32) int32 { return (cell + w.steps[w.roll(4)]) % int32(len(w.cells)) }

func (w *world) clear(cell int32) {
	if t := w.cells[cell]; t != nil {
		t.state().isGone = true
		w.cells[cell] = nil
	}
}

func (w *world) place(t thing, cell, energy int32) {
	w.clear(cell)
	w.cells[cell] = t
	*t.state() = body{cell: cell, energy: energy}
	w.things = append(w.things, t)
	w.births[t.species()]++
}

func (w *world) passDay() {
	for range len(w.cells)/256 + 1 {
		w.place(create(kind(w.roll(int(kinds)))), w.roll(len(w.cells)), 10)
	}
	for _, t := range w.things {
		if !t.state().isGone {
			t.act(w)
		}
	}
	w.things = slices.DeleteFunc(w.things, func(t thing) bool { return t.state().isGone })
}

func main() {
	size, _ := strconv.Atoi(os.Args[1])
	days, _ := strconv.Atoi(os.Args[2])
	side, cells := int32(size), int32(size*size)
	w := world{cells: make([]thing, cells), steps: [4]int32{1, side, cells - 1, cells - side}, seed: 1}
	for range days {
		w.passDay()
	}
	for _, births := range w.births {
		fmt.Println(births)
	}
}
