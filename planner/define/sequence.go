package define

import (
	"cmp"
	"fmt"
	"math"

	"acidgate/acid/catalog"
	"acidgate/planner"
	"acidgate/sql"
	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

// highest has the limit of each type that a sequence may have. The lowest is its complement.
var highest = map[types.Kind]int64{types.Int2: math.MaxInt16, types.Int4: math.MaxInt32, types.Int8: math.MaxInt64}

func invalidSequence(format string, args ...any) error {
	return sqlerr.New(sqlerr.InvalidParameterValue, format, args...)
}

// Sequence applies options, apart from OWNED BY and RESTART, to a sequence. old is nil for a new one.
func Sequence(old *catalog.Sequence, o sql.SequenceOptions) (catalog.Sequence, error) {
	s := catalog.Sequence{Type: types.Of(types.Int8), Increment: 1, Cache: 1}
	resetMin, resetMax := old == nil, old == nil
	if old != nil {
		s = *old
	}
	if o.Type != nil {
		// A limit that was the old type's follows the type.
		resetMin, resetMax = resetMin || s.Min == ^highest[s.Type.Kind], resetMax || s.Max == highest[s.Type.Kind]
		s.Type = *o.Type
	}
	top, ok := highest[s.Type.Kind]
	s.Increment, s.Cache, s.Cycle = *cmp.Or(o.Increment, &s.Increment), *cmp.Or(o.Cache, &s.Cache), *cmp.Or(o.Cycle, &s.Cycle)
	limit := func(limit *int64, given *sql.OptionalNumber, reset bool, ascending, descending int64) {
		switch {
		case given != nil && given.Value != nil:
			*limit = *given.Value
		case given == nil && !reset:
		case s.Increment > 0:
			*limit = ascending
		default:
			*limit = descending
		}
	}
	lowest, greatest := int64(1), int64(-1)
	if old != nil && o.Min == nil {
		lowest = ^top
	}
	if old != nil && o.Max == nil {
		greatest = top
	}
	limit(&s.Min, o.Min, resetMin, lowest, ^top)
	limit(&s.Max, o.Max, resetMax, top, greatest)
	if old == nil {
		limit(&s.Start, nil, true, s.Min, s.Max)
	}
	switch s.Start = *cmp.Or(o.Start, &s.Start); {
	case !ok:
		return s, invalidSequence("sequence type must be smallint, integer, or bigint")
	case s.Increment == 0:
		return s, invalidSequence("INCREMENT must not be zero")
	case s.Max > top || s.Max < ^top:
		return s, invalidSequence("MAXVALUE (%d) is out of range for sequence data type %s", s.Max, s.Type)
	case s.Min > top || s.Min < ^top:
		return s, invalidSequence("MINVALUE (%d) is out of range for sequence data type %s", s.Min, s.Type)
	case s.Min >= s.Max:
		return s, invalidSequence("MINVALUE (%d) must be less than MAXVALUE (%d)", s.Min, s.Max)
	case s.Cache <= 0:
		return s, invalidSequence("CACHE (%d) must be greater than zero", s.Cache)
	}
	return s, CheckWithin(&s, "START", s.Start)
}

// CheckWithin returns an error unless a START or RESTART value is within a sequence's limits.
func CheckWithin(s *catalog.Sequence, what string, value int64) error {
	switch {
	case value < s.Min:
		return invalidSequence("%s value (%d) cannot be less than MINVALUE (%d)", what, value, s.Min)
	case value > s.Max:
		return invalidSequence("%s value (%d) cannot be greater than MAXVALUE (%d)", what, value, s.Max)
	}
	return nil
}

// SequenceName returns a free name for the sequence of a column.
func SequenceName(r catalog.Reader, t *catalog.Table, column string) string {
	for n := 0; ; n++ {
		if name := objectName(t.Name, column, "seq", n); !NameTaken(r, t, name) {
			return name
		}
	}
}

// SpellOptions returns the options, each after a space, in which a sequence is not as usual for its type.
func SpellOptions(s *catalog.Sequence) (text string) {
	usual, _ := Sequence(nil, sql.SequenceOptions{Type: &s.Type, Increment: &s.Increment})
	for _, o := range []struct {
		name       string
		has, usual int64
	}{{"START WITH", s.Start, usual.Start}, {"INCREMENT BY", s.Increment, 1}, {"MINVALUE", s.Min, usual.Min}, {"MAXVALUE", s.Max, usual.Max}, {"CACHE", s.Cache, 1}} {
		if o.has != o.usual || o.name == "START WITH" && (s.Min != usual.Min || s.Max != usual.Max) {
			text += fmt.Sprintf(" %s %d", o.name, o.has)
		}
	}
	if s.Cycle {
		text += " CYCLE"
	}
	return text
}

// copyIdentity has the new table's column given a sequence like that of c.
func (b tableBuilder) copyIdentity(c catalog.Column) {
	s := *b.env.Catalog.TableByID(c.Sequences[0]).Sequence
	b.Changes = append(b.Changes, sql.AddSequence{Column: sql.Name{Name: c.Name, Location: -1}, Generated: string(c.Identity), Options: sql.SequenceOptions{
		Start: &s.Start, Increment: &s.Increment, Cache: &s.Cache, Cycle: &s.Cycle,
		Min: &sql.OptionalNumber{Value: &s.Min}, Max: &sql.OptionalNumber{Value: &s.Max},
	}})
}

// SetDefault gives a column a default, or with nil none.
func SetDefault(env *planner.Env, c *catalog.Column, value *sql.Expr) error {
	if c.Default, c.Sequences = "", nil; value == nil {
		return nil
	}
	c.Default = value.Text
	resolved, err := planner.ResolveDefault(env, *c)
	if err != nil {
		return sqlerr.From(err).At(value.Location)
	}
	c.Default = resolved.Text
	for _, id := range resolved.Relations {
		if env.Catalog.TableByID(id).IsSequence() {
			c.Sequences = append(c.Sequences, id)
		}
	}
	return nil
}
