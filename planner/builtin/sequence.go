package builtin

import "acidgate/sql/types"

// Sequences are the sequences, by OID, as one statement may use them.
type Sequences interface {
	// Next is nextval. An identity column needs no privilege on its sequence.
	Next(oid uint32, identity bool) (int64, error)
	// Current is currval, and Last is lastval. site is the call that asks.
	Current(site *Call, oid uint32) (int64, error)
	Last(site *Call) (int64, error)
	Set(oid uint32, value int64, called bool) error
	// Position returns last_value and is_called. It checks no privilege.
	Position(oid uint32) (last int64, called bool, err error)
}

func init() {
	sequential := func(signature string, f func(s Sequences, site *Call, oid uint32, args []types.Value) (int64, error)) *Func {
		return define(Scalar, signature+" int8", func(env *Env, site *Call, args []types.Value) (types.Value, error) {
			var oid uint32
			if len(args) > 0 {
				oid, _ = args[0].Reference()
			}
			n, err := f(env.Sequences, site, oid, args)
			return types.NewInt(n), err
		})
	}
	set := func(s Sequences, _ *Call, oid uint32, args []types.Value) (int64, error) {
		return args[1].Int(), s.Set(oid, args[1].Int(), len(args) == 2 || args[2].Bool())
	}
	next := sequential("nextval(regclass)", func(s Sequences, _ *Call, oid uint32, _ []types.Value) (int64, error) { return s.Next(oid, false) })
	next.Volatile, next.Effect, next.Draws = true, true, true
	sequential("currval(regclass)", func(s Sequences, site *Call, oid uint32, _ []types.Value) (int64, error) { return s.Current(site, oid) }).Volatile = true
	sequential("lastval()", func(s Sequences, site *Call, _ uint32, _ []types.Value) (int64, error) { return s.Last(site) }).Volatile = true
	sequential("setval(regclass, int8)", set).MarkEffect()
	sequential("setval(regclass, int8, bool)", set).MarkEffect()
}
