package index

import (
	"bytes"
	"encoding/binary"
	"iter"
	"math/bits"
	"sort"
)

// Sorted is the keys of some rows that never change, in order. It is safe for concurrent use.
//
// An entry is a key and its row. A key is held in three pieces: the prefix that all share, the
// next eight bytes as a number, which is its head, and the rest, which is its tail.
type Sorted struct {
	// filter is nil in a large index of rows that are in order.
	filter Filter
	prefix []byte
	heads  []uint64
	// directory[i] is the first entry whose head has a slot of i or more.
	directory []uint32
	lowest    uint64
	shift     uint8
	// tails lie end to end. If they are all of one width, starts is nil.
	tails  []byte
	width  int
	starts []uint32
	// rows is nil if the rows are in the order of their keys.
	rows []uint32
	dead deadRuns
}

const headBytes = 8

// split returns the head and the tail of what follows the prefix in a key.
func split(rest []byte) (head uint64, tail []byte) {
	if len(rest) >= headBytes {
		return binary.BigEndian.Uint64(rest), rest[headBytes:]
	}
	for i, b := range rest {
		head |= uint64(b) << (56 - 8*i)
	}
	return head, nil
}

func (x *Sorted) slot(head uint64) uint64 { return (head - x.lowest) >> x.shift }

func (x *Sorted) tail(entry int) []byte {
	if x.starts != nil {
		return x.tails[x.starts[entry]:x.starts[entry+1]]
	}
	return x.tails[entry*x.width:][:x.width]
}

// Len returns the number of rows.
func (x *Sorted) Len() int { return len(x.heads) }

// Bytes returns the memory that the index takes.
func (x *Sorted) Bytes() int64 {
	return int64(8*(len(x.filter)+len(x.heads)) + 4*(len(x.directory)+len(x.starts)+len(x.rows)) + len(x.prefix) + cap(x.tails))
}

// Row returns the row of an entry.
func (x *Sorted) Row(entry int) int {
	if x.rows == nil {
		return entry
	}
	return int(x.rows[entry])
}

// AppendKey appends the key of an entry. Zeros may follow it, which change its order among no other keys.
func (x *Sorted) AppendKey(dst []byte, entry int) []byte {
	return append(binary.BigEndian.AppendUint64(append(dst, x.prefix...), x.heads[entry]), x.tail(entry)...)
}

// Candidates yields the key of each entry, in order. An entry does not say where a short key ends,
// so it also yields that key with more and fewer zeros at its end, which are no keys at all.
func (x *Sorted) Candidates() iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		var key []byte
		for entry := range x.heads {
			key = x.AppendKey(key[:0], entry)
			shortest := len(key)
			if len(x.tail(entry)) == 0 {
				shortest -= bits.TrailingZeros64(x.heads[entry]) / 8
			}
			for n := shortest; n <= len(key); n++ {
				if !yield(key[:n]) {
					return
				}
			}
		}
	}
}

// seek returns the first entry that is not below a key, or with past, that is above it.
func (x *Sorted) seek(key []byte, past bool) int {
	rest, shared := bytes.CutPrefix(key, x.prefix)
	head, tail := split(rest)
	switch {
	case !shared && string(key) < string(x.prefix), shared && head < x.lowest:
		return 0
	case !shared, x.slot(head) >= uint64(len(x.directory)-1):
		return len(x.heads)
	}
	slot := x.slot(head)
	low, high := int(x.directory[slot]), int(x.directory[slot+1])
	for low < high {
		middle := int(uint(low+high) >> 1)
		before := x.heads[middle] < head
		if x.heads[middle] == head {
			order := bytes.Compare(x.tail(middle), tail)
			before = order < 0 || order == 0 && past
		}
		if before {
			low = middle + 1
		} else {
			high = middle
		}
	}
	return low
}

// MayHold reports whether a key with that Hash may be in the index.
func (x *Sorted) MayHold(hash uint64) bool { return x.filter == nil || x.filter.MayHold(hash) }

// Verdict is what a walk learns of a row.
type Verdict uint8

// The verdicts.
const (
	// Next goes on to the next row.
	Next Verdict = iota
	// Dead goes on too, and says that the row is gone at the walk's time, and at every later one.
	Dead
	// Stop ends the walk.
	Stop
)

// Walk visits the entries of an interval in order. It may leave out those that an earlier walk,
// at this time or before, found Dead.
func (x *Sorted) Walk(iv Interval, descending bool, time int64, visit func(entry int) Verdict) {
	end, single := iv.High, iv.High == nil
	if single {
		end = iv.Low
	}
	from, to := x.seek(iv.Low, false), x.seek(end, single)
	var known []deadRun
	if to-from >= minDeadRun {
		known = x.dead.load()
	}
	at, step := from, 1
	if descending {
		at, step = to-1, -1
	}
	// The entries from first up to at are dead, and it took that many steps to pass them.
	first, steps := at, 0
	note := func() {
		if steps >= minDeadRun {
			x.dead.add(deadRun{min(first, at-step), max(first, at-step) + 1, time})
		}
	}
	for from <= at && at < to {
		i := sort.Search(len(known), func(i int) bool { return known[i].to > at })
		if i < len(known) && known[i].from <= at && known[i].since <= time {
			if at, steps = known[i].to, steps+1; descending {
				at = known[i].from - 1
			}
			continue
		}
		verdict := visit(at)
		if verdict == Dead {
			at, steps = at+step, steps+1
			continue
		}
		if note(); verdict == Stop {
			return
		}
		at += step
		first, steps = at, 0
	}
	note()
}

// ForgetDead undoes what walks have learnt, for rows that have come back.
func (x *Sorted) ForgetDead() { x.dead.runs.Store(nil) }
