package types

import "slices"

// Scratch is memory for the strings and lists of one row, which the next row uses again.
// A nil Scratch allocates each of them, for values that are to last.
type Scratch struct {
	text   arena[byte]
	values arena[Value]
	// lent is false if the row has asked for nothing, as most on numbers do.
	lent bool
}

// The most that a Scratch keeps between rows. What is larger is worth an allocation of its own.
const keptBytes, keptValues = 16 << 10, 512

// Reset ends the life of all the values that were made so far.
func (s *Scratch) Reset() {
	if s.lent {
		s.reset()
	}
}

func (s *Scratch) reset() {
	s.lent = false
	s.text.reset(keptBytes)
	s.values.reset(keptValues)
}

// Text returns an empty buffer to append to, and then to give to String.
func (s *Scratch) Text() []byte {
	if s == nil {
		return nil
	}
	s.lent = true
	return s.text.take()
}

// String returns the string in a buffer, without copying it.
func (s *Scratch) String(text []byte) Value {
	if s != nil {
		s.lent = true
		s.text.keep(text)
	}
	return NewString(alias(text))
}

// Values returns an empty slice to append to, and then to give to List.
func (s *Scratch) Values() []Value {
	if s == nil {
		return nil
	}
	s.lent = true
	return s.values.take()
}

// List returns the list of those values, without copying them.
func (s *Scratch) List(values []Value) Value {
	if s != nil {
		s.lent = true
		s.values.keep(values)
	}
	return NewList(values)
}

// NewList returns a list of n values, all of which the caller must set.
func (s *Scratch) NewList(n int) Value {
	if s == nil || n > cap(s.values.free) {
		return s.List(slices.Grow(s.Values(), n)[:n])
	}
	list := s.values.free[:n]
	s.lent = true
	s.values.keep(list)
	return NewList(list)
}

// arena lends what is free of it to one borrower at a time. Any other gets nil, and so allocates.
type arena[T any] struct {
	whole, free []T
	// used counts what was kept since the last reset, wherever it lies.
	used int
}

func (a *arena[T]) take() (free []T) {
	free, a.free = a.free, nil
	return free
}

func (a *arena[T]) keep(filled []T) { a.free, a.used = filled[len(filled):], a.used+len(filled) }

func (a *arena[T]) reset(limit int) {
	if a.used > cap(a.whole) && cap(a.whole) < limit {
		a.whole = make([]T, 0, min(2*a.used, limit))
	}
	a.free, a.used = a.whole, 0
}
