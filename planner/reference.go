package planner

import (
	"acidgate/planner/builtin"
	"acidgate/planner/plan"
	"acidgate/sql/types"
)

// lookUp completes the references, such as regclass, in a value that was just
// parsed or cast.
func lookUp(env *builtin.Env, t types.Type, v types.Value) (types.Value, error) {
	return types.Resolve(t, v, func(kind types.Kind, text string) (types.Value, error) { return env.Objects.Find(kind, text) })
}

// given makes a constant of a literal's or a parameter's value.
func (b *binder) given(varies bool, t types.Type, location int32, read func(*Inputs) (types.Value, error)) *plan.Const {
	// Most types need neither step.
	refers, sized := t.HoldsReference(), t.Kind != types.Numeric && !t.IsNested()
	c, err := b.derive(varies, func(in *Inputs) (types.Value, types.Type, error) {
		v, err := read(in)
		if err == nil && refers {
			v, err = lookUp(in.Session, t, v)
		}
		if sized {
			return v, t, err
		}
		return v, types.Fit(t, v), err
	})
	check(location, err)
	return c
}

// castToReference is a cast that reads the catalog.
func (b *binder) castToReference(e plan.Expr, to types.Type, explicit bool) plan.Expr {
	eval := func(env *builtin.Env, call *builtin.Call, args []types.Value) (types.Value, error) {
		v, err := types.Cast(args[0], call.Args[0], to, explicit, env.Zone)
		if err != nil {
			return types.Null, err
		}
		return lookUp(env, to, v)
	}
	return b.applyOwn(&builtin.Func{Name: to.Name(), Eval: eval}, to, e)
}

// regtype returns what pg_typeof gives for t. A type that only Hive has keeps
// its own name, beside the OID that clients are told.
func regtype(t types.Type) plan.Expr {
	const unknownOID = 705
	for t.IsArrayOfArrays() {
		t = *t.Elem
	}
	oid := t.OID()
	if t.Kind == types.Unknown {
		oid = unknownOID
	}
	return plan.NewConst(types.NewReference(oid, t.Name()), types.Of(types.RegType))
}
