// Orders of department @N@.
package @PACKAGE@

import (
	"strconv"
@IMPORTS@
)

type Stage@N@ int

const (
	Draft@N@ Stage@N@ = iota
	Placed@N@
	Shipped@N@
	Returned@N@
)

type Range@N@ struct{ Low, High uint64 }

func (r Range@N@) Clamp(amount uint64) uint64 {
	return min(max(amount, r.Low), r.High)
}

type Order@N@ struct {
	Id, Amount uint64
	Label      string
	Stage      Stage@N@
}

func (o *Order@N@) Advance() {
	switch o.Stage {
	case Draft@N@:
		o.Stage = Placed@N@
	case Placed@N@:
		if o.Amount%5 == 0 {
			o.Stage = Returned@N@
		} else {
			o.Stage = Shipped@N@
		}
	default:
		o.Amount += @A@
	}
}

type Rule@N@ interface {
	Price(order *Order@N@) uint64
}

var surcharges@N@ = []uint64{0, @B@, @C@}

type Flat@N@ struct{ fee uint64 }

func (f *Flat@N@) Price(order *Order@N@) uint64 {
	return order.Amount + f.fee + surcharges@N@[order.Id%3]
}

type Banded@N@ struct{ band Range@N@ }

func (b *Banded@N@) Price(order *Order@N@) uint64 {
	price := b.band.Clamp(order.Amount)
	if order.Stage == Returned@N@ {
		price /= 2
	}
	return price * @B@
}

type Ledger@N@ struct {
	orders []*Order@N@
	totals map[string]uint64
}

func (l *Ledger@N@) Add(id, amount uint64) {
	order := &Order@N@{Id: id, Amount: amount, Label: "item-" + strconv.FormatUint(id%7, 10)}
	l.orders = append(l.orders, order)
	l.totals[order.Label] += amount
}

func (l *Ledger@N@) Settle(rule Rule@N@) uint64 {
	var sum uint64
	for _, order := range l.orders {
		order.Advance()
		sum = sum*31 + rule.Price(order) + l.totals[order.Label]
	}
	return sum
}

func (l *Ledger@N@) Count(isWanted func(*Order@N@) bool) uint64 {
	var count uint64
	for _, order := range l.orders {
		if isWanted(order) {
			count++
		}
	}
	return count
}

@FUNCTIONS@
func Report@N@(seed uint64) uint64 {
	ledger := &Ledger@N@{totals: map[string]uint64{}}
	items := make([]uint64, 8)
	for i := range items {
		seed = seed*@C@ + 1
		items[i] = seed >> 40
		ledger.Add(seed>>50, items[i]%1000)
	}
	sum := ledger.Settle(&Flat@N@{@A@})
	sum += ledger.Settle(&Banded@N@{Range@N@{100, 700}})
	least := seed % 500
	sum += ledger.Count(func(order *Order@N@) bool { return order.Amount > least })
@CALLS@
	return sum
}
