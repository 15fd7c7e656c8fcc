// Package ddl runs the statements that change the catalog, and the SHOW and
// DESCRIBE statements that read it, inside the caller's transaction.
//
// It answers with PostgreSQL's command tags, SQLSTATEs and notices, and with
// Hive's result columns. What SHOW CREATE TABLE returns creates an equal table.
package ddl

import (
	"cmp"
	"context"
	"reflect"
	"strings"

	"github.com/apache/arrow/go/v15/arrow"

	"acidgate/acid"
	"acidgate/acid/catalog"
	"acidgate/acid/txn"
	"acidgate/exec/dml"
	"acidgate/planner"
	"acidgate/planner/plan"
	"acidgate/sql"
	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

// Env is where a statement runs.
type Env struct {
	Statement *txn.Statement
	Warehouse *acid.Warehouse
	// Planner reads the catalog as Statement saw it when the attempt began.
	Planner *planner.Env
	Notice  func(*sqlerr.Error)
	// Write locks and runs a bound INSERT as part of Statement, and returns
	// the number of rows that it wrote.
	Write   func(context.Context, *plan.Statement) (int64, error)
	Auditor dml.Auditor
	// Setting checks the SET of ALTER ROLE.
	Setting func(*sql.SetVariable) (catalog.Setting, error)
	// MayReset fails for a setting that the session's role may not take from a role.
	MayReset func(name string) error
	// AdminPasswordFixed says that the server's environment gives admin's password.
	AdminPasswordFixed bool
}

// Result is what a statement returns. Rows has the statement's Columns.
type Result struct {
	Tag  string
	Rows types.Batch
}

// attempt is one run of one statement.
type attempt struct {
	Env
	tag     string
	notices []*sqlerr.Error
	rows    [][]types.Value
}

func (a *attempt) notice(code sqlerr.Code, format string, args ...any) {
	a.notices = append(a.notices, sqlerr.New(code, format, args...))
}

// skip turns an error that IF EXISTS or IF NOT EXISTS allows into a notice.
func (a *attempt) skip(code sqlerr.Code, err error) { a.notice(code, "%v, skipping", err) }

// addRow adds a row of text, in which an empty string is NULL.
func (a *attempt) addRow(cells ...string) {
	row := make([]types.Value, len(cells))
	for i, cell := range cells {
		row[i] = textOrNull(cell)
	}
	a.rows = append(a.rows, row)
}

func textOrNull(s string) types.Value {
	if s == "" {
		return types.Null
	}
	return types.NewString(s)
}

// handler runs one type of statement. Those with columns only read.
type handler struct {
	columns []types.Field
	run     func(*attempt, context.Context, sql.Statement) error
}

var handlers = map[reflect.Type]handler{}

// handle registers a method. Its columns are text unless they say name:bigint.
func handle[S sql.Statement](run func(*attempt, context.Context, S) error, columns ...string) {
	h := handler{run: func(a *attempt, ctx context.Context, s sql.Statement) error { return run(a, ctx, s.(S)) }}
	for _, column := range columns {
		field := types.Field{Name: column, Type: types.Of(types.Text)}
		if name, ok := strings.CutSuffix(column, ":bigint"); ok {
			field = types.Field{Name: name, Type: types.Of(types.Int8)}
		}
		h.columns = append(h.columns, field)
	}
	handlers[reflect.TypeFor[S]()] = h
}

func init() {
	handle((*attempt).createCatalog)
	handle((*attempt).alterCatalog)
	handle((*attempt).dropCatalog)
	handle((*attempt).createDatabase)
	handle((*attempt).alterDatabase)
	handle((*attempt).dropDatabase)
	handle((*attempt).createTable)
	handle((*attempt).createView)
	handle((*attempt).drop)
	handle((*attempt).alterProperties)
	handle((*attempt).rename)
	handle((*attempt).renameDatabase)
	handle((*attempt).comment)
	handle((*attempt).truncate)
	handle((*attempt).addPartitions)
	handle((*attempt).dropPartitions)

	handle((*attempt).describe, "col_name", "data_type", "comment")
	handle((*attempt).describeCatalog, "info_name", "info_value")
	handle((*attempt).describeDatabase, "info_name", "info_value")
	handle((*attempt).showCatalogs, "catalog_name")
	handle((*attempt).showDatabases, "database_name")
	handle((*attempt).showTables, "tab_name")
	handle((*attempt).showColumns, "field")
	handle((*attempt).showPartitions, "partition")
	handle((*attempt).showProperties, "prpt_name", "prpt_value")
	handle((*attempt).showCreate, "createtab_stmt")
	handle((*attempt).showFiles, "partition_name", "bucket:bigint", "kind", "path", "row_count:bigint", "bytes:bigint", "state")
}

// Columns describes the statement's rows. It is nil if there are none.
func Columns(stmt sql.Statement) []types.Field { return handlers[reflect.TypeOf(stmt)].columns }

// Operation names the statement, as its command tag does.
func Operation(stmt sql.Statement) string {
	switch s := stmt.(type) {
	case *sql.CreateCatalog:
		return "CREATE CATALOG"
	case *sql.AlterCatalog:
		return "ALTER CATALOG"
	case *sql.DropCatalog:
		return "DROP CATALOG"
	case *sql.AlterDatabase:
		return "ALTER " + strings.ToUpper(databaseNoun(s.Schema))
	case *sql.RenameDatabase:
		return "ALTER " + strings.ToUpper(databaseNoun(s.Schema))
	case *sql.Comment:
		return "COMMENT"
	case *sql.CreateDatabase:
		return "CREATE " + strings.ToUpper(databaseNoun(s.Schema))
	case *sql.DropDatabase:
		return "DROP " + strings.ToUpper(databaseNoun(s.Schema))
	case *sql.CreateTable:
		if s.Query != nil {
			return "CREATE TABLE AS"
		}
		return "CREATE TABLE"
	case *sql.CreateView:
		return "CREATE VIEW"
	case *sql.Drop:
		return "DROP " + strings.ToUpper(relationNoun(s.View, s.Sequence))
	case *sql.AlterProperties:
		return "ALTER " + strings.ToUpper(relationNoun(s.View, s.Sequence))
	case *sql.Rename:
		return "ALTER " + strings.ToUpper(relationNoun(s.View, s.Sequence))
	case *sql.AddPartitions, *sql.DropPartitions:
		return "ALTER TABLE"
	case *sql.Repair:
		return "MSCK"
	case *sql.Truncate:
		return "TRUNCATE TABLE"
	}
	return cmp.Or(accessOperation(stmt), keyOperation(stmt), "SHOW")
}

func databaseNoun(schema bool) string {
	if schema {
		return "schema"
	}
	return "database"
}

func relationNoun(view, sequence bool) string {
	if sequence {
		return "sequence"
	}
	if view {
		return "view"
	}
	return "table"
}

// Run makes one attempt at a statement. After an error the
// caller rolls the statement back, or restarts it if that is txn.ErrRerun.
// Notices are sent only on success, so that a restart does not repeat them.
func Run(ctx context.Context, env Env, stmt sql.Statement) (Result, error) {
	h := handlers[reflect.TypeOf(stmt)]
	a := &attempt{Env: env, tag: Operation(stmt)}
	if err := h.run(a, ctx, stmt); err != nil {
		return Result{}, err
	}
	rows := types.Batch{Rows: len(a.rows), Columns: make([]arrow.Array, len(h.columns))}
	for i, column := range h.columns {
		builder := types.NewBuilder(column.Type)
		for _, row := range a.rows {
			if err := builder.Append(row[i]); err != nil {
				return Result{}, err
			}
		}
		rows.Columns[i] = builder.Finish()
	}
	for _, notice := range a.notices {
		env.Notice(notice)
	}
	return Result{Tag: a.tag, Rows: rows}, nil
}
