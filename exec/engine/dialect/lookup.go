package dialect

import (
	"slices"
	"strings"

	"acidgate/exec/engine"
	"acidgate/planner/plan"
	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

// DuckDB plans a list of conditions in quadratic time and tests them one by
// one. Programs write long ones, nearly always to compare the same keys with
// many constants, so such a run is printed as one search in a sorted list.

// longList is the length from which a list gets special treatment.
const longList = 100

// maxArms keeps the planning of a CASE, which cannot be interrupted, to seconds.
const maxArms = 10_000

// match is a condition that each key equals its value, which is not NULL.
type match struct {
	keys   []plan.Expr
	values []types.Value
}

// matchOf reads e as k1 = c1 AND k2 = c2 ..., or if negated as k1 <> c1 OR
// k2 <> c2 .... If it is neither, the match has no keys.
func matchOf(e plan.Expr, negated bool) (m match) {
	symbol, tests := "=", []plan.Expr{e}
	if negated {
		symbol = "<>"
	}
	if l, ok := e.(*plan.Logic); ok && l.Or == negated {
		tests = l.Operands
	}
	for _, test := range tests {
		call, ok := test.(*plan.Call)
		if !ok || call.Func.Name != symbol {
			return match{}
		}
		key := call.Operands[0]
		c, ok := call.Operands[1].(*plan.Const)
		if !ok || c.IsNull() || c.T.Kind != key.Type().Kind || c.T.IsNested() || plan.Contains(key, plan.IsVolatile) {
			return match{}
		}
		m.keys, m.values = append(m.keys, key), append(m.values, c.Value())
	}
	return m
}

// eachRun calls run for each long run of matches on the same keys, and single
// for every other place, in order.
func eachRun(matches []match, run func(first int, matches []match), single func(place int)) {
	var end int
	for first := 0; first < len(matches); first = end {
		keys := matches[first].keys
		end = first + 1
		for end < len(matches) && keys != nil && slices.EqualFunc(keys, matches[end].keys, plan.Equal) {
			end++
		}
		if end-first >= longList {
			run(first, matches[first:end])
			continue
		}
		for place := first; place < end; place++ {
			single(place)
		}
	}
}

// lookup finds which of some matches on the same keys holds.
type lookup struct {
	matches []match
	types   []types.Type
	// sorted are places in matches, by their values, and then by place.
	sorted []int
}

func newLookup(matches []match) *lookup {
	l := &lookup{matches: matches, sorted: make([]int, len(matches))}
	for _, key := range matches[0].keys {
		l.types = append(l.types, key.Type())
	}
	for i := range l.sorted {
		l.sorted[i] = i
	}
	slices.SortStableFunc(l.sorted, func(a, b int) int { return l.compare(a, matches[b].values) })
	return l
}

// compare orders a match and the values of the keys, of which a NULL equals anything.
func (l *lookup) compare(place int, keys []types.Value) int {
	for i, v := range l.matches[place].values {
		if keys[i].IsNull() {
			continue
		}
		if order := types.Compare(l.types[i], v, keys[i]); order != 0 {
			return order
		}
	}
	return 0
}

// first returns the place of the first match that holds for keys that are not NULL.
func (l *lookup) first(keys []types.Value) (place int, found bool) {
	i, found := slices.BinarySearchFunc(l.sorted, keys, l.compare)
	if !found {
		return 0, false
	}
	return l.sorted[i], true
}

// holds joins the matches with OR.
func (l *lookup) holds(keys []types.Value) (types.Value, error) {
	if !slices.ContainsFunc(keys, types.Value.IsNull) {
		_, found := l.first(keys)
		return types.NewBool(found), nil
	}
	if slices.ContainsFunc(l.sorted, func(place int) bool { return l.compare(place, keys) == 0 }) {
		return types.Null, nil
	}
	return types.NewBool(false), nil
}

func (p *printer) holds(l *lookup) string {
	f := engine.Function{Args: l.types, Result: types.Of(types.Bool), CalledOnNull: true, Eval: l.holds}
	return p.host.Function(f, p.exprs(l.matches[0].keys))
}

func (p *printer) caseExpr(e *plan.Case) string {
	matches, conditions := make([]match, len(e.Whens)), make([]plan.Expr, len(e.Whens))
	for i, w := range e.Whens {
		conditions[i] = w.Condition
	}
	for i := 0; len(matches) >= longList && i < len(matches); i++ {
		if _, constant := e.Whens[i].Result.(*plan.Const); constant {
			matches[i] = matchOf(e.Whens[i].Condition, false)
		}
	}
	var arms []string
	arm := func(condition, result string) { arms = append(arms, " WHEN "+condition+" THEN "+result) }
	eachRun(matches, func(first int, run []match) {
		l := newLookup(run)
		result := engine.Function{Args: l.types, Result: e.Type(), Eval: func(keys []types.Value) (types.Value, error) {
			if place, found := l.first(keys); found {
				return e.Whens[first+place].Result.(*plan.Const).Value(), nil
			}
			return types.Null, nil
		}}
		arm(p.holds(l), p.host.Function(result, p.exprs(run[0].keys)))
	}, func(place int) {
		w, earlier := e.Whens[place], conditions[:place]
		arm(p.under(guard{unless: earlier}, w.Condition, p.condition), p.under(guard{earlier, w.Condition}, w.Result, p.expr))
	})
	if len(arms) > maxArms {
		return p.fail(sqlerr.New(sqlerr.StatementTooComplex, "CASE can have at most %d arms that do not map constants to constants", maxArms))
	}
	return "(CASE" + strings.Join(arms, "") + " ELSE " + p.under(guard{unless: conditions}, e.Else, p.expr) + " END)"
}
