package planner

import (
	pg "github.com/pganalyze/pg_query_go/v5"

	"acidgate/planner/plan"
	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

// sample binds TABLESAMPLE. Tables have no pages, so SYSTEM draws each row by
// itself, as BERNOULLI does.
func (b *binder) sample(s scope, node *pg.RangeTableSample) *item {
	name := node.Relation.GetRangeVar()
	table := b.namedRelation(s, name)
	method := builtinName(node.Method, node.Location)
	switch {
	case table.relation.Scan == nil:
		fail(name.Location, sqlerr.FeatureNotSupported, "TABLESAMPLE clause can only be applied to tables")
	case method != "system" && method != "bernoulli":
		fail(node.Location, sqlerr.UndefinedObject, "tablesample method %s does not exist", method)
	case len(node.Args) != 1:
		fail(node.Location, invalidSampleArgument, "tablesample method %s requires 1 argument, not %d", method, len(node.Args))
	case node.Repeatable != nil:
		unsupported(locationOf(node.Repeatable), "TABLESAMPLE ... REPEATABLE")
	}
	in := clause{name: "TABLESAMPLE"}
	float := types.Of(types.Float8)
	percent := b.argumentOf(in.name, b.expr(s.seeing().in(in), node.Args[0]), float, at(node.Args[0]))
	switch c, constant := percent.(*plan.Const); {
	case constant && (c.IsNull() || !(c.Value().Float() >= 0 && c.Value().Float() <= 100)):
		fail(locationOf(node.Args[0]), invalidSampleArgument, "sample percentage must be between 0 and 100")
	case !constant && !b.describing:
		b.raiseIfFailed(percent)
		unsupported(locationOf(node.Args[0]), "a sample percentage that is not constant")
	}

	q := selectFrom(table.relation, table.columns)
	draw := b.operator("*", nowhere, b.call("random", nowhere), plan.NewConst(types.NewFloat(100), float))
	q.Select.Where = b.operator("<", nowhere, draw, percent)
	it := b.newItem(s, relationOver(q))
	it.name, it.table = table.name, table.table
	return it.rename(name.Alias)
}

const invalidSampleArgument sqlerr.Code = "2202H"
