package sql

import pg "github.com/pganalyze/pg_query_go/v5"

// Begin is BEGIN, or START TRANSACTION if Start.
type Begin struct {
	source
	Start bool
	Modes []TransactionMode
}

// TransactionMode is one mode of BEGIN or SET TRANSACTION, as a setting and its value.
type TransactionMode struct{ Setting, Value string }

// Commit is COMMIT or END.
type Commit struct {
	source
	Chain bool
}

// Rollback is ROLLBACK or ABORT.
type Rollback struct {
	source
	Chain bool
}

// Savepoint is SAVEPOINT.
type Savepoint struct {
	source
	Name string
}

// ReleaseSavepoint is RELEASE SAVEPOINT.
type ReleaseSavepoint struct {
	source
	Name string
}

// RollbackTo is ROLLBACK TO SAVEPOINT.
type RollbackTo struct {
	source
	Name string
}

// SetConstraints is SET CONSTRAINTS, of some that are Named or else of all.
type SetConstraints struct {
	source
	Named bool
}

func transactionControl(n *pg.TransactionStmt) Statement {
	switch n.Kind {
	case pg.TransactionStmtKind_TRANS_STMT_BEGIN, pg.TransactionStmtKind_TRANS_STMT_START:
		return &Begin{Start: n.Kind == pg.TransactionStmtKind_TRANS_STMT_START, Modes: transactionModes(n.Options)}
	case pg.TransactionStmtKind_TRANS_STMT_COMMIT:
		return &Commit{Chain: n.Chain}
	case pg.TransactionStmtKind_TRANS_STMT_ROLLBACK:
		return &Rollback{Chain: n.Chain}
	case pg.TransactionStmtKind_TRANS_STMT_SAVEPOINT:
		return &Savepoint{Name: n.SavepointName}
	case pg.TransactionStmtKind_TRANS_STMT_RELEASE:
		return &ReleaseSavepoint{Name: n.SavepointName}
	case pg.TransactionStmtKind_TRANS_STMT_ROLLBACK_TO:
		return &RollbackTo{Name: n.SavepointName}
	}
	return &Unsupported{Feature: "two-phase commit"}
}

func transactionModes(options []*pg.Node) (modes []TransactionMode) {
	for _, option := range options {
		mode := option.GetDefElem()
		modes = append(modes, TransactionMode{mode.Defname, constantText(mode.Arg.GetAConst())})
	}
	return modes
}
