package planner

import (
	"slices"
	"time"

	pg "github.com/pganalyze/pg_query_go/v5"

	"acidgate/acid/catalog"
	"acidgate/planner/plan"
	"acidgate/sql"
	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

// History answers for the past of tables. An error says why it cannot be read.
type History interface {
	DefinitionAt(t *catalog.Table, version int64) (*catalog.Table, error)
	// VersionAt gives the instant in an error as it is spelled.
	VersionAt(t *catalog.Table, instant time.Time, spelled string) (int64, error)
	Retention(t *catalog.Table) time.Duration
	// OldestRetained returns a version before which none is within the retention.
	OldestRetained(t *catalog.Table) (int64, error)
}

const changesFunction = sql.ChangesFunction

// tableWithPast resolves the table whose history a statement reads.
func (b *binder) tableWithPast(s scope, name *pg.RangeVar) *catalog.Table {
	if s.cteRelation(name) != nil || b.system(name) != nil {
		fail(name.Location, sqlerr.WrongObjectType, `"%s" has no history: it is not a table`, name.Relname)
	}
	table := b.table(name)
	switch {
	case !table.IsTable():
		fail(name.Location, sqlerr.WrongObjectType, `"%s" has no history: it is a %s`, name.Relname, table.Noun())
	case !table.Transactional:
		fail(name.Location, sqlerr.FeatureNotSupported, `table "%s" has no history: it is not transactional`, name.Relname)
	case b.env.History == nil:
		unsupported(name.Location, "reading a table's history here")
	case b.view == nil:
		// Even the errors tell of the table's past.
		check(nowhere, b.env.Subject.Need(table.ID, catalog.Select))
	}
	b.onlyOnce()
	b.note(plan.Use{Table: table.ID, Privileges: catalog.Select, Past: true})
	return table
}

// fixed binds an argument that must be known before the statement runs. While a
// statement is described, one with a parameter is not known yet.
func (b *binder) fixed(s scope, what string, node *pg.Node, t types.Type) (v types.Value, known bool) {
	e := b.argumentOf(what, b.expr(s.seeing().in(clause{name: what}), node), t, at(node))
	if c, ok := e.(*plan.Const); ok {
		if c.IsNull() {
			fail(locationOf(node), sqlerr.NullValueNotAllowed, "argument of %s must not be null", what)
		}
		return c.Value(), true
	}
	plan.Visitor{Expr: func(e plan.Expr) bool {
		check(locationOf(node), b.failed[e])
		return true
	}}.Walk(e)
	isParam := func(e plan.Expr) bool { _, ok := e.(*plan.Param); return ok }
	if !plan.Contains(e, isParam) {
		check(locationOf(node), sqlerr.New(sqlerr.FeatureNotSupported, "argument of %s must be a constant", what).
			WithHint("Run the query that finds it first, and pass its result."))
	}
	return types.Null, false
}

// version binds the point of AS OF or RESTORE.
func (b *binder) version(s scope, what string, table *catalog.Table, asOf sql.AsOf) (version int64, known bool) {
	if !asOf.ByTime {
		v, known := b.fixed(s, what, asOf.Point, int8Type)
		return v.Int(), known
	}
	t := types.Of(types.TimestampTZ)
	v, known := b.fixed(s, what, asOf.Point, t)
	if !known || b.onlyNamesColumns() {
		return 0, false
	}
	version, err := b.env.History.VersionAt(table, time.UnixMicro(v.Int()), string(types.AppendText(nil, t, v, b.env.Session.Zone)))
	check(locationOf(asOf.Point), err)
	return version, true
}

// onlyNamesColumns reports whether a stored view is being described, which must
// work after its version has been cleaned.
func (b *binder) onlyNamesColumns() bool { return b.describing && b.view != nil }

// definitionAt returns the definition in whose columns a version is read. A view
// must keep its columns, so it reads the past in the present ones.
func (b *binder) definitionAt(table *catalog.Table, version int64, location int32) *catalog.Table {
	if b.onlyNamesColumns() {
		return table
	}
	b.needRetained(table, version, location)
	then, err := b.env.History.DefinitionAt(table, version)
	if check(location, err); b.view != nil || b.env.DefinesView {
		return table
	}
	return then
}

// pastItem offers the columns of a definition, with rows from the past.
func (b *binder) pastItem(s scope, definition *catalog.Table, past *plan.Past) *item {
	it := b.tableItem(s, definition)
	scan := it.relation.Scan
	scan.Name, scan.Past = QualifiedName(b.env.Catalog, past.Current), past
	it.relation.Name, it.table = past.Current.Name, past.Current
	return it
}

// asOfItem binds a table with FOR SYSTEM_VERSION or FOR SYSTEM_TIME.
func (b *binder) asOfItem(s scope, asOf sql.AsOf) *item {
	table := b.tableWithPast(s, asOf.Table)
	definition := table
	version, known := b.version(s, "AS OF", table, asOf)
	if known {
		definition = b.definitionAt(table, version, locationOf(asOf.Point))
	}
	it := b.pastItem(s, definition, &plan.Past{Current: table, Version: version})
	it.name, it.columns = asOf.Table.Relname, b.knownToView(table, b.withoutDropped(table, definition, it.columns))
	return it.rename(asOf.Table.Alias)
}

// changesCall returns the call, if an item of FROM is table_changes.
func changesCall(node *pg.RangeFunction) *pg.FuncCall {
	call := node.Functions[0].GetList().Items[0].GetFuncCall()
	name := stringsOf(call.GetFuncname())
	if !slices.Equal(name, []string{changesFunction}) && !slices.Equal(name, []string{systemDatabase, changesFunction}) {
		return nil
	}
	if len(node.Functions) > 1 || node.Ordinality || len(node.Coldeflist) > 0 {
		unsupported(call.Location, "%s with WITH ORDINALITY, ROWS FROM or a column definition list", changesFunction)
	}
	return call
}

// changesItem binds table_changes(table, from [, to]).
func (b *binder) changesItem(s scope, call *pg.FuncCall) *item {
	if needPlainCall(changesFunction, call); len(call.Args) != 2 && len(call.Args) != 3 {
		check(call.Location, sqlerr.New(sqlerr.UndefinedFunction, "function %s does not take %d arguments", changesFunction, len(call.Args)).
			WithHint("Call it as %s('database.table', from_version [, to_version]).", changesFunction))
	}
	written, known := b.fixed(s, changesFunction, call.Args[0], textType)
	if !known {
		fail(locationOf(call.Args[0]), sqlerr.FeatureNotSupported, "the table of %s cannot be a parameter: it decides the columns", changesFunction)
	}
	name, err := sql.ParseTableName(written.Str())
	check(locationOf(call.Args[0]), err)
	name.Location = int(locationOf(call.Args[0]))
	table := b.tableWithPast(b.rootScope(), name.Node())

	from, known := b.fixed(s, changesFunction, call.Args[1], int8Type)
	if known {
		b.needRetained(table, from.Int(), locationOf(call.Args[1]))
	}
	definition, past := table, &plan.Past{Current: table, Changes: true, From: from.Int(), Open: len(call.Args) == 2}
	if !past.Open {
		if to, known := b.fixed(s, changesFunction, call.Args[2], int8Type); known {
			past.Version = to.Int()
			definition = b.definitionAt(table, past.Version, locationOf(call.Args[2]))
		}
	}
	columns := slices.Concat(fieldsOf(definition.Columns), plan.ChangeColumns)
	scan := &plan.Scan{Name: QualifiedName(b.env.Catalog, table), Columns: columns, Table: definition, Past: past}
	it := b.newItem(s, &plan.Relation{Name: changesFunction, Columns: columns, Scan: scan})
	own := len(definition.Columns)
	it.columns = slices.Concat(b.knownToView(table, b.withoutDropped(table, definition, it.columns[:own])), it.columns[own:])
	return it
}

// restore binds RESTORE TABLE as an overwrite with a version's rows, read in the
// present columns. Its one scan has the version.
func (b *binder) restore(stmt *sql.Restore) *plan.Statement {
	s := b.rootScope()
	table := b.tableWithPast(s, stmt.Table)
	t := b.target("RESTORE", stmt.Table)
	t.write.Overwrite, t.override = true, pg.OverridingKind_OVERRIDING_SYSTEM_VALUE
	version, known := b.version(s, "RESTORE", table, stmt.AsOf)
	if known {
		b.definitionAt(table, version, locationOf(stmt.Point))
	}
	it := b.pastItem(s.nested(), table, &plan.Past{Current: table, Version: version})
	into := insertColumns{places: t.allColumns(), location: func(int) int32 { return nowhere }}
	return b.insertQuery(s, t, into, selectFrom(it.relation, it.columns), nil)
}
