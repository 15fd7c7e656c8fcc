package plan

import (
	"strings"

	"acidgate/planner/builtin"
	"acidgate/sql/types"
)

// Expr is an expression whose names are resolved and whose type is known.
// Every conversion in it is an explicit Cast.
type Expr interface {
	Type() types.Type
}

// Param is a parameter that has no value, in a plan made only for Describe.
type Param struct {
	// Number counts from 1.
	Number   int
	T        types.Type
	Position int
}

// Ref is a column of a relation in FROM, of this query or of one around it.
type Ref struct {
	Relation *Relation
	Column   int
	Position int
}

// Call applies a scalar function, an operator or a set-returning function.
type Call struct {
	*builtin.Call
	Operands []Expr
}

// Cast converts Arg to T.
type Cast struct {
	Arg Expr
	T   types.Type
	// Explicit casts cut a string that is too long; the others refuse it.
	Explicit bool
	// Rounds lets a float lose digits as it would to a declared numeric, since it is rounded next.
	Rounds bool
	// Literal says that Arg is the text of a number that no numeric holds.
	Literal bool
}

// Logic is AND or OR of any number of operands.
type Logic struct {
	Or       bool
	Operands []Expr
}

// Not negates a boolean.
type Not struct{ Arg Expr }

// IsNull tests for NULL.
type IsNull struct{ Arg Expr }

// NotDistinct is equality under which NULL equals NULL. Both sides have one type.
type NotDistinct struct{ Left, Right Expr }

// InList tests Arg against a list of expressions of its own type.
type InList struct {
	Arg  Expr
	List []Expr
}

// Case gives the result of the first condition that is true, or Else.
type Case struct {
	Whens []When
	Else  Expr
}

// When is one arm of a Case.
type When struct{ Condition, Result Expr }

// ChoiceOp is how a Choice picks among its operands.
type ChoiceOp uint8

// The choices. Each ignores NULL operands.
const (
	Coalesce ChoiceOp = iota
	Greatest
	Least
)

// Choice gives one of its operands, which have one type, or NULL.
type Choice struct {
	Op       ChoiceOp
	Operands []Expr
}

// Let evaluates Value once for a Body that reads it, through Bound, many times.
type Let struct {
	Value, Body Expr
	Bound       *Bound
}

// Bound is the value of the Let that holds it.
type Bound struct{ T types.Type }

// Construct makes an array or a struct of its parts.
type Construct struct {
	Parts []Expr
	T     types.Type
}

// FieldOf is a field of a struct.
type FieldOf struct {
	Arg   Expr
	Field int
}

// SubqueryKind is what a Subquery makes of its rows.
type SubqueryKind uint8

// The kinds of subquery.
const (
	// ScalarSubquery is the one value of at most one row.
	ScalarSubquery SubqueryKind = iota
	ExistsSubquery
	// ArraySubquery is the array of a column, in the query's order.
	ArraySubquery
	// AnySubquery is true if Left compares true with some row.
	AnySubquery
)

// Subquery is a query used as a value.
type Subquery struct {
	Kind  SubqueryKind
	Query *Query
	// Left and Comparison (= <> < <= > >=) are set for AnySubquery. Left has
	// the type of the query's one column.
	Left       Expr
	Comparison string
}

// Aggregate is a call of an aggregate, or with Over, of a window function.
type Aggregate struct {
	*builtin.Call
	Operands []Expr
	Distinct bool
	// OrderBy is the order of the input. For an ordered-set aggregate it is
	// WITHIN GROUP, whose key is also the last of Operands.
	OrderBy []SortKey
	Filter  Expr
	Over    *Window
}

// Collects reports whether the result lists the values of the input, as that of array_agg does.
func (e *Aggregate) Collects() bool { return strings.HasSuffix(e.Func.Name, "_agg") }

// KeepsValues reports whether the result needs all the values of the input at once.
func (e *Aggregate) KeepsValues() bool { return e.Collects() || e.Func.Class == builtin.OrderedSet }

// Grouping is the bit mask of the keys that a grouping set leaves out.
type Grouping struct{ Keys []Expr }

// SortKey is one key of an ORDER BY.
type SortKey struct {
	Expr                   Expr
	Descending, NullsFirst bool
}

// Direction returns how the key orders its values.
func (k SortKey) Direction() types.Direction {
	return types.Direction{Descending: k.Descending, NullsFirst: k.NullsFirst}
}

// Window is an OVER clause.
type Window struct {
	PartitionBy []Expr
	OrderBy     []SortKey
	// Frame is nil for the default frame.
	Frame *Frame
}

// Frame is a window's frame. Its strings are SQL's own keywords.
type Frame struct {
	// Unit is ROWS, RANGE or GROUPS.
	Unit       string
	Start, End FrameBound
	// Exclude is empty, CURRENT ROW, GROUP or TIES.
	Exclude string
}

// FrameBound is one end of a Frame.
type FrameBound struct {
	// Offset is set when Keywords is PRECEDING or FOLLOWING.
	Offset   Expr
	Keywords string
}

var boolean = types.Of(types.Bool)

// Type implements Expr.
func (e *Param) Type() types.Type { return e.T }

// Type implements Expr.
func (e *Ref) Type() types.Type { return e.Relation.Columns[e.Column].Type }

// Type implements Expr.
func (e *Call) Type() types.Type { return e.Result }

// Type implements Expr.
func (e *Cast) Type() types.Type { return e.T }

// Type implements Expr.
func (*Logic) Type() types.Type { return boolean }

// Type implements Expr.
func (*Not) Type() types.Type { return boolean }

// Type implements Expr.
func (*IsNull) Type() types.Type { return boolean }

// Type implements Expr.
func (*NotDistinct) Type() types.Type { return boolean }

// Type implements Expr.
func (*InList) Type() types.Type { return boolean }

// Type implements Expr.
func (e *Case) Type() types.Type { return e.Else.Type() }

// Type implements Expr.
func (e *Choice) Type() types.Type { return e.Operands[0].Type() }

// Type implements Expr.
func (e *Construct) Type() types.Type { return e.T }

// Type implements Expr.
func (e *FieldOf) Type() types.Type { return e.Arg.Type().Fields[e.Field].Type }

// Type implements Expr.
func (e *Subquery) Type() types.Type {
	switch e.Kind {
	case ScalarSubquery:
		return e.Query.Columns[0].Type
	case ArraySubquery:
		return types.ArrayOf(e.Query.Columns[0].Type)
	default:
		return boolean
	}
}

// Type implements Expr.
func (e *Aggregate) Type() types.Type { return e.Result }

// Type implements Expr.
func (*Grouping) Type() types.Type { return types.Of(types.Int4) }

// Type implements Expr.
func (e *Let) Type() types.Type { return e.Body.Type() }

// Type implements Expr.
func (e *Bound) Type() types.Type { return e.T }
