// Package builtin is the table of functions and operators. What is not in the
// table is an error, so nothing reaches the engine unchecked.
package builtin

import (
	"context"
	"slices"
	"strings"
	"time"

	"acidgate/sql/types"
)

// Class says where in a query a Func may stand.
type Class uint8

// The classes.
const (
	Scalar Class = iota
	// Operator is infix with two arguments, and prefix with one.
	Operator
	// Aggregate may also be used with OVER.
	Aggregate
	// OrderedSet is an aggregate with WITHIN GROUP. Its arguments are the
	// direct ones, and then the sort key.
	OrderedSet
	Window
	// SetReturning gives rows of its result type, which are the elements of
	// the list that Eval returns. A struct result is a row of columns.
	SetReturning
)

// Env is what a function may know of its session.
type Env struct {
	// Context is the statement's. A function that waits ends when it does.
	Context context.Context
	Zone    *time.Location
	// TransactionStart is now(), and StatementStart statement_timestamp().
	TransactionStart, StatementStart time.Time
	// User is current_user.
	User, SessionUser, Catalog string
	// SearchPath names databases; the first is the current one.
	SearchPath []string
	// Temporary names the session's temporary database, if it has one.
	// CreatesTemporary says that the search path starts with that, even if it has none.
	Temporary        string
	CreatesTemporary bool
	ProcessID        int32
	// Setting returns what SHOW would, or 42704.
	Setting func(name string) (string, error)
	// SetSetting is set_config. It returns the value as SHOW will spell it.
	SetSetting func(name string, value types.Value, local bool) (string, error)
	// Objects is the catalog as the statement sees it.
	Objects   Objects
	Sequences Sequences
	// Memory, unless it is nil, is asked before a function makes a large value.
	Memory Memory
}

// Memory is what a statement's large values take.
type Memory interface {
	// AtLeast waits until the statement has that many bytes, or refuses.
	AtLeast(ctx context.Context, bytes int64) error
}

// RelationPath returns where a table's bare name is looked for. Unless the search
// path names them, the temporary database comes first, and then pg_catalog.
func (e *Env) RelationPath() []string {
	path := make([]string, 0, len(e.SearchPath)+2)
	for _, implied := range []string{e.Temporary, "pg_catalog"} {
		if implied != "" && !slices.Contains(e.SearchPath, implied) {
			path = append(path, implied)
		}
	}
	return append(path, e.SearchPath...)
}

// Objects are the things that a regclass, a regtype or the like refers to.
type Objects interface {
	// Find returns the reference of that kind that a name or a number denotes.
	Find(kind types.Kind, text string) (types.Value, error)
}

// Eval computes a function for one row. It may be called from many goroutines
// at once, and must not keep args. Unless the function is Volatile or comes from
// Define, it must not keep their strings or lists either.
type Eval func(env *Env, call *Call, args []types.Value) (types.Value, error)

// Func is one overload of a function or operator.
type Func struct {
	Name  string
	Class Class
	// Params are type names ("int4", "text[]") or PostgreSQL's pseudo-types
	// ("any", "anyelement", "anyarray", "anynonarray", "anycompatible", ...).
	Params []string
	// Variadic repeats the last of Params, zero or more times.
	Variadic bool
	// Returns is a name as in Params, unless ReturnsFor computes the type.
	Returns    string
	ReturnsFor func(args []types.Type) types.Type
	// ReturnsForConsts refines the result type by those arguments that are
	// constant. The others are nil.
	ReturnsForConsts func(call *Call, consts []*types.Value) (types.Type, error)
	// Adjust may change the Args of a call that was just resolved, or refuse
	// it. given are the types that the arguments have before any cast.
	Adjust func(call *Call, given []types.Type) error
	// OutName is the column that a SetReturning function gives in FROM, if it
	// is not named after the function.
	OutName string
	// CalledOnNull is false if any NULL argument makes the result NULL.
	CalledOnNull bool
	// Volatile is true if equal arguments may give different results within
	// one statement.
	Volatile bool
	// Effect is true of a volatile function that changes something, or waits.
	// It then matters for which rows it is called, and in what order.
	Effect bool
	// Draws says that the effect is only to take a value from a sequence, which may have gaps.
	Draws bool
	// Classifies is true of a function that goes by the cases or classes of characters, and so heeds Call.ASCII.
	Classifies bool
	// Eval is nil where only the engine computes the function.
	Eval Eval

	// foreign is set if Eval lies outside this package.
	foreign bool
}

// Call is an overload, with the types that it has at one place in a query.
type Call struct {
	Func *Func
	// Args are the types to which the arguments must be cast. Where a numeric
	// has no Precision, the value of an untyped literal decides it.
	Args   []types.Type
	Result types.Type
	// Cuts lets a product drop the digits that Result has no room for, since it is rounded next.
	Cuts bool
	// ASCII says that the collation gives no other characters a case or a class.
	ASCII bool

	// constant is set when every argument is. A numeric result then takes the
	// scale that its value needs, whatever Result says.
	constant bool
	// scratch and memos are nil, but in the copy of a Call that ForRows makes for one goroutine.
	scratch *types.Scratch
	memos   []any
}

// MarkEffect declares that f has an effect, and so is volatile.
func (f *Func) MarkEffect() { f.Volatile, f.Effect = true, true }

// Signature names the overload, as in "lpad(text,int4)".
func (f *Func) Signature() string {
	params := strings.Join(f.Params, ",")
	if f.Variadic {
		params += "..."
	}
	return f.Name + "(" + params + ")"
}

// Refine settles what depends on constant arguments, such as the scale of
// round(x, 2). consts holds the value of each, already cast to its type in
// Args, and nil for the others. Refine sizes each numeric in Args that had no
// Precision, and may change Result.
func (c *Call) Refine(consts []*types.Value) error {
	tight := make([]types.Type, len(c.Args))
	resized := false
	c.constant = len(consts) > 0
	for i, v := range consts {
		if v == nil {
			c.constant = false
			tight[i] = c.Args[i]
			continue
		}
		resized = resized || isUnsized(c.Args[i])
		c.Args[i] = types.Fit(c.Args[i], *v)
		tight[i] = Tighten(c.Args[i], *v)
	}
	if c.Func.ReturnsFor != nil {
		c.Result = c.Func.ReturnsFor(tight)
	} else if isPolymorphic(c.Func.Returns) && resized {
		if bound, ok := bindPolymorphic(c.Func.paramsFor(len(c.Args)), c.Args); ok {
			c.Result = bound.typeOf(c.Func.Returns)
		}
	}
	if c.Func.ReturnsForConsts == nil {
		return nil
	}
	result, err := c.Func.ReturnsForConsts(c, consts)
	if err == nil {
		c.Result = result
	}
	return err
}

// Tighten returns t with no more precision than the constant v needs, if t is
// a numeric. Its scale stays.
func Tighten(t types.Type, v types.Value) types.Type {
	if t.Kind == types.Numeric && !v.IsNull() {
		needed := max(decimalOf(v).integerDigits()+int(t.Scale), 1)
		t.Precision = int8(min(needed, int(t.Precision)))
	}
	return t
}
