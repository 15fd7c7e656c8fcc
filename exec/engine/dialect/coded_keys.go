package dialect

import (
	"acidgate/exec/engine"
	"acidgate/planner/plan"
	"acidgate/sql/types"
)

// Code is a column of integers that a scan offers after its own. Rows have the same code if
// they have the same values of some keys of a GROUP BY. Integers are far quicker to group by than strings.
type Code struct {
	// Keys are columns of one relation.
	Keys []plan.Expr
	// Value returns what a code stands for in one of Keys.
	Value func(code int32, key int) types.Value
}

// Coder is a Host whose scans may offer codes.
type Coder interface {
	Codes(*plan.Scan) []Code
}

func (p *printer) codes(rel *plan.Relation) []Code {
	if host, ok := p.host.(Coder); ok && rel.Scan != nil {
		return host.Codes(rel.Scan)
	}
	return nil
}

// codeOf returns the column that has the code of a key, and a way to print the key's value. The column is "" if there is none.
func (p *printer) codeOf(key plan.Expr) (column string, decoded func() string) {
	ref, ok := key.(*plan.Ref)
	if !ok {
		return "", nil
	}
	for i, code := range p.codes(ref.Relation) {
		for place := range code.Keys {
			if code.Keys[place] != key {
				continue
			}
			column = p.prefixes[ref.Relation] + columnName(len(ref.Relation.Columns)+i)
			return column, func() string {
				return p.host.Function(engine.Function{Args: []types.Type{types.Of(types.Int4)}, Result: key.Type(), Eval: func(args []types.Value) (types.Value, error) {
					return code.Value(int32(args[0].Int()), place), nil
				}}, []string{column})
			}
		}
	}
	return "", nil
}

// shown is what EXPLAIN calls the column.
func (c Code) shown() plan.Expr {
	if len(c.Keys) == 1 {
		return c.Keys[0]
	}
	return &plan.Construct{Parts: c.Keys, T: types.StructOf()}
}
