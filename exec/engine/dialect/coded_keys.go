package dialect

import (
	"slices"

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

// codedKey is a key of a GROUP BY that has a code.
type codedKey struct {
	Code
	// column has the code, and place is the key's among Keys.
	column string
	place  int
}

// codeOf returns nil for a key that has no code.
func (p *printer) codeOf(key plan.Expr) *codedKey {
	ref, ok := key.(*plan.Ref)
	if !ok {
		return nil
	}
	for i, code := range p.codes(ref.Relation) {
		if place := slices.Index(code.Keys, key); place >= 0 {
			return &codedKey{code, p.prefixes[ref.Relation] + columnName(len(ref.Relation.Columns)+i), place}
		}
	}
	return nil
}

// decoded prints the value of a key, from its code.
func (p *printer) decoded(k *codedKey) string {
	return p.host.Function(engine.Function{
		Args: []types.Type{types.Of(types.Int4)}, Result: k.Keys[k.place].Type(),
		Eval: func(args []types.Value) (types.Value, error) { return k.Value(int32(args[0].Int()), k.place), nil },
	}, []string{k.column})
}

// codeColumn stands for a code in a Legend.
type codeColumn struct{ keys []plan.Expr }

// Type implements plan.Expr.
func (*codeColumn) Type() types.Type { return types.Of(types.Int4) }

// withoutCodes puts the keys that each code stands for in its place.
func withoutCodes(keys []plan.Expr) (plain []plan.Expr) {
	for _, key := range keys {
		if code, ok := key.(*codeColumn); ok {
			plain = append(plain, code.keys...)
		} else {
			plain = append(plain, key)
		}
	}
	return plain
}
