package planner

import (
	pg "github.com/pganalyze/pg_query_go/v5"

	"acidgate/acid/catalog"
	"acidgate/planner/builtin"
	"acidgate/planner/plan"
	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

// nextIdentity is nextval without its privilege.
var nextIdentity = &builtin.Func{
	Name: "next_identity", Volatile: true, Effect: true, Draws: true,
	Eval: func(env *builtin.Env, _ *builtin.Call, args []types.Value) (types.Value, error) {
		n, err := env.Sequences.Next(uint32(args[0].Int()), true)
		return types.NewInt(n), err
	},
}

func (b *binder) identityDefault(c catalog.Column) plan.Expr {
	return b.convert(b.applyOwn(nextIdentity, int8Type, integer(int64(c.Sequences[0].OID()), int8Type)), c.Type)
}

// overridden returns what a column gets, when an INSERT gives it a value other than DEFAULT.
func (b *binder) overridden(t *target, place int, given plan.Expr) plan.Expr {
	switch c := t.table.Columns[place]; {
	case c.Identity != "" && t.override == pg.OverridingKind_OVERRIDING_USER_VALUE:
		return b.columnDefault(t, place)
	case c.Identity == catalog.Always && t.override != pg.OverridingKind_OVERRIDING_SYSTEM_VALUE:
		check(nowhere, generatedAlways(c, `cannot insert a non-DEFAULT value into column "%s"`).WithHint("Use OVERRIDING SYSTEM VALUE to override."))
	}
	return given
}

func generatedAlways(c catalog.Column, format string) *sqlerr.Error {
	return sqlerr.New(sqlerr.GeneratedAlways, format, c.Name).WithDetail(`Column "%s" is an identity column defined as GENERATED ALWAYS.`, c.Name)
}

// sequenceRow is the query that a sequence's name stands for in FROM.
func (b *binder) sequenceRow(sequence *catalog.Table) *plan.Query {
	var last int64
	var called bool
	if !b.describing {
		b.onlyOnce()
		var err error
		last, called, err = b.env.Session.Sequences.Position(sequence.ID.OID())
		check(nowhere, err)
	}
	rel := &plan.Relation{
		Name: sequence.Name, Columns: fieldsOf(sequence.Columns),
		Values: [][]plan.Expr{{integer(last, int8Type), integer(0, int8Type), boolean(called)}},
	}
	return selectFrom(rel, columnsOf(rel))
}
