package planner

// Each expression of text has a collation, by PostgreSQL's rules. It is that of its operands, where
// a COLLATE clause outranks a column's collation, and that outranks the default.

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"acidgate/planner/builtin"
	"acidgate/planner/plan"
	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

type collation struct {
	name types.Collation
	// explicit says that it comes from a COLLATE clause.
	explicit bool
}

// collations has those that are not zero: by syntax, since folding drops operands, and by what that was bound to.
type collations struct {
	ofNode map[*pg.Node]collation
	ofExpr map[plan.Expr]collation
}

// collationNames gives each name the collation that acts as it does.
var collationNames = map[string]types.Collation{
	"default": types.DefaultCollation, "C.utf8": types.DefaultCollation, "C.UTF-8": types.DefaultCollation,
	"C": types.CCollation, "ucs_basic": types.CCollation, "POSIX": types.POSIXCollation,
}

// takeCatalogName are the functions of text whose second parameter is a name, which lends them its collation.
var takeCatalogName = []string{"obj_description", "shobj_description"}

const collateHint = "Use the COLLATE clause to set the collation explicitly."

var (
	errMixedCollations = sqlerr.New(sqlerr.CollationMismatch, `collation mismatch between implicit collations "C" and "POSIX"`).WithHint(collateHint)
	errNoCollation     = sqlerr.New(sqlerr.IndeterminateCollation, "could not determine which collation to use").WithHint(collateHint)
)

// with returns the collation of what is made of two operands.
func (c collation) with(other collation, location int32) collation {
	switch {
	case c.explicit && other.explicit && c != other:
		fail(location, sqlerr.CollationMismatch, `collation mismatch between explicit collations "%s" and "%s"`, c.name, other.name)
	case c.explicit, other.name == "", other == collation{name: types.DefaultCollation} && c.name != "":
		return c
	case other.explicit, c.name == "", c.name == types.DefaultCollation, c == other:
		return other
	}
	return collation{name: types.MixedCollation}
}

func (b *binder) collate(s scope, node *pg.CollateClause) plan.Expr {
	e := b.expr(s, node.Arg)
	if t := e.Type(); !t.HasCollation() {
		fail(node.Location, sqlerr.DatatypeMismatch, "collations are not supported by type %s", t.Name())
	}
	if name := lastName(node.Collname); collationNames[name] == "" {
		check(node.Location, sqlerr.New(sqlerr.UndefinedObject, `collation "%s" for encoding "UTF8" does not exist`, name).
			WithHint(`Text is ordered by code point, as under "C".`))
	}
	return e
}

// deriveCollation records the collation of e, to which node has just been bound.
func (b *binder) deriveCollation(node *pg.Node, e plan.Expr) {
	if !e.Type().HasCollation() {
		return
	}
	given := b.collations.ofExpr[e]
	delete(b.collations.ofNode, node)
	delete(b.collations.ofExpr, e)
	var c collation
	switch n := node.Node.(type) {
	case *pg.Node_CollateClause:
		c = collation{collationNames[lastName(n.CollateClause.Collname)], true}
	case *pg.Node_ColumnRef, *pg.Node_SubLink:
		c = b.collationOf(e)
	case *pg.Node_AIndirection:
		c = given
	default:
		for _, operand := range collatingOperands(node) {
			if its := b.collations.ofNode[operand]; its.name != "" {
				c = c.with(its, locationOf(operand))
			}
		}
	}
	if call := node.GetFuncCall(); c.name == "" && len(call.GetArgs()) == 2 && slices.Contains(takeCatalogName, lastName(call.Funcname)) {
		c.name = types.CCollation
	}
	if c.name == "" && e.Type().Kind == types.Name {
		// The type name has the collation C, but text that is cast to it keeps its own.
		if c.name = types.CCollation; node.GetTypeCast() != nil && node.GetTypeCast().Arg.GetAConst() == nil {
			c.name = types.DefaultCollation
		}
	}
	if b.setCollation(e, c); c.name != "" {
		b.collations.ofNode[node] = c
	}
}

func (b *binder) setCollation(e plan.Expr, c collation) {
	if c.name == "" {
		return
	}
	if b.collations.ofExpr == nil {
		b.collations = collations{map[*pg.Node]collation{}, map[plan.Expr]collation{}}
	}
	b.collations.ofExpr[e] = c
}

// collatingOperands returns the operands from which an expression takes its collation.
func collatingOperands(node *pg.Node) []*pg.Node {
	switch n := node.Node.(type) {
	case *pg.Node_AExpr:
		return []*pg.Node{n.AExpr.Lexpr, n.AExpr.Rexpr}
	case *pg.Node_FuncCall:
		if n.FuncCall.AggWithinGroup {
			return []*pg.Node{n.FuncCall.AggOrder[0].GetSortBy().Node}
		}
		return n.FuncCall.Args
	case *pg.Node_TypeCast:
		if array := n.TypeCast.Arg.GetAArrayExpr(); array != nil {
			return array.Elements
		}
		return []*pg.Node{n.TypeCast.Arg}
	case *pg.Node_CoalesceExpr:
		return n.CoalesceExpr.Args
	case *pg.Node_MinMaxExpr:
		return n.MinMaxExpr.Args
	case *pg.Node_AArrayExpr:
		return n.AArrayExpr.Elements
	case *pg.Node_CaseExpr:
		results := []*pg.Node{n.CaseExpr.Defresult}
		for _, arm := range n.CaseExpr.Args {
			results = append(results, arm.GetCaseWhen().Result)
		}
		return results
	}
	return nil
}

// collationOf returns the collation of a bound expression. One that has no syntax of its own is a
// column from *, or what a join makes of the columns in USING.
func (b *binder) collationOf(e plan.Expr) collation {
	if c, ok := b.collations.ofExpr[e]; ok || !e.Type().HasCollation() {
		return c
	}
	var column types.Field
	switch e := e.(type) {
	case *plan.Ref:
		column = e.Relation.Columns[e.Column]
	case *plan.FieldOf:
		column = e.Arg.Type().Fields[e.Field]
	case *plan.Subquery:
		column = e.Query.Columns[0]
	case *plan.Cast, *plan.Choice:
		return b.commonCollation(plan.Operands(e), nowhere)
	}
	if column.Collation == "" && column.Type.Kind == types.Name {
		return collation{name: types.CCollation}
	}
	return collation{name: column.Collation}
}

func (b *binder) commonCollation(operands []plan.Expr, location int32) (c collation) {
	for _, e := range operands {
		c = c.with(b.collationOf(e), location)
	}
	return c
}

// isASCII reports whether a call of f goes by the cases and classes of ASCII alone.
func (b *binder) isASCII(f *builtin.Func, operands []plan.Expr, location int32) bool {
	c := b.commonCollation(operands, location)
	if _, compares := comparisons[f.Name]; c.name == types.MixedCollation && (compares || f.Classifies) {
		check(nowhere, errNoCollation)
	}
	return f.Classifies && c.name.IsASCII()
}

// needCollation refuses to sort by text whose collations conflict.
func (b *binder) needCollation(key plan.Expr) {
	if b.collationOf(key).name != types.MixedCollation {
		return
	}
	if _, isColumn := key.(*plan.Ref); isColumn {
		check(nowhere, errNoCollation)
	}
	check(nowhere, errMixedCollations)
}

// collateOutputs gives the columns of a SELECT the collations of its outputs.
func (b *binder) collateOutputs(q *plan.Query) {
	for i, e := range q.Select.Outputs {
		q.Columns[i].Collation = b.collationOf(e).name
	}
}

// setOperationCollations returns the collation of each pair of columns.
func (b *binder) setOperationCollations(node *pg.SelectStmt, left, right *plan.Query) []types.Collation {
	all := make([]types.Collation, len(left.Columns))
	for i := range all {
		of := func(q *plan.Query) collation {
			return collation{q.Columns[i].Collation, q.Select != nil && b.collationOf(q.Select.Outputs[i]).explicit}
		}
		all[i] = of(left).with(of(right), nowhere).name
		if all[i] == types.MixedCollation && (node.Op != pg.SetOperation_SETOP_UNION || !node.All) {
			check(targetLocation(node.Rarg, i), errMixedCollations)
		}
	}
	return all
}
