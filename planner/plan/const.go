package plan

import (
	"slices"

	"acidgate/sql/types"
)

// Const is a value that holds for one execution: a literal, a parameter, or what was folded from them.
//
// A plan can serve later executions, whose constants have other values, unless its
// shape follows from the first ones. So a constant that may change is watched
// while the plan is bound, and notes how much of its value was looked at.
type Const struct {
	T types.Type
	// Position is that of a literal, as in sqlerr.Error.
	Position int

	value    types.Value
	watched  bool
	reliance Reliance
}

// Reliance is how much of a constant's value the shape of a plan follows from.
type Reliance uint8

// The degrees. Each includes those before it.
const (
	OnType Reliance = iota
	OnNullness
	OnValue
)

// NewConst returns a constant.
func NewConst(v types.Value, t types.Type) *Const { return &Const{T: t, value: v} }

// Bool returns a boolean constant.
func Bool(v bool) *Const { return NewConst(types.NewBool(v), boolean) }

// Type implements Expr.
func (c *Const) Type() types.Type { return c.T }

// Value returns the value.
func (c *Const) Value() types.Value {
	c.rely(OnValue)
	return c.value
}

// IsNull reports whether the value is NULL.
func (c *Const) IsNull() bool {
	c.rely(OnNullness)
	return c.value.IsNull()
}

// Current returns the value to a caller that asks again in each execution.
func (c *Const) Current() types.Value { return c.value }

func (c *Const) rely(on Reliance) {
	if c.watched {
		c.reliance = max(c.reliance, on)
	}
}

// Watch says that the constant may have another value in a later execution.
func (c *Const) Watch() { c.watched = true }

// Watched reports whether Watch has been called, and Seal not yet.
func (c *Const) Watched() bool { return c.watched }

// Seal ends the watch, once the plan is bound.
func (c *Const) Seal() { c.watched = false }

// Replace gives the constant its value for another execution, unless the plan relies on how the two differ.
func (c *Const) Replace(v types.Value) bool {
	switch c.reliance {
	case OnValue:
		return sameValue(c.value, v)
	case OnNullness:
		if c.value.IsNull() != v.IsNull() {
			return false
		}
	}
	c.value = v
	return true
}

// sameValue compares two values of one type bit for bit.
func sameValue(a, b types.Value) bool {
	aBits, aScale := a.Decimal()
	bBits, bScale := b.Decimal()
	return a.IsNull() == b.IsNull() && aBits == bBits && aScale == bScale && a.Str() == b.Str() &&
		slices.EqualFunc(a.List(), b.List(), sameValue)
}
