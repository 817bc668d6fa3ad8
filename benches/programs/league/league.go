// Sorts a table of players by six different orders, again and again. Arguments: players, seasons.
package main

import (
	"fmt"
	"os"
	"slices"
	"strconv"
)

type player struct{ id, goals, assists, fouls, minutes int32 }

func then(order int32, a, b *player) int {
	if order != 0 {
		return int(order)
	}
	return int(a.id - b.id)
}

func digest(sum uint32, players []*player) uint32 {
	for _, p := range players {
		sum = sum*31 + uint32(p.id)
	}
	return sum
}

func main() {
	count, _ := strconv.Atoi(os.Args[1])
	seasons, _ := strconv.Atoi(os.Args[2])
	var players []*player
	for id := range count {
		players = append(players, &player{id: int32(id)})
	}
	seed, sum := uint32(1), uint32(0)
	for range seasons {
		for _, p := range players {
			seed = seed*1664525 + 1013904223
			p.goals += int32(seed >> 27)
			p.assists += int32(seed >> 22 & 31)
			p.fouls += int32(seed >> 17 & 31)
			p.minutes += int32(seed >> 6 & 2047)
		}
		slices.SortFunc(players, func(a, b *player) int { return then(b.goals-a.goals, a, b) })
		sum = digest(sum, players)
		slices.SortFunc(players, func(a, b *player) int { return then(b.assists-a.assists, a, b) })
		sum = digest(sum, players)
		slices.SortFunc(players, func(a, b *player) int { return then(a.fouls-b.fouls, a, b) })
		sum = digest(sum, players)
		slices.SortFunc(players, func(a, b *player) int { return then(b.goals+b.assists-a.goals-a.assists, a, b) })
		sum = digest(sum, players)
		slices.SortFunc(players, func(a, b *player) int { return then(b.minutes-a.minutes, a, b) })
		sum = digest(sum, players)
		slices.SortFunc(players, func(a, b *player) int { return int(a.id - b.id) })
	}
	fmt.Println(sum)
}
