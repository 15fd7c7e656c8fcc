package planner

import (
	"math"

	pg "github.com/pganalyze/pg_query_go/v5"

	"acidgate/planner/plan"
	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

// maxParams is what a Bind message can carry.
const maxParams = math.MaxUint16

func (b *binder) param(s scope, node *pg.ParamRef) plan.Expr {
	n, position := int(node.Number), int(node.Location)+1
	known := n <= len(b.inputs.Args) || b.describing && n <= maxParams
	if n < 1 || !known || s.clause.standalone || b.view != nil {
		fail(node.Location, sqlerr.UndefinedParameter, "there is no parameter $%d", n)
	}
	if !b.describing {
		return b.given(true, b.paramTypes[n-1], nowhere, func(in *Inputs) (types.Value, error) { return in.Args[n-1], nil })
	}
	for len(b.paramTypes) < n {
		b.paramTypes = append(b.paramTypes, unknownType)
	}
	return &plan.Param{Number: n, T: types.Fit(b.paramTypes[n-1], types.Null), Position: position}
}

// infer settles the type of a parameter by the place where it stands.
func (b *binder) infer(p *plan.Param, t types.Type) plan.Expr {
	t = unmodified(t)
	if earlier := b.paramTypes[p.Number-1]; earlier.Kind != types.Unknown && earlier.OID() != t.OID() {
		check(int32(p.Position-1), sqlerr.New(sqlerr.AmbiguousParameter, "inconsistent types deduced for parameter $%d", p.Number).
			WithDetail("%s versus %s", earlier.Name(), t.Name()))
	}
	b.paramTypes[p.Number-1] = t
	return &plan.Param{Number: p.Number, T: types.Fit(t, types.Null), Position: p.Position}
}

// deepen gives an array parameter the dimensions of the column that it goes
// to. The OID by which a client declares its type does not say them.
func (b *binder) deepen(e plan.Expr, column types.Type) plan.Expr {
	p, ok := e.(*plan.Param)
	if !ok || p.T.Kind != types.Array || p.T.Vector || dimensions(p.T) >= dimensions(column) {
		return e
	}
	if p.T.OID() == column.OID() {
		return b.infer(p, column)
	}
	t := p.T
	for dimensions(t) < dimensions(column) {
		t = types.ArrayOf(t)
	}
	return b.infer(p, t)
}

func (b *binder) settledParams() []types.Type {
	for i, t := range b.paramTypes {
		if t.Kind == types.Unknown {
			fail(nowhere, sqlerr.IndeterminateDatatype, "could not determine data type of parameter $%d", i+1)
		}
	}
	return b.paramTypes
}
