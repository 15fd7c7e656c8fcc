package regex

import "cmp"

// preference says which of several possible texts a part of a pattern takes.
type preference uint8

const (
	// indifferent parts match texts of one length only.
	indifferent preference = iota
	longest
	shortest
)

type operation uint8

const (
	oneCharacter operation = iota
	noCharacter
	sequence
	choice
	repetition
	capture
)

const unbounded = -1

// node is a part of a pattern.
type node struct {
	operation  operation
	class      class
	constraint constraint
	parts      []*node
	// least and most bound a repetition, and group numbers a capture.
	least, most, group int

	prefers preference
	// mixed says that parts with both preferences are inside, and captures that a group is.
	mixed, captures bool
}

// combine makes a node of parts. Unless it has a preference of its own, it takes the first of theirs.
func combine(o operation, own preference, parts ...*node) *node {
	n := &node{operation: o, prefers: own, captures: o == capture}
	for _, part := range parts {
		n.add(part)
	}
	return n
}

func (n *node) add(part *node) {
	n.parts = append(n.parts, part)
	n.mixed, n.captures = n.mixed || n.clashes(part), n.captures || part.captures
	n.prefers = cmp.Or(n.prefers, part.prefers)
}

func (n *node) clashes(part *node) bool {
	return part.mixed || n.prefers|part.prefers == longest|shortest
}

func repeat(part *node, least, most int, own preference) *node {
	if most == 0 {
		return combine(sequence, indifferent)
	}
	n := combine(repetition, own, part)
	n.least, n.most = least, most
	return n
}

// runs joins neighbours in a sequence that have no groups and agree in their preference. They take
// their text together, so that a*(?:ab)? takes all of "aab".
func (n *node) runs() (runs []*node) {
	run := combine(sequence, indifferent)
	for _, part := range n.parts {
		if !part.captures && !run.clashes(part) {
			run.add(part)
			continue
		}
		if len(run.parts) > 0 {
			runs, run = append(runs, run), combine(sequence, indifferent)
		}
		runs = append(runs, part)
	}
	if len(run.parts) > 0 {
		runs = append(runs, run)
	}
	return runs
}
