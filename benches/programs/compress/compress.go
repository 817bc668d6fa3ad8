// Packs text by references to earlier matches, and unpacks it. Arguments: bytes, texts.
// A byte below 128 stands for itself. Any other gives a match's length, and the next two its distance.
package main

import (
	"fmt"
	"os"
	"strconv"
)

const shortest, longest, window = 4, 131, 65535

func generate(length int, seed uint32) (text []byte) {
	for len(text) < length {
		seed = seed*1664525 + 1013904223
		for word := (seed >> 23) * 2654435761; word > 0; word /= 26 {
			text = append(text, byte('a'+word%26))
		}
		text = append(text, ' ')
	}
	return text
}

func pack(text []byte) (packed []byte) {
	var latest [4096]int32
	for at := 0; at < len(text); {
		length, distance, limit := 0, 0, min(longest, len(text)-at)
		if limit >= shortest {
			hash := 0
			for _, unit := range text[at : at+shortest] {
				hash = (hash*33 + int(unit)) & 4095
			}
			earlier := int(latest[hash])
			latest[hash] = int32(at)
			distance = at - earlier
			if distance > 0 && distance <= window {
				for length < limit && text[earlier+length] == text[at+length] {
					length++
				}
			}
		}
		if length < shortest {
			packed = append(packed, text[at])
			at++
		} else {
			packed = append(packed, byte(128+length-shortest), byte(distance>>8), byte(distance))
			at += length
		}
	}
	return packed
}

func unpack(packed []byte) (text []byte) {
	for at := 0; at < len(packed); {
		code := packed[at]
		at++
		if code < 128 {
			text = append(text, code)
			continue
		}
		length, distance := int(code)-128+shortest, int(packed[at])*256+int(packed[at+1])
		at += 2
		for range length {
			text = append(text, text[len(text)-distance])
		}
	}
	return text
}

func main() {
	length, _ := strconv.Atoi(os.Args[1])
	texts, _ := strconv.Atoi(os.Args[2])
	size, checksum := 0, uint32(0)
	for round := range texts {
		packed := pack(generate(length, uint32(round)))
		size += len(packed)
		for _, unit := range unpack(packed) {
			checksum = checksum*31 + uint32(unit)
		}
	}
	fmt.Println(size, checksum)
}
