package syscat

import (
	"time"

	"acidgate/acid/catalog"
	"acidgate/sql/types"
)

// PreparedStatement is a row of pg_prepared_statements.
type PreparedStatement struct {
	Name, Text string
	Made       time.Time
	Params     []uint32
	FromSQL    bool
	// Uses counts the executions, and Reuses those that needed no new plan.
	Uses, Reuses int64
}

// Cursor is a row of pg_cursors.
type Cursor struct {
	Name, Text           string
	Made                 time.Time
	Hold, Binary, Scroll bool
}

func init() {
	scalar("pg_my_temp_schema() oid", func(o *Objects, _ []types.Value) (types.Value, error) {
		own, _ := o.schemaNamed(catalog.TemporaryAlias)
		return num(own.oid), nil
	})
	scalar("pg_is_other_temp_schema(oid) bool", func(o *Objects, args []types.Value) (types.Value, error) {
		db := o.env.Catalog.DatabaseByID(catalog.IDOf(oidOf(args[0])))
		return flag(db != nil && db.Temporary && db.Name != o.session.Temporary), nil
	})
	systemView(pgCatalog, "pg_prepared_statements", `name text, statement text, prepare_time timestamptz,
		parameter_types regtype[], from_sql bool, generic_plans int8, custom_plans int8`, func(o *Objects, add func(row)) {
		for _, p := range o.of.Statements.Statements() {
			params := make([]types.Value, len(p.Params))
			for i, oid := range p.Params {
				params[i] = referents[types.RegType].reference(o, oid)
			}
			add(row{
				"name": str(p.Name), "statement": str(p.Text), "prepare_time": num(p.Made.UnixMicro()),
				"parameter_types": types.NewList(params), "from_sql": flag(p.FromSQL), "generic_plans": num(p.Reuses), "custom_plans": num(p.Uses - p.Reuses),
			})
		}
	})
	systemView(pgCatalog, "pg_cursors", `name text, statement text, is_holdable bool, is_binary bool, is_scrollable bool,
		creation_time timestamptz`, func(o *Objects, add func(row)) {
		for _, c := range o.of.Cursors.Cursors() {
			add(row{
				"name": str(c.Name), "statement": str(c.Text), "is_holdable": flag(c.Hold), "is_binary": flag(c.Binary),
				"is_scrollable": flag(c.Scroll), "creation_time": num(c.Made.UnixMicro()),
			})
		}
	})
}
