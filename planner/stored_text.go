package planner

// Checks, defaults and views are stored as text, and mean the same in every session.
//
// As in PostgreSQL, the session that defines one gives each of its literals a
// value, once. Where another session could read the literal differently, the
// stored text has that value in its place: a time with its offset, the day that
// was 'today', or the OID of a regclass. Stored text is then bound without the
// session's time zone and search path, so text that was stored unresolved has one
// meaning too. Casts and functions still follow the session that evaluates them.

import (
	"regexp"
	"slices"
	"time"

	pg "github.com/pganalyze/pg_query_go/v5"

	"acidgate/acid/catalog"
	"acidgate/planner/plan"
	"acidgate/sql"
	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

// Resolved is the text of a definition, as it is stored.
type Resolved struct {
	Text string
	// Relations are the tables, views and sequences that its regclass literals name.
	Relations []catalog.ID
}

// resolver collects what the literals of a new definition mean.
type resolver struct {
	// parts has the zero Resolution for a literal that means the same everywhere.
	parts     map[int32]sql.Resolution
	relations []catalog.ID
}

// systemDatabases are where stored text finds a bare name of the server's own.
var systemDatabases = []string{systemDatabase, "information_schema", "sys"}

// resolve binds the text of a new definition in the session's terms.
func resolve(env *Env, text string, bind func(*binder)) (Resolved, error) {
	b, r := newBinder(env), &resolver{parts: map[int32]sql.Resolution{}}
	b.resolver = r
	return guarded(func() Resolved {
		bind(b)
		for offset, part := range r.parts {
			if part == (sql.Resolution{}) {
				delete(r.parts, offset)
			}
		}
		resolved, err := sql.Resolve(text, r.parts)
		check(nowhere, err)
		return Resolved{resolved, r.relations}
	})
}

// ResolveDefault checks and resolves a column's new default.
func ResolveDefault(env *Env, column catalog.Column) (Resolved, error) {
	return resolve(env, column.Default, func(b *binder) { b.defaultOf(column) })
}

// ResolveCheck checks and resolves a table's new CHECK constraint.
func ResolveCheck(env *Env, table *catalog.Table, constraint catalog.Check) (Resolved, error) {
	return resolve(env, constraint.Expr, func(b *binder) {
		b.check(table, constraint, refsTo(&plan.Relation{Columns: fieldsOf(table.Columns)}))
	})
}

// ResolveQuery resolves the query of a new view.
func ResolveQuery(env *Env, query string) (Resolved, error) {
	return resolve(env, query, func(b *binder) {
		b.describing = true
		stored(func() *plan.Query { return b.typedQuery(b.rootScope(), parseQuery(query)) })
	})
}

func parseQuery(text string) *pg.SelectStmt {
	statements, err := sql.Parse(text)
	check(nowhere, err)
	if len(statements) == 1 {
		if stmt, ok := statements[0].(*sql.Select); ok {
			return stmt.Stmt
		}
	}
	panic(raise(nowhere, sqlerr.New(sqlerr.InvalidObjectDefinition, "the query of a view is not one SELECT")))
}

// storedExpr binds the text of a check or a default, which belongs to that database, or to none.
func (b *binder) storedExpr(text string, home catalog.ID, bind func(*pg.Node) plan.Expr) plan.Expr {
	if b.resolver == nil {
		defer b.enterStored(home)()
	}
	return stored(func() plan.Expr {
		node, err := sql.ParseExpr(text)
		check(nowhere, err)
		return bind(node)
	})
}

// enterStored has what is bound next read as stored text of an object in that database.
func (b *binder) enterStored(home catalog.ID) (leave func()) {
	outer := b.home
	b.home = &home
	return func() { b.home = outer }
}

// readLiteral gives a string literal its value as a type.
func (b *binder) readLiteral(c *plan.Const, t types.Type) plan.Expr {
	source, location, zone := c, int32(c.Position-1), b.env.Session.Zone
	if b.home != nil {
		zone = time.UTC
		if t.Kind == types.RegClass {
			source = text(b.nearHome(c.Value().Str()))
		}
	}
	e := b.given(c.Watched() || t.IsMoment(), t, location, func(in *Inputs) (types.Value, error) {
		return types.ParseTextAt(t, source.Current().Str(), zone, in.Session.TransactionStart)
	})
	if b.resolver != nil && b.home == nil && location != nowhere {
		b.resolver.note(location, b.resolution(c.Value().Str(), e))
	}
	return e
}

// nearHome qualifies a bare name in stored text, if the object's database or the default one has it.
func (b *binder) nearHome(text string) string {
	name, err := sql.ParseTableName(text)
	db := b.env.Catalog.DatabaseByID(*b.home)
	if err != nil || name.Database != "" || db == nil {
		return text
	}
	for _, db := range []*catalog.Database{db, b.env.Catalog.Database(db.Catalog, catalog.DefaultDatabase)} {
		if db != nil && b.env.Catalog.Table(db.ID, name.Name) != nil {
			return sql.QuoteName(db.Name) + "." + sql.QuoteName(name.Name)
		}
	}
	return text
}

func (r *resolver) note(location int32, part sql.Resolution) {
	if earlier, seen := r.parts[location]; seen && earlier != part {
		// An operand that is repeated, as by BETWEEN, may have been given two types.
		check(location, sqlerr.Unsupported("a literal that is read in two ways in a check, a default or a view").
			WithHint("Give it one type with a cast."))
	}
	r.parts[location] = part
	if id := catalog.IDOf(part.Relation); part.Relation != 0 && !slices.Contains(r.relations, id) {
		r.relations = append(r.relations, id)
	}
}

var (
	clockWords = regexp.MustCompile(`(?i)now|today|tomorrow|yesterday`)
	// A literal that is the same instant here and in UTC has an offset of its own.
	otherZone = time.FixedZone("", 1)
)

// resolution returns how to store a literal that was given a value.
func (b *binder) resolution(text string, c *plan.Const) sql.Resolution {
	if c.T.Kind == types.RegClass {
		if oid, _ := c.Value().Reference(); b.env.Catalog.TableByID(catalog.IDOf(oid)) != nil {
			return sql.Resolution{Relation: oid}
		}
	}
	if !c.T.Any(func(t types.Type) bool { return t.Kind >= types.Date && t.Kind <= types.TimestampTZ }) {
		return sql.Resolution{}
	}
	spelled := string(types.AppendText(nil, c.T, c.Value(), time.UTC))
	for _, zone := range []*time.Location{time.UTC, otherZone} {
		v, err := types.ParseText(c.T, text, zone)
		if err != nil || clockWords.MatchString(text) || string(types.AppendText(nil, c.T, v, time.UTC)) != spelled {
			return sql.Resolution{Value: spelled}
		}
	}
	return sql.Resolution{}
}

// systemInView is system for a name in a stored view, which the session's tables cannot hide.
func (b *binder) systemInView(name *pg.RangeVar) *plan.Scan {
	if _, own := b.view.View.Relations[sql.NameOf(name).Quoted()]; own {
		return nil
	}
	for _, database := range systemDatabases {
		if name.Schemaname == "" || name.Schemaname == database {
			if scan := b.systemScan(database, name); scan != nil {
				return scan
			}
		}
	}
	return nil
}

func (b *binder) systemScan(database string, name *pg.RangeVar) *plan.Scan {
	rel := b.env.System(database, name.Relname)
	if rel == nil {
		return nil
	}
	if b.resolver != nil && b.home == nil && name.Schemaname == "" && database != systemDatabase {
		b.resolver.note(name.Location, sql.Resolution{Schema: database})
	}
	return &plan.Scan{Name: database + "." + name.Relname, Columns: rel.Columns(), System: rel}
}
