// Deals seven-card poker hands and counts each kind, with static tables and small scratch arrays. Argument: hands.
package main

import (
	"fmt"
	"os"
	"strconv"
)

var straights = [...]int32{0x1f00, 0xf80, 0x7c0, 0x3e0, 0x1f0, 0xf8, 0x7c, 0x3e, 0x1f, 0x100f}

// By the sizes of the two largest groups of one rank.
var kinds = [...]int32{0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 2, 0, 0, 3, 6, 6, 0, 7, 7, 7}

func hasStraight(ranks int32) bool {
	for _, straight := range &straights {
		if ranks&straight == straight {
			return true
		}
	}
	return false
}

func kindOf(hand []int32) int32 {
	var ofRank [13]int32
	var ofSuit, ranksOfSuit [4]int32
	for _, card := range hand {
		ofRank[card>>2]++
		ofSuit[card&3]++
		ranksOfSuit[card&3] |= 1 << (card >> 2)
	}
	var most, next, ranks int32
	for _, count := range &ofRank {
		next = max(next, min(most, count))
		most = max(most, count)
	}
	kind := kinds[most*4+next]
	for suit := range 4 {
		ranks |= ranksOfSuit[suit]
		if ofSuit[suit] >= 5 {
			if hasStraight(ranksOfSuit[suit]) {
				return 8
			}
			kind = max(kind, 5)
		}
	}
	if kind < 4 && hasStraight(ranks) {
		return 4
	}
	return kind
}

func main() {
	hands, _ := strconv.Atoi(os.Args[1])
	var deck [52]int32
	var counts [9]int32
	for card := range deck {
		deck[card] = int32(card)
	}
	seed := uint32(1)
	for range hands {
		var hand [7]int32
		for i := range hand {
			seed = seed*1664525 + 1013904223
			at := i + int(seed>>16)*(52-i)>>16
			deck[i], deck[at] = deck[at], deck[i]
			hand[i] = deck[i]
		}
		counts[kindOf(hand[:])]++
	}
	for _, count := range counts {
		fmt.Println(count)
	}
}
