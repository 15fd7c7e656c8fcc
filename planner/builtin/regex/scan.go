package regex

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"sync"
	"sync/atomic"
	"unicode/utf8"
	"unsafe"
)

// scanner walks a graph from one vertex to another, along all paths at once. It remembers each set
// of vertices that it has been at as a state, with the state that each character leads to, so that
// most characters cost one look-up.
type scanner struct {
	graph *graph
	// The walk goes no further than the goal, nor than the fence.
	start, goal, fence int32
	// backwards reads the text, and follows the arcs, in reverse. restarts begins anew at each position.
	backwards, restarts bool

	first [sides]atomic.Pointer[state]

	mu         sync.Mutex
	states     map[string]*state
	generation int64
}

func (g *graph) forward(from, to int32) *scanner {
	return &scanner{graph: g, start: from, goal: to, fence: to}
}

func (g *graph) backward(fence, from, to int32) *scanner {
	return &scanner{graph: g, start: to, goal: from, fence: fence, backwards: true}
}

type state struct {
	// vertices are those that the last character led to, and passed is the kind of that character.
	vertices []int32
	passed   side
	// arrives says, for each kind of next character, whether the goal is reached before it.
	arrives [sides]bool
	// underway says that the walk has not died out, and does not reach its goal before any character.
	underway bool
	ascii    [utf8.RuneSelf]atomic.Pointer[state]
	others   sync.Map
}

// transitionBytes is a guess at the size of an entry in state.others.
const transitionBytes = 128

// spread follows the arcs that take no character. It returns whether they reach the goal, and the arcs that take one.
func (s *scanner) spread(st *state, ahead side) (arrives bool, onward []arc) {
	before, after := st.passed, ahead
	if s.backwards {
		before, after = after, before
	}
	seen, todo := newPositions(0, len(s.graph.vertices)), slices.Clone(st.vertices)
	for len(todo) > 0 {
		v := todo[len(todo)-1]
		if todo = todo[:len(todo)-1]; v == s.goal || v == s.fence || seen.has(int(v)) {
			arrives = arrives || v == s.goal
			continue
		}
		seen.add(int(v))
		arcs := s.graph.vertices[v].out
		if s.backwards {
			arcs = s.graph.vertices[v].in
		}
		for _, a := range arcs {
			if a.class != nil {
				onward = append(onward, a)
			} else if a.constraint == nil || a.constraint(before, after) {
				todo = append(todo, a.to)
			}
		}
	}
	return arrives, onward
}

// startsAtEdge reports whether the walk can begin nowhere but at the edge of a text.
func (s *scanner) startsAtEdge() bool {
	for passed := edge + 1; passed < sides; passed++ {
		for ahead := range sides {
			if arrives, onward := s.spread(&state{vertices: []int32{s.start}, passed: passed}, ahead); arrives || len(onward) > 0 {
				return false
			}
		}
	}
	return true
}

// stateOf returns the one state for those vertices.
func (s *scanner) stateOf(vertices []int32, passed side) *state {
	slices.Sort(vertices)
	vertices = slices.Compact(vertices)
	key := []byte{byte(passed)}
	for _, v := range vertices {
		key = binary.AppendUvarint(key, uint64(v))
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if now := generation(); s.states == nil || s.generation != now {
		s.states, s.generation = map[string]*state{}, now
		for i := range s.first {
			s.first[i].Store(nil)
		}
	}
	if st := s.states[string(key)]; st != nil {
		return st
	}
	st := &state{vertices: vertices, passed: passed}
	for ahead := range sides {
		if st.arrives[ahead] = st.arrives[edge]; ahead == edge || s.graph.constrained {
			st.arrives[ahead], _ = s.spread(st, ahead)
		}
	}
	st.underway = len(vertices) > 0 && !slices.Contains(st.arrives[edge+1:], true)
	s.states[string(key)] = st
	charge(int(unsafe.Sizeof(*st)) + len(key) + 4*cap(vertices))
	return st
}

// sideOf spares a pattern without constraints the cost of telling characters apart.
func (s *scanner) sideOf(r rune) side {
	if r < 0 || !s.graph.constrained {
		return edge
	}
	if r >= utf8.RuneSelf && s.graph.ascii {
		return otherCharacter
	}
	return sideOf(r)
}

// step returns the state after a character, for which st.ascii has none.
func (s *scanner) step(st *state, r rune) *state {
	if known, ok := st.others.Load(r); ok {
		return known.(*state)
	}
	var vertices []int32
	if s.restarts {
		vertices = append(vertices, s.start)
	}
	_, onward := s.spread(st, s.sideOf(r))
	for _, a := range onward {
		if a.class(r) {
			vertices = append(vertices, a.to)
		}
	}
	next := s.stateOf(vertices, s.sideOf(r))
	if r < utf8.RuneSelf {
		st.ascii[r].Store(next)
	} else {
		st.others.Store(r, next)
		charge(transitionBytes)
	}
	return next
}

// read returns the character after an offset, or before it, and the offset beyond. It is -1 at the edge.
func read(text string, at int, backwards bool) (r rune, beyond int) {
	switch {
	case backwards && at > 0:
		r, size := utf8.DecodeLastRuneInString(text[:at])
		return r, at - size
	case !backwards && at < len(text):
		r, size := utf8.DecodeRuneInString(text[at:])
		return r, at + size
	}
	return -1, at
}

// arrivals is told where a walk reaches its goal.
type arrivals struct {
	// all, unless it is nil, gets each offset. Otherwise last is the last that is allowed, which nil makes any.
	all, allowed *positions
	last         int
	// firstOnly ends the walk at the first allowed offset.
	firstOnly bool
}

func (a *arrivals) report(at int) (more bool) {
	if a.all != nil {
		a.all.add(at)
	} else if a.allowed == nil || a.allowed.has(at) {
		a.last = at
		return !a.firstOnly
	}
	return true
}

// scan reads from one offset to another, and reports each at which it reaches its goal, until told to stop.
func (s *scanner) scan(text string, at, limit int, found *arrivals) {
	r, _ := read(text, at, !s.backwards)
	st := s.first[s.sideOf(r)].Load()
	if st == nil {
		st = s.stateOf([]int32{s.start}, s.sideOf(r))
		s.first[st.passed].Store(st)
	}
	behind, stride := 0, 1
	if s.backwards {
		behind, stride = 1, -1
	}
	for {
		// Most characters are ASCII ones whose next state is known.
		for ; at != limit && text[at-behind] < utf8.RuneSelf; at += stride {
			c := text[at-behind]
			next := st.ascii[c].Load()
			if next == nil {
				break
			}
			if !st.underway && st.arrives[asciiSides[c]] && !found.report(at) {
				return
			}
			if next == st && st.underway {
				at = st.stay(text, at+stride, limit, behind, stride) - stride
			}
			st = next
		}
		if len(st.vertices) == 0 {
			return
		}
		r, beyond := read(text, at, s.backwards)
		if st.arrives[s.sideOf(r)] && !found.report(at) || at == limit {
			return
		}
		st, at = s.step(st, r), beyond
	}
}

// stay passes over the characters that lead from a state to itself. No look-up here waits for the one before.
func (st *state) stay(text string, at, limit, behind, stride int) int {
	for at != limit && text[at-behind] < utf8.RuneSelf && st.ascii[text[at-behind]].Load() == st {
		at += stride
	}
	return at
}

var asciiSides = func() (sides [utf8.RuneSelf]side) {
	for c := range sides {
		sides[c] = sideOf(rune(c))
	}
	return sides
}()

// pick returns the preferred end of a match among those allowed, which nil makes all, or -1 if there is none.
func (s *scanner) pick(text string, from, limit int, prefers preference, allowed *positions) int {
	found := arrivals{allowed: allowed, last: -1, firstOnly: prefers != longest}
	s.scan(text, from, limit, &found)
	return found.last
}

// all sets found to each offset, from one back to another, at which a match starts.
func (s *scanner) all(text string, from, limit int, found *positions) *positions {
	found.reset(limit, from)
	s.scan(text, from, limit, &arrivals{all: found})
	return found
}

// positions is a set of numbers within a range.
type positions struct {
	low, size int
	// The bits are in few if they fit, so that a set on the stack allocates nothing for a short text.
	few  [4]uint64
	many []uint64
}

func newPositions(low, high int) *positions {
	p := new(positions)
	p.reset(low, high)
	return p
}

func (p *positions) reset(low, high int) {
	if *p = (positions{low: low, size: (high-low)/64 + 1}); p.size > len(p.few) {
		p.many = make([]uint64, p.size)
	}
}

func (p *positions) word(i uint) *uint64 {
	if p.many != nil {
		return &p.many[i]
	}
	return &p.few[i]
}

func (p *positions) place(n int) (word uint, bit uint64) {
	return uint(n-p.low) / 64, 1 << (uint(n-p.low) % 64)
}

func (p *positions) add(n int) {
	word, bit := p.place(n)
	*p.word(word) |= bit
}

func (p *positions) remove(n int) {
	word, bit := p.place(n)
	*p.word(word) &^= bit
}

func (p *positions) has(n int) bool {
	word, bit := p.place(n)
	return *p.word(word)&bit != 0
}

// next returns the least member that is at least n, or -1.
func (p *positions) next(n int) int {
	for word, bit := p.place(n); int(word) < p.size; word, bit = word+1, 1 {
		if rest := *p.word(word) &^ (bit - 1); rest != 0 {
			return p.low + 64*int(word) + bits.TrailingZeros64(rest)
		}
	}
	return -1
}
