// Package regex matches PostgreSQL's advanced regular expressions, with PostgreSQL's choice among
// the possible matches. Go's regexp makes another choice, and its word boundaries know only ASCII.
//
// The match is the leftmost one, and there the longest, or the shortest if the pattern prefers that.
// A pattern prefers what its first quantifier does; one with alternatives prefers the longest. The
// match is then split among the parts of the pattern from left to right. Each takes the longest or
// shortest text, as it prefers, that lets the parts after it match the rest.
//
// Nothing backtracks. Back references, lookaround and collating elements are refused.
package regex

import (
	"strings"
	"sync"
	"sync/atomic"

	"acidgate/sql/sqlerr"
)

// Options are PostgreSQL's flag letters, but for g.
type Options struct {
	// Fold ignores case.
	Fold bool
	// ASCII gives no other characters a case or a class, as the C collation does.
	ASCII             bool
	literal, expanded bool
	// lineStop keeps . and [^x] from a newline; lineAnchor makes ^ and $ match at one.
	lineStop, lineAnchor bool
}

// Set applies one flag letter.
func (o *Options) Set(flag rune) error {
	switch flag {
	case 'i', 'c':
		o.Fold = flag == 'i'
	case 'x', 't':
		o.expanded = flag == 'x'
	case 'q':
		o.literal = true
	case 'n', 'm', 'p', 'w', 's':
		o.lineStop, o.lineAnchor = flag != 'w' && flag != 's', flag != 'p' && flag != 's'
	case 'b', 'e':
		return sqlerr.Unsupported("regular expression option %q", string(flag))
	default:
		return sqlerr.New(sqlerr.InvalidParameterValue, "invalid regular expression option: %q", string(flag))
	}
	return nil
}

func invalid(why string) error {
	return sqlerr.New(sqlerr.InvalidRegularExpression, "invalid regular expression: %s", why)
}

// Regexp is a compiled pattern. Many goroutines may use it at once.
type Regexp struct {
	// Groups is the number of capturing groups.
	Groups int
	whole  *piece
	// anyEnd finds where matches end, wherever they start, and anyStart the reverse.
	anyEnd, anyStart *scanner
	// anchored says that a match can start only where the text does.
	anchored bool
}

type cacheKey struct {
	pattern string
	options Options
}

// Compiled patterns and their scanners' states are all forgotten whenever they have grown by cacheBytes.
const cacheBytes = 32 << 20

var (
	cache sync.Map
	// allocated only grows. Each multiple of cacheBytes starts a generation.
	allocated atomic.Int64
)

func generation() int64 { return allocated.Load() / cacheBytes }

func charge(bytes int) {
	if total := allocated.Add(int64(bytes)); total%cacheBytes < int64(bytes) {
		cache.Clear()
	}
}

// Compile returns the compiled form of a pattern.
func Compile(pattern string, options Options) (*Regexp, error) {
	if re, ok := cache.Load(cacheKey{pattern, options}); ok {
		return re.(*Regexp), nil
	}
	pattern = strings.Clone(pattern)
	p := parser{rest: pattern, Options: options}
	tree, err := p.pattern()
	if err != nil {
		return nil, err
	}
	g := &graph{ascii: options.ASCII}
	from, to := g.vertex(), g.vertex()
	re := &Regexp{Groups: p.groups, whole: g.piece(tree, from, to), anyEnd: g.forward(from, to), anyStart: g.backward(from, from, to)}
	if g.full() {
		return nil, errTooComplex
	}
	re.anchored = re.anyEnd.startsAtEdge()
	re.anyEnd.restarts, re.anyStart.restarts = !re.anchored, true
	charge(len(pattern) + vertexBytes*len(g.vertices))
	cache.Store(cacheKey{pattern, options}, re)
	return re, nil
}

// Match reports whether the pattern matches anywhere in the text.
func (re *Regexp) Match(text string) bool {
	return re.anyEnd.pick(text, 0, len(text), shortest, nil) >= 0
}

// Matches steps through the matches in a text, without overlaps.
type Matches struct {
	// Start and End are the offsets of the present match.
	Start, End int

	re     *Regexp
	text   string
	from   int
	starts positions
}

// Begin turns to before the first match that starts at or after an offset.
func (m *Matches) Begin(re *Regexp, text string, from int) {
	if m.re, m.text, m.from = re, text, from; !re.anchored {
		re.anyStart.all(text, len(text), from, &m.starts)
	}
}

// Next turns to the next match, if there is one.
func (m *Matches) Next() bool {
	if m.Start = m.from; !m.re.anchored {
		m.Start = m.starts.next(m.from)
	}
	if m.Start < 0 {
		return false
	}
	m.End = m.re.whole.ends.pick(m.text, m.Start, len(m.text), m.re.whole.prefers, nil)
	if m.from = max(m.End, m.Start+1); m.re.anchored {
		m.from = -1
	}
	return m.End >= 0
}

// Split returns the offsets of a match, and then those of each group, which are -1 if it took no part.
// It uses room, if that is enough.
func (re *Regexp) Split(room []int, text string, start, end int) []int {
	offsets := append(room[:0], start, end)
	for range re.Groups {
		offsets = append(offsets, -1, -1)
	}
	re.whole.split(text, start, end, offsets)
	return offsets
}
