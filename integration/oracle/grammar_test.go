package oracle

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// grammar gives the forms of each symbol. The first forms of a symbol, up to "",
// end the recursion. In a form:
//
//	«symbol»        is one of that symbol's forms
//	$a, $b          are names that no other form has
//	«symbol $a $b»  also brings those relations into scope, as a new block
//	@.  ^.  ?.      name a relation of the innermost block, of an outer one, or of either
//	<.  >.          name the first and the last relation of the innermost block
type grammar map[string][]string

var token = regexp.MustCompile(`«[^»]*»|\$[a-c]|[@^?<>]\.`)

// phrase is generated text, and how it was derived.
type phrase struct {
	// symbol is "" for plain text.
	symbol string
	text   string
	parts  []*phrase
	// scope holds the relations of each block around the phrase, the innermost last.
	scope [][]string
}

func (p *phrase) String() string {
	var out strings.Builder
	p.walk(func(part *phrase) { out.WriteString(part.text) })
	return out.String()
}

func (p *phrase) walk(visit func(*phrase)) {
	visit(p)
	for _, part := range p.parts {
		part.walk(visit)
	}
}

// author derives phrases from a grammar.
type author struct {
	grammar grammar
	random  *rand.Rand
	names   int
	// budget is how many more forms may recurse.
	budget int
}

func (g grammar) generate(r *rand.Rand, symbol string, depth int) string {
	return (&author{grammar: g, random: r, budget: 1000}).derive(symbol, depth, nil).String()
}

func pick[T any](r *rand.Rand, from []T) T { return from[r.IntN(len(from))] }

func (a *author) form(symbol string, depth int) string {
	forms := a.grammar[symbol]
	end := slices.Index(forms, "")
	switch {
	case end < 0:
	case depth <= 0 || a.budget <= 0 || a.random.IntN(4) == 0:
		forms = forms[:end]
	default:
		forms = forms[end+1:]
		a.budget--
	}
	return pick(a.random, forms)
}

func (a *author) derive(symbol string, depth int, scope [][]string) *phrase {
	a.names++
	form, suffix := a.form(symbol, depth), strconv.Itoa(a.names)
	name := func(word string) string { return word[1:] + suffix }
	p := &phrase{symbol: symbol, scope: scope}
	var pending []func()
	for {
		at := token.FindStringIndex(form)
		if at == nil {
			p.parts = append(p.parts, &phrase{text: form})
			break
		}
		found, part := form[at[0]:at[1]], &phrase{}
		p.parts = append(p.parts, &phrase{text: form[:at[0]]}, part)
		form = form[at[1]:]
		switch found[0] {
		case '$':
			part.text = name(found)
		case '@', '^', '?', '<', '>':
			part.text = a.relation(found[0], scope) + "."
		default:
			words, inner := strings.Fields(strings.Trim(found, "«»")), scope
			if block := words[1:]; len(block) > 0 {
				for i := range block {
					block[i] = name(block[i])
				}
				inner = append(slices.Clip(scope), block)
			}
			pending = append(pending, func() { *part = *a.derive(words[0], depth-1, inner) })
		}
	}
	// In a fixed order, the first parts would take all of the budget.
	for _, i := range a.random.Perm(len(pending)) {
		pending[i]()
	}
	return p
}

func (a *author) relation(mark byte, scope [][]string) string {
	block := len(scope) - 1
	switch {
	case mark == '<':
		return scope[block][0]
	case mark == '>':
		return scope[block][len(scope[block])-1]
	case block > 0 && (mark == '^' || mark == '?' && a.random.IntN(4) == 0):
		block = max(a.random.IntN(block), a.random.IntN(block))
	}
	return pick(a.random, scope[block])
}

// reduce shortens a phrase in place, as far as it keeps a property. It tries to
// replace each part with a part of its own, or with a form that ends the recursion.
func (a *author) reduce(root *phrase, holds func() bool) {
	for a.shorten(root, holds) {
	}
}

func (a *author) shorten(p *phrase, holds func() bool) (changed bool) {
	if p.symbol == "" {
		return false
	}
	var candidates []*phrase
	p.walk(func(part *phrase) {
		if part.symbol == p.symbol {
			candidates = append(candidates, part)
		}
	})
	for range 4 {
		candidates = append(candidates, a.derive(p.symbol, 0, p.scope))
	}
	slices.SortStableFunc(candidates, func(x, y *phrase) int { return len(x.String()) - len(y.String()) })
	original, length := *p, len(p.String())
	for _, candidate := range candidates {
		if len(candidate.String()) >= length {
			break
		}
		if *p = *candidate; holds() {
			changed = true
			break
		}
		*p = original
	}
	for _, part := range p.parts {
		changed = a.shorten(part, holds) || changed
	}
	return changed
}

// upTo returns the forms 0 to n-1.
func upTo(n int) []string {
	forms := make([]string, n)
	for i := range forms {
		forms[i] = strconv.Itoa(i)
	}
	return forms
}
