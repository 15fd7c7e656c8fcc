// Package native spells functions, operators, casts and values in DuckDB's SQL.
//
// A scalar is spelled only where DuckDB then gives the answer and the SQLSTATE
// that the Go implementation gives; for the rest the caller calls Go. All SQL
// that is returned is a call or in parentheses, has exactly the DuckDB type of
// its result, and holds users' text only inside quoted literals.
package native

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"acidgate/planner/builtin"
	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

// Operand is an argument that is already printed.
type Operand struct {
	SQL string
	// Type is the argument's type. A numeric's precision may be less than
	// was declared, if its values are known to need less.
	Type types.Type
	// Const is nil unless the operand is constant.
	Const *types.Value
	// Repeatable says that SQL is cheap and not volatile, and so may be
	// written twice.
	Repeatable bool
	// Volatile says that SQL may give another value each time it is written.
	Volatile bool
}

// site is one call that is to be spelled.
type site struct {
	*builtin.Call
	operands []Operand
	zone     *time.Location
}

// A speller returns the SQL for a call, or "" to leave the call to Go.
type speller func(s site) string

// spellers are found by builtin.Func.Signature. Each family's file adds its
// own in its init function, by calling spell.
var spellers = map[string]speller{}

func spell(how speller, signatures ...string) {
	for _, signature := range signatures {
		spellers[signature] = how
	}
}

// Call spells a scalar function or an operator, if DuckDB can be trusted with it.
func Call(call *builtin.Call, operands []Operand, zone *time.Location) (sql string, ok bool) {
	how := spellers[call.Func.Signature()]
	switch {
	case how == nil, call.ASCII:
	case !call.Func.CalledOnNull && slices.ContainsFunc(operands, func(o Operand) bool { return o.Const != nil && o.Const.IsNull() }):
		// DuckDB would fold some such calls to a NULL of no type.
		sql = Literal(call.Result, types.Null)
	default:
		sql = how(site{call, operands, zone})
	}
	return sql, sql != ""
}

// template spells a call as text in which $1 to $9 stand for the operands.
func template(text string) speller {
	return func(s site) string { return fill(text, s.operands...) }
}

// typed is template for SQL whose own type is not that of the result.
func typed(text string) speller {
	return func(s site) string { return castTo(fill(text, s.operands...), s.Result) }
}

// fill puts operands in the place of $1 to $9. Each is evaluated once: if the
// text repeats one that is not Repeatable, they all become the parameter of a
// lambda. The text holds no literal with a user's characters.
func fill(text string, operands ...Operand) string {
	sqls := make([]string, len(operands))
	repeats := false
	for i, o := range operands {
		sqls[i] = o.SQL
		repeats = repeats || !o.Repeatable && o.Const == nil && strings.Count(text, placeholder(i)) > 1
	}
	if !repeats {
		return substitute(text, sqls)
	}
	var fields []string
	for i, o := range operands {
		if o.Const == nil {
			fields = append(fields, fmt.Sprintf("f%d := %s", i, o.SQL))
			sqls[i] = fmt.Sprintf("struct_extract(once, 'f%d')", i)
		}
	}
	return "(list_transform([struct_pack(" + strings.Join(fields, ", ") + ")], lambda once: " + substitute(text, sqls) + ")[1])"
}

func placeholder(i int) string { return string([]byte{'$', byte('1' + i)}) }

func substitute(text string, sqls []string) string {
	var out strings.Builder
	for {
		before, after, found := strings.Cut(text, "$")
		out.WriteString(before)
		if !found {
			return out.String()
		}
		out.WriteString(sqls[after[0]-'1'])
		text = after[1:]
	}
}

// constant returns the value of an operand that is constant and not NULL.
func (o Operand) constant() (types.Value, bool) {
	if o.Const == nil {
		return types.Null, false
	}
	return *o.Const, !o.Const.IsNull()
}

func castTo(sql string, t types.Type) string { return "CAST(" + sql + " AS " + Type(t) + ")" }

// AddsRaise reports whether the spelling of a call holds what Raise returns, and none of its operands does.
func AddsRaise(sql string, operands []Operand) bool {
	raises := func(o Operand) bool { return strings.Contains(o.SQL, "error('acidgate:") }
	return raises(Operand{SQL: sql}) && !slices.ContainsFunc(operands, raises)
}

// Raise returns SQL that ends the statement with an error for the client.
func Raise(code sqlerr.Code, message string) string {
	return "error(" + quote("acidgate:"+string(code)+":"+message) + ")"
}
