package index

import "github.com/tidwall/btree"

// Versioned is the keys of rows that are added and removed over time, and can be read as it
// was at any Moment. The zero value is empty. Walks may run at once, if nothing else does.
//
// Each key has a list of its live rows, and one of its dead rows, the last to die first. So a
// walk passes over only what has happened since its moment.
type Versioned struct {
	keys map[string]*history
	// ordered is nil until Order is called, since most tables are only searched for whole keys.
	ordered *btree.Map[string, *history]
	rows    []version
	deaths  int32
}

// Moment counts the rows that had been added and removed by some time.
type Moment struct{ Rows, Deaths int32 }

// none ends a list of rows.
const none = -1

// history has the first row of each of a key's lists.
type history struct {
	key        string
	live, dead int32
}

type version struct {
	key            *history
	previous, next int32
	// death is how many rows died before this one, once it has.
	death int32
}

// Now returns the present moment.
func (x *Versioned) Now() Moment { return Moment{int32(len(x.rows)), x.deaths} }

// Add adds the next row. Rows are numbered from 0.
func (x *Versioned) Add(key []byte) {
	h, row := x.keys[string(key)], int32(len(x.rows))
	if h == nil {
		if x.keys == nil {
			x.keys = map[string]*history{}
		}
		h = &history{string(key), none, none}
		if x.keys[h.key] = h; x.ordered != nil {
			x.ordered.Set(h.key, h)
		}
	}
	if x.rows = append(x.rows, version{key: h, previous: none, next: h.live}); h.live != none {
		x.rows[h.live].previous = row
	}
	h.live = row
}

// Remove removes a live row.
func (x *Versioned) Remove(row int32) {
	v := &x.rows[row]
	if v.previous == none {
		v.key.live = v.next
	} else {
		x.rows[v.previous].next = v.next
	}
	if v.next != none {
		x.rows[v.next].previous = v.previous
	}
	v.next, v.death, v.key.dead = v.key.dead, x.deaths, row
	x.deaths++
}

// Ordered reports whether Order has been called.
func (x *Versioned) Ordered() bool { return x.ordered != nil }

// Order readies the index for walks of more than one key.
func (x *Versioned) Order() {
	if x.ordered == nil {
		x.ordered = new(btree.Map[string, *history])
		for key, h := range x.keys {
			x.ordered.Set(key, h)
		}
	}
}

// Walk visits the rows of an interval that were live at a moment, in the order of their keys,
// until visit returns false.
func (x *Versioned) Walk(iv Interval, descending bool, at Moment, visit func(key string, row int32) bool) {
	switch {
	case iv.High == nil:
		if h := x.keys[string(iv.Low)]; h != nil {
			x.visit(h, at, visit)
		}
	case descending:
		x.ordered.Descend(string(iv.High), func(key string, h *history) bool {
			return key == string(iv.High) || key >= string(iv.Low) && x.visit(h, at, visit)
		})
	default:
		x.ordered.Ascend(string(iv.Low), func(key string, h *history) bool { return key < string(iv.High) && x.visit(h, at, visit) })
	}
}

func (x *Versioned) visit(h *history, at Moment, visit func(key string, row int32) bool) bool {
	for row := h.live; row != none; row = x.rows[row].next {
		if row < at.Rows && !visit(h.key, row) {
			return false
		}
	}
	for row := h.dead; row != none && x.rows[row].death >= at.Deaths; row = x.rows[row].next {
		if row < at.Rows && !visit(h.key, row) {
			return false
		}
	}
	return true
}
