// Fills a balanced tree with accounts, then opens, closes and credits them at random. Arguments: accounts, changes.
package main

import (
	"fmt"
	"os"
	"strconv"
)

type account struct{ balance int }

type node struct {
	key, height int32
	account     *account
	left, right *node
}

func heightOf(n *node) int32 {
	if n == nil {
		return 0
	}
	return n.height
}

func (n *node) measure()    { n.height = 1 + max(heightOf(n.left), heightOf(n.right)) }
func (n *node) lean() int32 { return heightOf(n.left) - heightOf(n.right) }

func (n *node) rotateRight() *node {
	top := n.left
	n.left, top.right = top.right, n
	n.measure()
	top.measure()
	return top
}

func (n *node) rotateLeft() *node {
	top := n.right
	n.right, top.left = top.left, n
	n.measure()
	top.measure()
	return top
}

func (n *node) rebalance() *node {
	switch lean := n.lean(); {
	case lean > 1:
		if n.left.lean() < 0 {
			n.left = n.left.rotateLeft()
		}
		return n.rotateRight()
	case lean < -1:
		if n.right.lean() > 0 {
			n.right = n.right.rotateRight()
		}
		return n.rotateLeft()
	}
	n.measure()
	return n
}

func (n *node) insert(key int32, a *account) *node {
	switch {
	case n == nil:
		return &node{key: key, height: 1, account: a}
	case key < n.key:
		n.left = n.left.insert(key, a)
	case key > n.key:
		n.right = n.right.insert(key, a)
	default:
		n.account = a
	}
	return n.rebalance()
}

func (n *node) remove(key int32) *node {
	switch {
	case n == nil:
		return nil
	case key < n.key:
		n.left = n.left.remove(key)
	case key > n.key:
		n.right = n.right.remove(key)
	case n.right == nil:
		return n.left
	default:
		heir := n.right
		for heir.left != nil {
			heir = heir.left
		}
		n.key, n.account = heir.key, heir.account
		n.right = n.right.remove(heir.key)
	}
	return n.rebalance()
}

func (n *node) find(key int32) *account {
	for n != nil {
		switch {
		case key == n.key:
			return n.account
		case key < n.key:
			n = n.left
		default:
			n = n.right
		}
	}
	return nil
}

func (n *node) total() int {
	if n == nil {
		return 0
	}
	return n.left.total() + n.account.balance + n.right.total()
}

func main() {
	accounts, _ := strconv.Atoi(os.Args[1])
	changes, _ := strconv.Atoi(os.Args[2])
	var root *node
	for i := range accounts {
		root = root.insert(int32(2*i), &account{i})
	}
	seed := uint32(1)
	for i := range changes {
		seed = seed*1664525 + 1013904223
		key := int32(seed>>4) % int32(2*accounts)
		if i%3 == 0 {
			root = root.insert(key, &account{i})
		} else if i%3 == 1 {
			root = root.remove(key)
		} else if found := root.find(key); found != nil {
			found.balance += i
		}
	}
	fmt.Println(heightOf(root), root.total())
}
