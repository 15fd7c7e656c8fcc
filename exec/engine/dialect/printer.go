// Package dialect prints a plan as DuckDB's SQL.
//
// The output holds none of the user's text but quoted values. Every name in it
// is generated, every operand is in parentheses, and every conversion is
// spelled out, so DuckDB decides nothing about meaning. What DuckDB would
// compute differently from PostgreSQL is printed as a call back into Go.
package dialect

import (
	"strconv"
	"strings"

	"acidgate/exec/engine"
	"acidgate/exec/engine/native"
	"acidgate/planner/builtin"
	"acidgate/planner/plan"
	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

// Host supplies what the printed query reads and calls.
type Host interface {
	// Scan returns a table function whose columns are c0, c1 and so on. It is
	// asked once for each scan, but the query may open the scan many times.
	Scan(*plan.Scan) (string, error)
	// Series returns an item of FROM that counts, in an integer or a bigint named c0.
	Series(kind types.Kind, start, stop, step int64) string
	// Digits returns how many digits are enough for the values of a table's numeric column.
	Digits(scan *plan.Scan, column int) int
	// Known returns the expressions whose values have been computed already.
	Known() map[plan.Expr]types.Value
	// Function returns the call of a Go function.
	Function(f engine.Function, operands []string) string
}

// Print returns the SQL of q. A query of no columns gets one boolean. legend is nil unless the run is profiled.
func Print(q *plan.Query, env *builtin.Env, host Host, legend *Legend) (string, error) {
	p := &printer{
		env: env, host: host, legend: legend,
		prefixes: map[*plan.Relation]string{}, ctes: map[*plan.CTE]string{},
		scans: map[*plan.Scan]string{}, bounds: map[*plan.Bound]string{},
		recursive: map[*plan.Query]bool{}, lifted: map[plan.Expr]string{}, unchecked: map[*plan.Subquery]bool{},
	}
	if legend != nil {
		legend.ctes = p.ctes
	}
	for e, v := range host.Known() {
		p.lifted[e] = native.Literal(e.Type(), v)
	}
	text := p.query(q)
	return text, p.err
}

type printer struct {
	env  *builtin.Env
	host Host
	// legend may be nil.
	legend *Legend

	// prefixes hold what stands before the name of each relation's columns.
	prefixes map[*plan.Relation]string
	ctes     map[*plan.CTE]string
	scans    map[*plan.Scan]string
	bounds   map[*plan.Bound]string
	names    int
	// recursive has the queries of recursive CTEs.
	recursive map[*plan.Query]bool
	// guards are those around what is being printed, the innermost last. subqueries counts the subqueries around it.
	guards     []guard
	subqueries int
	// needed, unless it is nil, holds for the outer rows that need the subquery that is being printed.
	needed plan.Expr
	// keyed, unless it is nil, is the innermost subquery around what is being printed whose keys are computed outside it.
	keyed *keyed
	// lifted has the text for each expression that is known, or that the inner block of a stage has computed.
	lifted map[plan.Expr]string
	// unchecked are the subqueries that such a block is to give with the count of their rows.
	unchecked map[*plan.Subquery]bool
	// groupings are the grouped blocks whose results are being printed, the innermost last.
	groupings []*grouping

	// err is the first error. Printing goes on, and its text is dropped.
	err error
}

func (p *printer) fail(err error) string {
	if p.err == nil {
		p.err = err
	}
	return "NULL"
}

func (p *printer) unsupported(what string) string { return p.fail(sqlerr.Unsupported("%s", what)) }

func (p *printer) newName(prefix string) string {
	p.names++
	return prefix + strconv.Itoa(p.names)
}

// nameOf returns the generated name of a thing, which it keeps.
func nameOf[T comparable](p *printer, names map[T]string, thing T, prefix string) string {
	if names[thing] == "" {
		names[thing] = p.newName(prefix)
	}
	return names[thing]
}

func columnName(i int) string { return "c" + strconv.Itoa(i) }

// columnList returns (c0, c1, ...), with c0 even for no columns.
func columnList(n int) string {
	names := make([]string, max(n, 1))
	for i := range names {
		names[i] = columnName(i)
	}
	return "(" + list(names) + ")"
}

// columnsOf returns name.c0, name.c1 and so on.
func columnsOf(name string, n int) []string {
	columns := make([]string, n)
	for i := range columns {
		columns[i] = name + "." + columnName(i)
	}
	return columns
}

func list(items []string) string { return strings.Join(items, ", ") }

func each[T any](items []T, text func(T) string) []string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = text(item)
	}
	return texts
}

// clause returns the keyword and its text, or nothing if there is no text.
func clause(keyword, text string) string {
	if text == "" {
		return ""
	}
	return " " + keyword + " " + text
}
