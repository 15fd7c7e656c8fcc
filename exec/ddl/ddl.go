// Package ddl runs the statements that change the catalog, inside the caller's transaction.
//
// It answers with PostgreSQL's SQLSTATEs and notices. After an error the caller rolls
// the statement back, or restarts it if that is txn.ErrRerun.
package ddl

import (
	"context"

	"acidgate/acid"
	"acidgate/acid/catalog"
	"acidgate/acid/txn"
	"acidgate/exec/dml"
	"acidgate/planner"
	"acidgate/planner/define"
	"acidgate/planner/plan"
	"acidgate/sql"
	"acidgate/sql/sqlerr"
)

// Env is where one attempt at a statement runs. Its methods return the parts of the
// package, and the methods of those are the statements.
type Env struct {
	Statement *txn.Statement
	Warehouse *acid.Warehouse
	// Planner reads the catalog as Statement saw it when the attempt began.
	Planner *planner.Env
	// Write locks and runs the bound INSERT of CREATE TABLE AS, as part of Statement.
	Write   func(context.Context, *plan.Statement) error
	Auditor dml.Auditor
	// Setting checks the SET of ALTER ROLE.
	Setting func(*sql.SetVariable) (catalog.Setting, error)
	// MayReset fails for a setting that the session's role may not take from a role.
	MayReset func(name string) error
	// AdminPasswordFixed says that the server's environment gives admin's password.
	AdminPasswordFixed bool

	Notices Notices
}

// current returns the planner's Env with the statement's own changes so far.
func current(statement *txn.Statement, began *planner.Env) *planner.Env {
	env, set := *began, statement.Catalog()
	env.Catalog, env.Subject = set, env.Subject.In(set)
	if own := began.Catalog.Database(0, catalog.TemporaryAlias); own != nil {
		env.Catalog = catalog.WithTemporary(set, own.ID)
	}
	return &env
}

// altered returns what an ALTER names. It is nil after an error, or if IF EXISTS
// lets it be missing.
func altered(env *planner.Env, notices *Notices, target sql.Altered) (*catalog.Table, error) {
	t, err := planner.FindTable(env, target.Table)
	switch {
	case target.MissingOK && sqlerr.Is(err, sqlerr.UndefinedTable):
		notices.skip(sqlerr.SuccessfulCompletion, err)
		return nil, nil
	case err == nil && (target.View || target.Sequence) && t.Noun() != target.Noun():
		return nil, define.WrongKind(t, target.Noun())
	}
	return t, err
}
