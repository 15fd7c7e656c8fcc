package planner

import (
	pg "github.com/pganalyze/pg_query_go/v5"

	"acidgate/acid/catalog"
	"acidgate/planner/eval"
	"acidgate/planner/plan"
	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

// The parser bounds one text. These bound what views, and forms such as
// BETWEEN that repeat an operand, can make of it.
const (
	maxDepth      = 2500
	maxNodes      = 5_000_000
	maxExpansions = 2000
)

// maxListed bounds each list whose entries are compared with one another, or
// become a chain. It is PostgreSQL's limit on a select list.
const maxListed = 1664

func needFew(n int, what string) {
	if n > maxListed {
		fail(nowhere, sqlerr.TooManyColumns, "%s can have at most %d entries", what, maxListed)
	}
}

// nowhere is the location of an error that has none.
const nowhere = -1

// binder is the state of one statement's binding.
type binder struct {
	env *Env

	describing bool
	paramTypes []types.Type
	inputs     *Inputs
	// reusable is nil unless the plan may serve later executions.
	reusable *Reusable

	// view is the view whose text is being bound, if any.
	view      *catalog.Table
	views     []*catalog.Table
	relations map[string]catalog.ID
	// unfenced has the relation of each view that fenceViews has yet to judge.
	unfenced map[*plan.Relation]*catalog.Table
	// home is set while stored text is bound, to the database of its object.
	// resolver is set if a new definition is bound, to be stored.
	home     *catalog.ID
	resolver *resolver
	// uses leaves out the table that is written, which is changed.
	uses    []plan.Use
	changed *target
	// named, if it is set, is told of each column of a table that the text names.
	named func(catalog.ID, catalog.ColumnID)

	// blocks says which SELECT block has each relation in its FROM.
	blocks map[*plan.Relation]*block
	// nullable holds the relations that an outer join may fill with NULLs.
	nullable map[*plan.Relation]bool
	// witnessed lists those of them that were given a column which tells whether it did.
	witnessed []*plan.Relation
	// failed holds the constant expressions whose evaluation is an error. It
	// is raised only if the expression is still there at the end, since
	// CASE WHEN false THEN 1/0 END is no error.
	failed map[plan.Expr]error

	settings   settingCalls
	collations collations

	// outermost is the one SELECT that may have FOR UPDATE.
	outermost *pg.SelectStmt
	rowLocks  []plan.RowLock

	depth, nodes, expansions int
	// brief says that what is being bound will not stay in the plan.
	brief bool
	// bytes is about what the plan takes, and reserved how much the environment has granted.
	bytes, reserved int64
	// large are the computed constants that count towards bytes.
	large []*plan.Const
}

func newBinder(env *Env) *binder {
	return &binder{
		env:       env,
		inputs:    &Inputs{Context: eval.Context{Session: env.Session}},
		relations: map[string]catalog.ID{},
		blocks:    map[*plan.Relation]*block{},
		nullable:  map[*plan.Relation]bool{},
		failed:    map[plan.Expr]error{},
	}
}

// descend counts one more level of nesting. The caller defers ascend.
func (b *binder) descend() {
	b.spend()
	if b.depth++; b.depth > maxDepth {
		fail(nowhere, sqlerr.StatementTooComplex, "statement is nested more than %d deep, counting its views", maxDepth)
	}
}

func (b *binder) ascend() { b.depth-- }

func (b *binder) spend() {
	if b.brief {
		return
	}
	b.hold(bytesPerNode)
	if b.nodes++; b.nodes > maxNodes {
		fail(nowhere, sqlerr.StatementTooComplex, "statement expands to more than %d expressions", maxNodes)
	}
}

// bytesPerNode is about what an expression takes, in a plan and in what runs that.
const bytesPerNode = 1 << 10

// hold counts memory that the plan takes.
func (b *binder) hold(bytes int) {
	const step = 256 << 10
	if b.bytes += int64(bytes); b.bytes > b.reserved+step && b.env.Reserve != nil {
		b.reserved = b.bytes
		check(nowhere, b.env.Reserve(b.bytes))
	}
}

// again returns e, to stand in one more place, and counts its size again.
func (b *binder) again(e plan.Expr) plan.Expr {
	plan.Visitor{Expr: func(plan.Expr) bool {
		b.spend()
		return true
	}}.Walk(e)
	return e
}

// bindError is the only panic that the package recovers.
type bindError struct{ err *sqlerr.Error }

// raise makes the value with which to panic.
func raise(location int32, err error) bindError {
	return bindError{sqlerr.From(err).At(int(location))}
}

// fail stops binding with a new error.
func fail(location int32, code sqlerr.Code, format string, args ...any) {
	panic(raise(location, sqlerr.New(code, format, args...)))
}

// unsupported stops binding with 0A000.
func unsupported(location int32, format string, args ...any) {
	panic(raise(location, sqlerr.Unsupported(format, args...)))
}

// check stops binding if err is an error.
func check(location int32, err error) {
	if err != nil {
		panic(raise(location, err))
	}
}

// guarded runs f and returns the error with which it stopped, if it did.
func guarded[T any](f func() T) (result T, err error) {
	defer func() {
		switch r := recover().(type) {
		case nil:
		case bindError:
			err = r.err
		default:
			panic(r)
		}
	}()
	return f(), nil
}

// stored binds text from the catalog. A position in that text would point at
// nothing in the user's statement, so errors lose theirs.
func stored[T any](f func() T) T {
	result, err := guarded(f)
	if err != nil {
		stripped := *sqlerr.From(err)
		stripped.Position = 0
		panic(bindError{&stripped})
	}
	return result
}
