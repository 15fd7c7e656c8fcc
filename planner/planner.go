// Package planner binds a statement to the catalog. It resolves every name,
// gives every expression and parameter its PostgreSQL type, folds constants,
// lowers UPDATE, DELETE and MERGE to a query, and finds the predicates by
// which a scan may skip data.
//
// Binding recurses deeply and stops at the first mistake, so inside the
// package an error is a panic of a bindError. Every exported function turns
// it back into an error.
package planner

import (
	pg "github.com/pganalyze/pg_query_go/v5"

	"acidgate/acid/catalog"
	"acidgate/acid/catalog/auth"
	"acidgate/planner/builtin"
	"acidgate/planner/plan"
	"acidgate/sql"
	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

// Env is all that a statement's meaning depends on.
type Env struct {
	Catalog catalog.Reader
	// Session's Catalog and SearchPath resolve names.
	Session *builtin.Env
	// Subject is who the statement runs as. Binding asks only that it may look
	// in the catalogs and databases named; a plan's Uses say what else it needs.
	Subject auth.Subject
	// System returns the server's own relation of that name, or nil.
	System func(database, name string) plan.SystemRelation
	// StrictPartitions is hive.exec.dynamic.partition.mode=strict.
	StrictPartitions bool
	// History is nil where no past version can be read.
	History History
	// DefinesView says that the statement is the query of a new view.
	DefinesView bool
	// InputTypes, if set, are those of the columns that COPY or LOAD DATA reads,
	// whose values have made an elastic one grow.
	InputTypes []types.Type
	// Reserve, unless it is nil, is told as a large plan grows how many bytes it has come to. It may wait, or refuse.
	Reserve func(bytes int64) error
}

// Describe binds a statement whose parameters have no values. It infers the
// types that are Unknown or missing in paramTypes. The plan cannot be run.
func Describe(env *Env, stmt sql.Statement, paramTypes []types.Type) (*plan.Statement, error) {
	b := newBinder(env)
	b.describing = true
	b.paramTypes = append([]types.Type(nil), paramTypes...)
	return guarded(func() *plan.Statement { return b.finish(b.statement(stmt)) })
}

// Plan binds a statement for one execution: its parameters, and functions
// such as now(), become constants.
func Plan(env *Env, stmt sql.Statement, paramTypes []types.Type, args []types.Value) (*plan.Statement, error) {
	b := newBinder(env)
	b.paramTypes, b.inputs.Args = paramTypes, args
	return guarded(func() *plan.Statement { return b.finish(b.statement(stmt)) })
}

// PlanQueryInto plans the insert of CREATE TABLE AS: the query's columns go
// to the table's by position.
func PlanQueryInto(env *Env, query sql.Statement, table *catalog.Table) (*plan.Statement, error) {
	b := newBinder(env)
	return guarded(func() *plan.Statement {
		source, ok := query.(*sql.Select)
		if !ok {
			fail(nowhere, sqlerr.SyntaxError, "a table can be created only from a SELECT")
		}
		t := b.targetOf(table, table.Name)
		t.override, t.write.Keys = pg.OverridingKind_OVERRIDING_SYSTEM_VALUE, table.EnforcedKeys()
		rows := b.query(b.rootScope(), source.Stmt)
		into := insertColumns{places: t.allColumns(), location: func(int) int32 { return nowhere }}
		return b.finish(b.insertQuery(b.rootScope(), t, into, rows, nil))
	})
}

// CheckConstraint reports what is wrong with a table's CHECK constraint.
func CheckConstraint(env *Env, table *catalog.Table, check catalog.Check) error {
	_, err := guarded(func() plan.Expr {
		b := newBinder(env)
		rel := &plan.Relation{Columns: fieldsOf(table.Columns)}
		return b.check(table, check, refsTo(rel))
	})
	return err
}

// Constant evaluates a value in a PARTITION clause, for a column of type t.
func Constant(env *Env, node *pg.Node, t types.Type) (types.Value, error) {
	b := newBinder(env)
	return guarded(func() types.Value { return b.partitionValue(b.rootScope(), node, t) })
}

func (b *binder) statement(stmt sql.Statement) *plan.Statement {
	switch stmt := stmt.(type) {
	case *sql.Insert:
		return b.insert(stmt)
	case *sql.Restore:
		return b.restore(stmt)
	case *sql.Merge:
		return b.merge(stmt)
	case *sql.Select:
		return b.selectStatement(stmt.Stmt)
	case *sql.Update:
		return b.update(stmt.Stmt)
	case *sql.Delete:
		return b.delete(stmt.Stmt)
	case *sql.Copy:
		return b.copy(stmt.Stmt)
	}
	panic(raise(nowhere, sqlerr.Unsupported("a plan for this kind of statement")))
}

func (b *binder) selectStatement(node *pg.SelectStmt) *plan.Statement {
	b.outermost = node
	q := b.typedQuery(b.rootScope(), node)
	orderNaturally(q)
	stmt := queryStatement(q)
	stmt.RowLocks = b.rowLocks
	stmt.Columns = stmt.Columns[:len(q.Columns)-len(b.rowLocks)*len(plan.IdentityColumns)]
	return stmt
}

// finish fills in what is known only once the whole statement is bound.
func (b *binder) finish(s *plan.Statement) *plan.Statement {
	s.Params, s.Relations, s.Views, s.Uses = b.settledParams(), b.relations, b.views, b.allUses()
	if b.changed != nil {
		s.Write.Keys = b.changed.keysToVerify()
		s.Write.AnyOrder = (s.Write.Verb == "UPDATE" || s.Write.Verb == "DELETE") && !s.ReturnsRows && !s.Query.IsVolatile()
	}
	checkEffects(s)
	queries := []*plan.Query{s.Query}
	if w := s.Write; w != nil && w.Conflict != nil && w.Conflict.Update != nil {
		queries = append(queries, w.Conflict.Update.Query)
	}
	for _, q := range queries {
		s.Scans = b.appendScans(s.Scans, q)
	}
	b.prune(queries)
	for _, q := range queries {
		b.fenceViews(q)
	}
	b.checkSettingCalls(s)
	return s
}

// appendScans adds a query's scans, tells them which columns it reads, and raises the errors of its constants.
func (b *binder) appendScans(scans []*plan.Scan, q *plan.Query) []*plan.Scan {
	seen := map[*plan.Scan]bool{}
	plan.Visitor{
		Expr: func(e plan.Expr) bool {
			b.raiseIfFailed(e)
			if sub, ok := e.(*plan.Subquery); ok {
				checkCorrelated(sub.Query)
			} else if ref, ok := e.(*plan.Ref); ok && ref.Relation.Scan != nil {
				ref.Relation.Scan.Use(ref.Column)
			}
			return true
		},
		Relation: func(rel *plan.Relation) {
			if rel.Scan == nil && rel.CTE == nil {
				checkCorrelated(selectFrom(rel, nil))
			}
			if rel.Scan != nil && !seen[rel.Scan] {
				seen[rel.Scan] = true
				scans = append(scans, rel.Scan)
			}
		},
	}.WalkQuery(q)
	return scans
}

// resultColumns describes the columns of q from start up to end.
func resultColumns(q *plan.Query, start, end int) []plan.Column {
	columns := make([]plan.Column, 0, end-start)
	for i := start; i < end; i++ {
		column := plan.Column{Field: q.Columns[i]}
		column.Table, column.Number = origin(q, i)
		columns = append(columns, column)
	}
	return columns
}

// origin returns the table and column number that a column of q merely passes on.
func origin(q *plan.Query, i int) (catalog.ID, int) {
	if q.Select == nil {
		return 0, 0
	}
	ref, ok := q.Select.Outputs[i].(*plan.Ref)
	if !ok {
		return 0, 0
	}
	switch rel := ref.Relation; {
	case rel.Scan != nil && rel.Scan.Table != nil && rel.Scan.Past == nil && ref.Column < len(rel.Scan.Table.Columns):
		return rel.Scan.Table.ID, ref.Column + 1
	case rel.Query != nil:
		return origin(rel.Query, ref.Column)
	case rel.CTE != nil:
		return origin(rel.CTE.Query, ref.Column)
	}
	return 0, 0
}
