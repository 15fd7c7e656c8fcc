package planner

import (
	"cmp"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"acidgate/planner/eval"
	"acidgate/planner/plan"
	"acidgate/sql"
	"acidgate/sql/types"
)

// Reusable plans.
//
// A statement is always bound with the values of one execution, so that they can
// prune scans and size numerics. A reusable plan also keeps, for each constant that
// may differ next time, the step that computes it: from a parameter, from a literal,
// or by folding others. Specialize takes those steps again, in their order, and puts
// the values into the plan.
//
// The result is the plan that binding would give, unless a step now has another type,
// fails, or differs in what the binder looked at, which each plan.Const has noted.
// Specialize then says no, and the statement is bound anew, which raises any error.

// Inputs are what differs between the executions of one plan.
type Inputs struct {
	eval.Context
	Args []types.Value
	// Literals are those in the Shape of the statement's text.
	Literals []sql.Literal
}

// Reusable is a plan that may serve other executions, one at a time, under an equal Env.
type Reusable struct {
	*plan.Statement
	// Size is about how many bytes it takes.
	Size int

	steps []step
	// filtered are the constants that the scans' filters repeat.
	filtered []filterValue
	// verbatim are the literals that are no expressions, such as a length or the 1 of ORDER BY 1.
	verbatim map[int]string
	single   bool
	// room is how many bytes Size allows for the values of the steps.
	room int
}

// mostRoom is the most bytes of values that a plan may keep.
const mostRoom = 256 << 10

type computation func(*Inputs) (types.Value, types.Type, error)

type step struct {
	c       *plan.Const
	compute computation
	// anySize lets the constant be a numeric of any size, since only a cast reads it.
	anySize bool
}

type filterValue struct {
	in *types.Value
	of *plan.Const
}

// PlanReusable is Plan for a statement that may run again, with other Inputs.
func PlanReusable(env *Env, stmt sql.Statement, paramTypes []types.Type, in *Inputs) (*Reusable, error) {
	const leastRoom = 8 << 10
	b, r := newBinder(env), &Reusable{verbatim: make(map[int]string, len(in.Literals))}
	b.paramTypes, b.inputs, b.reusable = paramTypes, in, r
	for i, literal := range in.Literals {
		r.verbatim[i] = literal.Text
	}
	in.Session = env.Session
	return guarded(func() *Reusable {
		r.Statement = b.finish(b.statement(stmt))
		for _, s := range r.steps {
			s.c.Seal()
		}
		r.room = min(2*r.held()+leastRoom, mostRoom)
		r.single, r.Size = r.single || len(b.failed) > 0, bytesPerNode*b.nodes+r.room
		for _, scan := range r.Scans {
			r.Size += bytesPerNode * len(scan.Columns)
		}
		return r
	})
}

// Lasts reports whether the plan can serve another execution at all, and holds no value that is too large to keep.
// Specialize may change that, even if it says no.
func (r *Reusable) Lasts() bool { return !r.single && r.held() <= r.room }

func (r *Reusable) held() (bytes int) {
	for i := range r.steps {
		bytes += r.steps[i].c.Current().Bytes()
	}
	return bytes
}

// Specialize makes the plan that of another execution. If it reports false, the plan can still serve later ones.
func (r *Reusable) Specialize(in *Inputs) bool {
	for i, text := range r.verbatim {
		if in.Literals[i].Text != text {
			return false
		}
	}
	for i := range r.steps {
		s := &r.steps[i]
		v, t, err := s.compute(in)
		if s.anySize && t.Kind == s.c.T.Kind {
			s.c.T = t
		}
		if err != nil || !t.Equal(s.c.T) || !s.c.Replace(v) {
			return false
		}
	}
	for _, f := range r.filtered {
		*f.in = f.of.Current()
	}
	return true
}

// onlyOnce says that the plan holds something that no step computes.
func (b *binder) onlyOnce() {
	if b.reusable != nil {
		b.reusable.single = true
	}
}

// derive computes a constant, which varies if it may be another in a later execution.
func (b *binder) derive(varies bool, compute computation) (*plan.Const, error) {
	v, t, err := compute(b.inputs)
	if err != nil {
		return nil, err
	}
	c := plan.NewConst(v, t)
	if bytes := v.Bytes(); bytes > mostRoom && !b.brief {
		// A step would also keep the values that this one was computed from.
		b.onlyOnce()
		b.hold(bytes)
		b.large = append(b.large, c)
	} else if varies && b.reusable != nil {
		c.Watch()
		b.reusable.steps = append(b.reusable.steps, step{c: c, compute: compute})
	}
	return c, nil
}

// mapped returns a constant of type t that follows from another.
func (b *binder) mapped(c *plan.Const, t types.Type, f func(types.Value) types.Value) *plan.Const {
	result, _ := b.derive(c.Watched(), func(*Inputs) (types.Value, types.Type, error) { return f(c.Current()), t, nil })
	return result
}

// measure returns something about a constant. The plan then relies on that, and not on the whole value.
func (b *binder) measure(c *plan.Const, f func(types.Value) int) int {
	return int(b.mapped(c, int8Type, func(v types.Value) types.Value { return types.NewInt(int64(f(v))) }).Value().Int())
}

func anyWatched(exprs []plan.Expr) bool {
	return slices.ContainsFunc(exprs, func(e plan.Expr) bool { return e.(*plan.Const).Watched() })
}

// stepsTaken counts the steps so far.
func (b *binder) stepsTaken() int {
	if b.reusable == nil {
		return 0
	}
	return len(b.reusable.steps)
}

// onlyAssigned is told of a value that has gone straight into a column, by the steps from that one on.
// A plan for 1.5 then also serves for 12.25.
func (b *binder) onlyAssigned(node *pg.Node, column types.Type, firstStep int) {
	if column.Kind != types.Numeric || node.GetAConst() == nil && node.GetParamRef() == nil {
		return
	}
	for i := firstStep; i < b.stepsTaken()-1; i++ {
		b.reusable.steps[i].anySize = b.reusable.steps[i].c.T.Kind == types.Numeric
	}
}

// varying returns the constant of a literal of the statement's own text as one that may differ next time.
func (b *binder) varying(c *plan.Const, location int) *plan.Const {
	if b.reusable == nil || b.view != nil || b.home != nil {
		return c
	}
	literals := b.inputs.Literals
	i, found := slices.BinarySearchFunc(literals, location, func(l sql.Literal, at int) int { return cmp.Compare(l.Start, at) })
	// The grammar joins a minus sign to the number after it.
	if !found && (i == len(literals) || literals[i].Start != location+1 || literals[i].Negated == "") {
		return c
	}
	read := func(in *Inputs) (types.Value, types.Type, error) {
		switch literal := &in.Literals[i]; {
		case literal.IsString:
			return types.NewString(literal.Text), unknownType, nil
		case found:
			return readNumber(literal.Text)
		default:
			return readNumber(literal.Negated)
		}
	}
	if v, t, err := read(b.inputs); err != nil || !plan.Equal(c, plan.NewConst(v, t)) {
		return c
	}
	delete(b.reusable.verbatim, i)
	varying, _ := b.derive(true, read)
	varying.Position = c.Position
	return varying
}
