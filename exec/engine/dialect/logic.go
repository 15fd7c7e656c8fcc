package dialect

import (
	"slices"
	"strings"

	"acidgate/planner/plan"
)

// PostgreSQL stops at the first operand that decides an AND or an OR, so x <> 0 AND 1 / x > 1
// never fails. DuckDB does that only where it picks rows by the result: in WHERE, ON and WHEN.
// Anywhere else it computes all the operands, so there a CASE first tests the earlier ones.

// longestTests bounds the text that such a CASE repeats. Without a limit, nesting would grow exponentially.
const longestTests = 10 * longestRepeated

// condition prints what picks rows, or nothing for nil. Its AND stays bare, for DuckDB to find joins in.
func (p *printer) condition(e plan.Expr) string {
	if l, ok := e.(*plan.Logic); ok && !p.isGroupKey(e) {
		return p.logic(l, true)
	}
	return p.optional(e)
}

func (p *printer) logic(e *plan.Logic, picksRows bool) string {
	keyword, negation, decided := " AND ", "NOT ", "false"
	if e.Or {
		keyword, negation, decided = " OR ", "", "true"
	}
	matches := make([]match, len(e.Operands))
	for i := 0; len(matches) >= longList && i < len(matches); i++ {
		matches[i] = matchOf(e.Operands[i], !e.Or)
	}
	// deciding has, for each operand, the condition under which those after it are not needed.
	deciding, printOperand := e.Operands, p.expr
	if picksRows {
		printOperand = p.condition
	} else if !e.Or {
		deciding = make([]plan.Expr, len(e.Operands))
		for i, operand := range e.Operands {
			deciding[i] = &plan.Not{Arg: operand}
		}
	}
	var terms []string
	// tests has an arm for each operand so far, and needed those before the last operand that may fail.
	var tests, needed string
	add := func(text string, operand plan.Expr) {
		if terms = append(terms, text); picksRows {
			return
		}
		if needed != tests && mayFail(operand) {
			needed = tests
		}
		if len(tests)+len(text) <= longestTests && !plan.Contains(operand, isComputedOnce) {
			tests += " WHEN " + negation + text + " THEN " + decided
		}
	}
	eachRun(matches,
		func(first int, run []match) { add("("+negation+p.holds(newLookup(run))+")", e.Operands[first]) },
		func(place int) {
			var g guard
			if e.Or || !picksRows {
				g.unless = deciding[:place]
			}
			add(p.under(g, e.Operands[place], printOperand), e.Operands[place])
		})
	if needed == "" {
		return joined(terms, keyword)
	}
	return "(CASE" + needed + " ELSE " + joined(terms, keyword) + " END)"
}

func isComputedOnce(e plan.Expr) bool { return hasQuery(e) || plan.IsVolatile(e) }

func joined(terms []string, keyword string) string {
	if len(terms) <= 10*longList {
		return "(" + strings.Join(terms, keyword) + ")"
	}
	// The casts keep the optimizer from joining the groups into one list again.
	var groups []string
	for group := range slices.Chunk(terms, longList) {
		groups = append(groups, "CAST(CAST(("+strings.Join(group, keyword)+") AS TINYINT) AS BOOLEAN)")
	}
	return "(" + strings.Join(groups, keyword) + ")"
}
