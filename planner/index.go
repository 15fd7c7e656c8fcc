package planner

import (
	"cmp"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"acidgate/acid/catalog"
	"acidgate/planner/plan"
	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

// lacks are the codes of errors that a PostgreSQL with more functions, types or extensions would not raise.
var lacks = []sqlerr.Code{sqlerr.UndefinedFunction, sqlerr.UndefinedObject, sqlerr.InvalidSchemaName, sqlerr.FeatureNotSupported}

// CheckIndex binds the definition of a new index.
//
// A plain index changes no answer, so it may name what the gateway lacks, and unchecked is then the first such
// thing. In a unique index that is an error, since it could change which values are equal.
func CheckIndex(env *Env, table *catalog.Table, index *pg.IndexStmt) (unchecked, err error) {
	b := newBinder(env)
	row := b.rootScope().seeing(rowItem(table, table.Name, refsTo(&plan.Relation{Columns: fieldsOf(table.Columns)}))).in(inIndex)
	var parts []func() plan.Expr
	for _, param := range index.IndexParams {
		parts = append(parts, func() plan.Expr { return b.indexElement(row, index, param.GetIndexElem()) })
	}
	if index.WhereClause != nil {
		parts = append(parts, func() plan.Expr { return b.condition(row, index.WhereClause, "WHERE") })
	}
	for _, bind := range parts {
		if _, err := guarded(bind); err != nil {
			if index.Unique || !slices.Contains(lacks, sqlerr.From(err).Code) {
				return nil, err
			}
			unchecked = cmp.Or(unchecked, err)
		}
	}
	return unchecked, nil
}

func (b *binder) indexElement(row scope, index *pg.IndexStmt, element *pg.IndexElem) plan.Expr {
	node := element.Expr
	if node == nil {
		node = pg.MakeColumnRefNode([]*pg.Node{pg.MakeStrNode(element.Name)}, nowhere)
	}
	if element.Collation != nil {
		node = &pg.Node{Node: &pg.Node_CollateClause{CollateClause: &pg.CollateClause{Arg: node, Collname: element.Collation, Location: nowhere}}}
	}
	e := b.expr(row, node)
	switch class := lastName(element.Opclass); {
	case index.AccessMethod != "btree" && (index.AccessMethod != "hash" || index.Unique):
		check(nowhere, sqlerr.Unsupported(`access method "%s"`, index.AccessMethod))
	case class != "" && !slices.Contains(operatorClasses(e.Type()), class):
		check(nowhere, sqlerr.Unsupported(`operator class "%s" for type %s`, class, e.Type().Name()))
	case element.Opclassopts != nil:
		check(nowhere, sqlerr.Unsupported(`an option of operator class "%s"`, class))
	}
	return e
}

// operatorClasses returns PostgreSQL's classes for a type that have the equality of its = operator.
func operatorClasses(t types.Type) []string {
	switch t.Kind {
	case types.Text, types.Varchar:
		return []string{"text_ops", "text_pattern_ops", "varchar_ops", "varchar_pattern_ops"}
	case types.Char:
		return []string{"bpchar_ops", "bpchar_pattern_ops"}
	case types.Array:
		return []string{"array_ops"}
	}
	return []string{t.ShortName() + "_ops"}
}
