package builtin

// An Eval is written for one row. To be quick over many, it builds its strings and lists in
// call.scratch, and gets what it makes of a pattern, a format or a zone from prepared. Both
// do nothing special for a Call that did not come from ForRows, so there is only one Eval.

import (
	"strings"

	"acidgate/sql/types"
)

// ForRows returns what applies eval to one row after another, on one goroutine.
// A result is valid until the next row, and the arguments need last no longer.
func (c *Call) ForRows(env *Env, eval Eval) func(args []types.Value) (types.Value, error) {
	if c.Func.Volatile || c.Func.foreign {
		return func(args []types.Value) (types.Value, error) {
			return eval(env, c, types.NewList(args).Clone().List())
		}
	}
	own := *c
	own.scratch = new(types.Scratch)
	return func(args []types.Value) (types.Value, error) {
		own.scratch.Reset()
		return eval(env, &own, args)
	}
}

// memo is what was made of the last value of an argument.
type memo[T any] struct {
	text string
	made T
}

// prepared returns what prepare makes of an argument, which is seldom another than in the row
// before. A call remembers one value of each type T.
func prepared[T any](c *Call, text string, prepare func(text string) (T, error)) (T, error) {
	if c.scratch == nil {
		return prepare(text)
	}
	var last *memo[T]
	for i := 0; last == nil && i < len(c.memos); i++ {
		last, _ = c.memos[i].(*memo[T])
	}
	if last != nil && last.text == text {
		return last.made, nil
	}
	text = strings.Clone(text)
	made, err := prepare(text)
	switch {
	case err != nil:
	case last == nil:
		c.memos = append(c.memos, &memo[T]{text, made})
	default:
		last.text, last.made = text, made
	}
	return made, err
}
