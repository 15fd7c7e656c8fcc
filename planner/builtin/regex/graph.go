package regex

const (
	maxVertices = 100_000
	// vertexBytes is a guess at the memory that a compiled pattern takes for each vertex.
	vertexBytes = 256
)

// graph is a pattern as a nondeterministic automaton. Each part of the pattern lies between two
// vertices, and no other part has an arc out of the first or into the second. So a scanner can match
// any part, or any run of parts, in either direction.
type graph struct {
	vertices []vertex
	// constrained says that some arc has a constraint.
	constrained bool
	// ascii says that words have no other characters.
	ascii bool
}

type vertex struct{ out, in []arc }

// arc takes a character of a class. Without one it takes nothing, where its constraint, if any, holds.
type arc struct {
	to         int32
	class      class
	constraint constraint
}

func (g *graph) vertex() int32 {
	g.vertices = append(g.vertices, vertex{})
	return int32(len(g.vertices) - 1)
}

func (g *graph) full() bool { return len(g.vertices) > maxVertices }

func (g *graph) connect(from int32, a arc) {
	g.vertices[from].out = append(g.vertices[from].out, a)
	g.vertices[a.to].in = append(g.vertices[a.to].in, arc{from, a.class, a.constraint})
	g.constrained = g.constrained || a.constraint != nil
}

func (g *graph) skip(from, to int32) { g.connect(from, arc{to: to}) }

// after returns a new vertex that follows another, and before one that precedes it.
func (g *graph) after(from int32) int32 {
	v := g.vertex()
	g.skip(from, v)
	return v
}

func (g *graph) before(to int32) int32 {
	v := g.vertex()
	g.skip(v, to)
	return v
}

// piece is a part of the pattern at its place in the graph, with what it takes to split its text.
type piece struct {
	*node
	ends *scanner
	// inner are the pieces inside, if there is a group among them.
	inner []*piece
	// rests[i] finds from where the rest can match, after i+1 pieces of a sequence or rounds of a repetition.
	rests []*scanner
}

// piece adds a node to the graph between two vertices.
func (g *graph) piece(n *node, from, to int32) *piece {
	p := &piece{node: n, ends: g.forward(from, to)}
	g.fill(p, from, to, n.captures)
	return p
}

// fill adds the arcs of a piece. If splits is set, it gives the piece its inner ones too.
func (g *graph) fill(p *piece, from, to int32, splits bool) {
	add := func(n *node, from, to int32) {
		if splits {
			p.inner = append(p.inner, g.piece(n, from, to))
		} else {
			g.fill(&piece{node: n}, from, to, false)
		}
	}
	fence := from
	restFrom := func(v int32) {
		if splits {
			p.rests = append(p.rests, g.backward(fence, v, to))
		}
	}
	chain := func(parts ...*node) {
		for _, part := range parts {
			next := g.vertex()
			add(part, from, next)
			restFrom(next)
			from = next
		}
	}
	switch {
	case g.full():
	case p.operation == oneCharacter || p.operation == noCharacter:
		g.connect(from, arc{to, p.class, p.constraint})
	case p.operation == capture:
		add(p.parts[0], from, to)
	case p.operation == choice:
		for _, branch := range p.parts {
			add(branch, g.after(from), g.before(to))
		}
	case p.operation == sequence && splits:
		chain(p.runs()...)
		g.skip(from, to)
	case p.operation == sequence:
		chain(p.parts...)
		g.skip(from, to)
	case p.least > 0 && splits:
		// Only the last round sets the groups, so the rounds before it are one piece without any.
		round := p.parts[0]
		earlier := repeat(round, p.least-1, max(p.most-1, unbounded), p.prefers)
		earlier.captures = false
		chain(earlier, round)
		g.skip(from, to)
	case p.most == unbounded:
		for range p.least - 1 {
			chain(p.parts[0])
		}
		start, end := g.after(from), g.before(to)
		add(p.parts[0], start, end)
		g.skip(end, start)
		restFrom(from)
		if p.least == 0 {
			g.skip(from, to)
		}
	default:
		for round := range p.most {
			if round >= p.least {
				g.skip(from, to)
				from = g.after(from)
			}
			chain(p.parts[0])
		}
		g.skip(from, to)
	}
}

// split sets the offsets of the groups in a piece that matches text[from:to].
func (p *piece) split(text string, from, to int, offsets []int) {
	switch {
	case p.inner == nil:
	case p.operation == capture:
		offsets[2*p.group], offsets[2*p.group+1] = from, to
		p.inner[0].split(text, from, to, offsets)
	case p.operation == choice:
		for _, branch := range p.inner {
			if branch.matches(text, from, to) {
				branch.split(text, from, to, offsets)
				break
			}
		}
	case p.operation == sequence || p.least > 0:
		for i, part := range p.inner {
			end := to
			if i < len(p.inner)-1 {
				end = part.endBefore(p.rests[i], text, from, to)
			}
			part.split(text, from, end, offsets)
			from = end
		}
	case from < to:
		p.inner[0].split(text, p.lastRound(text, from, to), to, offsets)
	case p.inner[0].prefers != shortest && p.inner[0].matches(text, from, to):
		p.inner[0].split(text, from, to, offsets)
	}
}

// endBefore returns where a piece ends, given that it and the rest together match text[from:to].
func (p *piece) endBefore(rest *scanner, text string, from, to int) int {
	if p.prefers == indifferent {
		return p.ends.pick(text, from, to, shortest, nil)
	}
	return p.ends.pick(text, from, to, p.prefers, rest.all(text, to, from, new(positions)))
}

func (p *piece) matches(text string, from, to int) bool {
	return p.ends.pick(text, from, to, longest, nil) == to
}

// lastRound returns where the last round of a repetition starts. No round is empty.
func (p *piece) lastRound(text string, from, to int) int {
	round := p.inner[0]
	rest := new(positions)
	for i := 0; ; i++ {
		if i < len(p.rests) {
			p.rests[i].all(text, to, from, rest)
		}
		rest.remove(from)
		end := round.ends.pick(text, from, to, round.prefers, rest)
		if end == to {
			return from
		}
		from = end
	}
}
