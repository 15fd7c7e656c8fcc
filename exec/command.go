package exec

import (
	"context"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"acidgate/exec/compaction"
	"acidgate/exec/ddl"
	"acidgate/exec/syscat"
	"acidgate/planner"
	"acidgate/planner/plan"
	"acidgate/sql"
	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

// describer fills in a prepared statement's parameters and columns.
type describer func(*Session, *planner.Env, *Prepared) error

// command is how one kind of statement is prepared and run. describe is nil if
// it has neither parameters nor rows, and run if it is not supported.
type command struct {
	run      func(*execution) (*Result, error)
	describe describer
}

func commandFor(stmt sql.Statement) command {
	if ddl.Handles(stmt) {
		return command{(*execution).define, returning(ddl.Columns(stmt))}
	}
	if compaction.Handles(stmt) {
		return command{(*execution).compact, describeCompaction}
	}
	switch stmt := stmt.(type) {
	case *sql.Insert, *sql.Merge:
		return command{(*execution).manipulate, describePlan}
	case *sql.Prepare:
		return command{run: (*execution).prepare}
	case *sql.Explain:
		if sql.NodeOf(stmt.Statement).GetExecuteStmt() != nil {
			return command{(*execution).execute, returning(explainColumns)}
		}
		return command{(*execution).explain, describeExplain}
	case *sql.Restore:
		return command{(*execution).restore, describePlan}
	case *sql.MoveTable:
		return command{run: (*execution).moveTable}
	case *sql.LoadData:
		return command{run: (*execution).loadData}
	case *sql.TakeOver:
		return command{run: (*execution).takeOver}
	case *sql.Backup:
		return command{run: (*execution).backup}
	case *sql.ShowBackups:
		return command{(*execution).showBackups, returning(syscat.Backups.Columns())}
	case *sql.ReleaseBackup:
		return command{run: (*execution).releaseBackup}
	case *sql.CheckTables:
		return command{(*execution).checkTables, returning(syscat.Findings(nil).Columns())}
	case *sql.Use:
		return command{run: (*execution).use}
	case *sql.Set:
		if stmt.Show {
			return command{(*execution).showKey, returning(showKeyColumns)}
		}
		return command{run: (*execution).setKey}
	case *sql.Lock:
		return command{run: (*execution).lockTables}
	case *sql.ShowLocks:
		return command{(*execution).showLocks, returning(syscat.Locks.Columns())}
	case *sql.ShowTransactions:
		return command{(*execution).showTransactions, returning(syscat.Transactions.Columns())}
	case *sql.AbortTransactions:
		return command{run: (*execution).abortTransactions}
	case *sql.Postgres:
		switch stmt.Node.GetNode().(type) {
		case *pg.Node_SelectStmt, *pg.Node_UpdateStmt, *pg.Node_DeleteStmt:
			return command{(*execution).manipulate, describePlan}
		case *pg.Node_CopyStmt:
			return command{run: (*execution).copy}
		case *pg.Node_VariableSetStmt:
			return command{run: (*execution).setVariable}
		case *pg.Node_VariableShowStmt:
			return command{(*execution).showVariable, describeShow}
		case *pg.Node_ExecuteStmt:
			return command{(*execution).execute, describeExecute}
		case *pg.Node_DeclareCursorStmt:
			return command{(*execution).declare, describeDeclare}
		case *pg.Node_FetchStmt:
			return command{(*execution).fetch, describeFetch}
		case *pg.Node_ClosePortalStmt:
			return command{run: (*execution).closeCursor}
		case *pg.Node_CheckPointStmt:
			return command{run: (*execution).checkpoint}
		case *pg.Node_UnlistenStmt:
			return command{run: (*execution).unlisten}
		case *pg.Node_ConstraintsSetStmt:
			return command{run: (*execution).setConstraints}
		case *pg.Node_DeallocateStmt:
			return command{run: (*execution).deallocate}
		case *pg.Node_DiscardStmt:
			return command{run: (*execution).discard}
		}
	}
	return command{}
}

func returning(fields []types.Field) describer {
	return func(_ *Session, _ *planner.Env, p *Prepared) error {
		p.Columns, p.ReturnsRows = columnsOf(fields), fields != nil
		return nil
	}
}

func (x *execution) node() *pg.Node { return x.syntax.(*sql.Postgres).Node }

// statementNames has the statements that are not called what their node is.
var statementNames = map[string]string{
	"comment":          "COMMENT ON this kind of object",
	"refresh_mat_view": "REFRESH MATERIALIZED VIEW", "sec_label": "SECURITY LABEL",
}

func (x *execution) refuse() (*Result, error) {
	postgres, ok := x.syntax.(*sql.Postgres)
	if !ok {
		return nil, sqlerr.Unsupported("this statement")
	}
	message := postgres.Node.ProtoReflect()
	kind := strings.TrimSuffix(string(message.WhichOneof(message.Descriptor().Oneofs().Get(0)).Name()), "_stmt")
	name := statementNames[kind]
	if name == "" {
		name = strings.ToUpper(strings.ReplaceAll(kind, "_", " "))
	}
	return nil, sqlerr.Unsupported("%s", name)
}

// define runs DDL, and the statements that list the catalog.
func (x *execution) define() (*Result, error) {
	operation := ddl.Operation(x.syntax)
	if ddl.Writes(x.syntax) {
		if err := x.checkWritable(operation); err != nil {
			return nil, err
		}
	}
	return x.attempt(operation, func() (*Result, error) {
		if err := x.permitRemoval(); err != nil {
			return nil, err
		}
		if err := x.makeTemporaryHome(); err != nil {
			return nil, err
		}
		result, err := ddl.Run(x.ctx, ddl.Env{
			Statement: x.statement, Warehouse: x.gateway.warehouse, Planner: x.env, Notice: x.noticeOrWarn, Auditor: auditor{x},
			Setting: x.roleSetting, MayReset: x.maySet, AdminPasswordFixed: x.gateway.adminPasswordFixed,
			Write: func(_ context.Context, p *plan.Statement) (int64, error) {
				if err := x.lock(p); err != nil {
					return 0, err
				}
				return x.write(p)
			},
		}, x.syntax)
		if err == nil && ddl.Writes(x.syntax) {
			// As in PostgreSQL, DDL counts as the transaction's first query.
			x.statement.Snapshot()
		}
		if fields := ddl.Columns(x.syntax); fields != nil {
			return listing(result.Tag, fields, result.Rows), err
		}
		return done(result.Tag), err
	})
}
