package dialect

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"acidgate/planner/plan"
	"acidgate/sql/types"
)

// wording puts the expressions of a profile in the user's words.
//
// A plain comparison is taken word by word, since the optimizer may have made it up. Anything else is spelled
// as DuckDB computes it, which no user would know again. So it is shown as those expressions of the
// query that read the same columns. No word of DuckDB's is passed on but an operator or a constant.
type wording struct {
	legend *Legend
	x      *plan.Explainer
	// conditions and values are the query's, by the columns that they read.
	conditions, values map[string][]plan.Expr
	// numbers tells apart all that can be a column.
	numbers map[origin]int
	// origins has those of each expression so far.
	origins map[plan.Expr]map[int]bool
}

// origin is what a value is computed from: a column that no expression defines, or an aggregate. The zero origin is any subquery.
type origin struct {
	relation  *plan.Relation
	column    int
	aggregate plan.Expr
}

// unknown stands for a value of DuckDB's own.
const unknown = "?"

func newWording(l *Legend, x *plan.Explainer, q *plan.Query) *wording {
	w := &wording{
		legend: l, x: x, conditions: map[string][]plan.Expr{}, values: map[string][]plan.Expr{},
		numbers: map[origin]int{}, origins: map[plan.Expr]map[int]bool{},
	}
	plan.Visitor{Query: func(q *plan.Query) {
		s := q.Select
		if s == nil {
			return
		}
		w.index(w.conditions, slices.Concat(plan.Conjuncts(s.Where), plan.Conjuncts(s.Having)))
		w.index(w.values, keysOf(q))
		for _, aggregate := range s.Aggregates {
			w.index(w.values, plan.Operands(aggregate))
		}
		for _, from := range s.From {
			w.indexJoins(from)
		}
	}}.WalkQuery(q)
	return w
}

func (w *wording) indexJoins(from plan.From) {
	if join, ok := from.(*plan.Join); ok {
		w.index(w.conditions, plan.Conjuncts(join.On))
		w.indexJoins(join.Left)
		w.indexJoins(join.Right)
	}
}

func (w *wording) index(byColumns map[string][]plan.Expr, exprs []plan.Expr) {
	for _, e := range exprs {
		key := w.columnsKey(e)
		byColumns[key] = append(byColumns[key], e)
	}
}

// columnsKey is the same for lists that are computed from the same columns.
func (w *wording) columnsKey(exprs ...plan.Expr) string {
	return list(each(slices.Sorted(maps.Keys(w.originsOfAll(exprs))), strconv.Itoa))
}

func (w *wording) originsOfAll(exprs []plan.Expr) map[int]bool {
	all := map[int]bool{}
	for _, e := range exprs {
		if w.origins[e] == nil {
			w.origins[e] = w.originsOf(e)
		}
		maps.Copy(all, w.origins[e])
	}
	return all
}

func (w *wording) originsOf(e plan.Expr) map[int]bool {
	switch e := e.(type) {
	case *plan.Ref:
		q := e.Relation.Query
		if cte := e.Relation.CTE; cte != nil {
			q = cte.Query
		}
		if q != nil && q.Select != nil {
			return w.originsOfAll(q.Select.Outputs[e.Column:][:1])
		}
		return map[int]bool{w.number(origin{relation: e.Relation, column: e.Column}): true}
	case *plan.Aggregate, *plan.Grouping:
		return map[int]bool{w.number(origin{aggregate: e}): true}
	case *plan.Subquery:
		return map[int]bool{w.number(origin{}): true}
	}
	return w.originsOfAll(plan.Operands(e))
}

func (w *wording) number(o origin) int {
	if w.numbers[o] == 0 {
		w.numbers[o] = len(w.numbers) + 1
	}
	return w.numbers[o]
}

var (
	token = regexp.MustCompile(`'(?:[^']|'')*'|"[^"]*"|IN \(\.\.\.\)|#\[[\d.]+\]|#\d+|-?\d[\d.]*(?:e[-+]?\d+)?|\w+|::|[<>=!]+|\n|\S`)
	// plainWord matches the tokens that mean to a user what they mean to DuckDB.
	plainWord = regexp.MustCompile(`^(?:'|-?\d|(?:[(),=<>]|<=|>=|!=|AND|OR|NOT|IS|NULL|IN|BETWEEN|DISTINCT|FROM|true|false)$)`)
	// wideningCast matches what ends a cast that a user need not see.
	wideningCast = regexp.MustCompile(`^AS (?:DECIMAL \( \d+ , \d+ \)|SMALLINT|INTEGER|BIGINT|HUGEINT|DOUBLE)$`)
)

func tokensOf(text string) []string { return token.FindAllString(text, -1) }

// split cuts tokens at each separator that stands in no parentheses, but for the AND of a BETWEEN.
func split(tokens []string, separator string) (parts [][]string) {
	depth, start, between := 0, 0, false
	for i, t := range tokens {
		switch {
		case t == "(" || t == "[" || t == "CASE":
			depth++
		case t == ")" || t == "]" || t == "END":
			depth--
		case depth > 0:
		case t == "BETWEEN", between && t == "AND":
			between = !between
		case t == separator:
			parts, start = append(parts, tokens[start:i]), i+1
		}
	}
	return slices.DeleteFunc(append(parts, tokens[start:]), func(part []string) bool { return len(part) == 0 })
}

// closing returns the place of the parenthesis that closes the first token.
func closing(tokens []string) int {
	depth := 0
	return slices.IndexFunc(tokens, func(t string) bool {
		switch t {
		case "(":
			depth++
		case ")":
			depth--
		}
		return depth == 0
	})
}

func unwrapped(tokens []string) []string {
	for len(tokens) > 2 && tokens[0] == "(" && closing(tokens) == len(tokens)-1 {
		tokens = tokens[1 : len(tokens)-1]
	}
	return tokens
}

func conjunctsOf(tokens []string) (conjuncts [][]string) {
	tokens = unwrapped(tokens)
	parts := split(tokens, "AND")
	if len(parts) == 1 || len(split(tokens, "OR")) > 1 {
		return [][]string{tokens}
	}
	for _, part := range parts {
		conjuncts = append(conjuncts, conjunctsOf(part)...)
	}
	return conjuncts
}

// anySubquery stands for the result of a subquery that has become a join.
var anySubquery = &plan.Subquery{Query: &plan.Query{Columns: make([]types.Field, 1)}}

// inList is the same for a long IN list.
var inList = placeholder("(in list)")

// column returns what a token stands for. That is nil unless it names a column that is not just DuckDB's own.
func (w *wording) column(t string, input []plan.Expr) plan.Expr {
	switch place, err := strconv.Atoi(t[1:]); {
	case t == "SUBQUERY":
		return anySubquery
	case t == "IN (...)":
		return inList
	case t[0] != '#':
		return w.legend.columns[t]
	case err == nil && place < len(input):
		return input[place]
	}
	return nil
}

// columnsIn returns those that some tokens name. Up to a comparison, places are those of the left input.
func (w *wording) columnsIn(tokens []string, left, right []plan.Expr) (byToken, known []plan.Expr) {
	byToken = make([]plan.Expr, len(tokens))
	for i, t := range tokens {
		if t == "IS" || strings.ContainsAny(t[:1], "<>=!") {
			left = right
		}
		if byToken[i] = w.column(t, left); byToken[i] != nil {
			known = append(known, byToken[i])
		}
	}
	return byToken, known
}

// exprs returns what each item of a list stands for.
func (w *wording) exprs(text string, input []plan.Expr) (exprs []plan.Expr) {
	for _, item := range split(tokensOf(text), "\n") {
		exprs = append(exprs, w.expr(item, input))
	}
	return exprs
}

// expr returns the query's expression that some tokens stand for, or nil if that cannot be told.
func (w *wording) expr(tokens []string, input []plan.Expr) plan.Expr {
	byToken, known := w.columnsIn(tokens, input, input)
	if len(tokens) == 1 || len(known) == 0 {
		return byToken[0]
	}
	var found plan.Expr
	for _, e := range w.values[w.columnsKey(known...)] {
		switch _, isColumn := e.(*plan.Ref); {
		case isColumn:
		case found == nil:
			found = e
		case !plan.Equal(found, e):
			return nil
		}
	}
	if found == nil && len(known) == 1 && w.plain(tokens, byToken) != "" {
		return known[0]
	}
	return found
}

func (w *wording) text(e plan.Expr) string {
	if e == nil {
		return unknown
	}
	return w.x.Flat(e)
}

func (w *wording) texts(exprs []plan.Expr) []string { return each(exprs, w.text) }

// condition words the conditions of a join or a filter, which has the same input on both sides.
func (w *wording) condition(text string, left, right []plan.Expr) string {
	var texts []string
	for _, line := range split(tokensOf(text), "\n") {
		for _, conjunct := range conjunctsOf(line) {
			for _, text := range w.conjunct(conjunct, left, right) {
				if !slices.Contains(texts, text) {
					texts = append(texts, text)
				}
			}
		}
	}
	if len(texts) > 1 {
		return "(" + strings.Join(texts, " AND ") + ")"
	}
	return strings.Join(texts, "")
}

func (w *wording) conjunct(tokens []string, left, right []plan.Expr) []string {
	byToken, known := w.columnsIn(tokens, left, right)
	if text := w.plain(tokens, byToken); text != "" && len(tokens) > 1 {
		return []string{"(" + text + ")"}
	} else if text != "" {
		return []string{text}
	}
	written := w.conditions[w.columnsKey(known...)]
	if involved := slices.DeleteFunc(slices.Clone(written), isPlainComparison); len(involved) > 0 {
		written = involved
	}
	switch {
	case len(written) > 0:
		return w.texts(written)
	case len(known) > 0:
		return []string{"(a condition on " + list(slices.Compact(slices.Sorted(slices.Values(w.texts(known))))) + ")"}
	}
	return []string{unknown}
}

var comparisons = []string{"=", "<>", "<", "<=", ">", ">="}

func isPlainComparison(e plan.Expr) bool {
	return !plan.Contains(e, func(part plan.Expr) bool {
		switch part := part.(type) {
		case *plan.Ref, *plan.Const, *plan.Logic, *plan.Not, *plan.IsNull, *plan.InList:
			return false
		case *plan.Cast:
			return part.Explicit
		case *plan.Call:
			return !slices.Contains(comparisons, part.Func.Name)
		}
		return true
	})
}

// longestPlain is how many tokens of a condition are shown.
const longestPlain = 200

// plain returns tokens word by word, or "" unless they only compare columns and constants.
func (w *wording) plain(tokens []string, byToken []plan.Expr) string {
	// The engine holds a time with a zone in UTC.
	inUTC := slices.ContainsFunc(byToken, func(e plan.Expr) bool { return e != nil && e.Type().Kind == types.TimestampTZ })
	var words []string
	for i := 0; i < len(tokens); i++ {
		switch t := tokens[i]; {
		case len(tokens) > longestPlain:
			return ""
		case byToken[i] != nil:
			words = append(words, w.text(byToken[i]))
		case t[0] == '#':
			words = append(words, unknown)
		case t == "CAST":
			i++
		case t == "AS":
			end := i + closing(append([]string{"("}, tokens[i:]...)) - 1
			if end < i || !wideningCast.MatchString(strings.Join(tokens[i:end], " ")) {
				return ""
			}
			i = end
		case t == "::" && i > 0 && i+1 < len(tokens) && tokens[i-1][0] == '\'':
			if i++; inUTC && tokens[i] == "TIMESTAMP" {
				words[len(words)-1] = strings.TrimSuffix(tokens[i-2], "'") + "+00'"
			}
		case t == "!=":
			words = append(words, "<>")
		case plainWord.MatchString(t):
			words = append(words, t)
		default:
			return ""
		}
	}
	return spaced(words)
}

func spaced(words []string) string {
	var text strings.Builder
	for i, word := range words {
		if i > 0 && words[i-1] != "(" && word != ")" && word != "," {
			text.WriteByte(' ')
		}
		text.WriteString(word)
	}
	return text.String()
}
