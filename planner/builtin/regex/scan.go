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
	// underway says that the walk has neither reached its goal nor died out.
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
	st.underway = len(vertices) > 0 && st.arrives == [sides]bool{}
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

// scan reads from one offset to another, and reports each at which it reaches its goal, until told to stop.
func (s *scanner) scan(text string, at, limit int, report func(at int) (more bool)) {
	r, _ := read(text, at, !s.backwards)
	st := s.first[s.sideOf(r)].Load()
	if st == nil {
		st = s.stateOf([]int32{s.start}, s.sideOf(r))
		s.first[st.passed].Store(st)
	}
	for len(st.vertices) > 0 {
		st, at = s.hurry(st, text, at, limit)
		r, beyond := read(text, at, s.backwards)
		if st.arrives != [sides]bool{} && st.arrives[s.sideOf(r)] && !report(at) || at == limit {
			return
		}
		var next *state
		if r < utf8.RuneSelf {
			next = st.ascii[r].Load()
		}
		if next == nil {
			next = s.step(st, r)
		}
		st, at = next, beyond
	}
}

// hurry passes over the ASCII characters whose next state is known, while there is nothing to report.
func (s *scanner) hurry(st *state, text string, at, limit int) (*state, int) {
	behind, stride := 0, 1
	if s.backwards {
		behind, stride = 1, -1
	}
	for ; st.underway && at != limit && text[at-behind] < utf8.RuneSelf; at += stride {
		next := st.ascii[text[at-behind]].Load()
		if next == nil {
			break
		}
		st = next
	}
	return st, at
}

// pick returns the preferred end of a match among those allowed, which nil makes all, or -1 if there is none.
func (s *scanner) pick(text string, from, limit int, prefers preference, allowed *positions) int {
	end := -1
	s.scan(text, from, limit, func(at int) bool {
		if allowed == nil || allowed.has(at) {
			end = at
		}
		return end < 0 || prefers == longest
	})
	return end
}

// all returns each offset, from one back to another, at which a match starts.
func (s *scanner) all(text string, from, limit int) *positions {
	found := newPositions(limit, from)
	s.scan(text, from, limit, func(at int) bool {
		found.add(at)
		return true
	})
	return found
}

// positions is a set of numbers within a range.
type positions struct {
	low   int
	words []uint64
}

func newPositions(low, high int) *positions {
	return &positions{low, make([]uint64, (high-low)/64+1)}
}

func (p *positions) place(n int) (word int, bit uint64) {
	return (n - p.low) / 64, 1 << ((n - p.low) % 64)
}

func (p *positions) add(n int) {
	word, bit := p.place(n)
	p.words[word] |= bit
}

func (p *positions) remove(n int) {
	word, bit := p.place(n)
	p.words[word] &^= bit
}

func (p *positions) has(n int) bool {
	word, bit := p.place(n)
	return p.words[word]&bit != 0
}

// next returns the least member that is at least n, or -1.
func (p *positions) next(n int) int {
	for word, bit := p.place(n); word < len(p.words); word, bit = word+1, 1 {
		if rest := p.words[word] &^ (bit - 1); rest != 0 {
			return p.low + 64*word + bits.TrailingZeros64(rest)
		}
	}
	return -1
}
