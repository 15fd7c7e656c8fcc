package builtin

// An Eval is written for one row. To be quick over many, it builds its strings and lists in
// call.scratch, and gets what it makes of a pattern, a format or a zone from prepared. Both
// do nothing special for a Call that did not come from ForRows, so there is only one Eval.

import (
	"slices"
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

// memo is what was made of one value of an argument.
type memo[T any] struct {
	text string
	made T
}

// A call remembers the first few values that are short, as of LIKE ANY, and the latest.
const maxMemos, shortArgument = 8, 256

// prepared returns what prepare makes of an argument, which is seldom a new one. Within a call, T tells the uses apart.
func prepared[T any](c *Call, text string, prepare func(text string) (T, error)) (T, error) {
	if c.scratch == nil {
		return prepare(text)
	}
	var last *memo[T]
	for _, m := range c.memos {
		if m, ok := m.(*memo[T]); ok {
			if last = m; m.text == text {
				return m.made, nil
			}
		}
	}
	text = strings.Clone(text)
	made, err := prepare(text)
	switch {
	case err != nil:
	case last == nil || len(c.memos) < maxMemos && len(text) <= shortArgument:
		c.memos = append(c.memos, &memo[T]{text, made})
	default:
		last.text, last.made = text, made
	}
	return made, err
}

// text returns what was appended to c.scratch.Text() as the result, unless it is too long.
func (c *Call) text(built []byte) (types.Value, error) {
	if len(built) > maxStringBytes {
		return types.Null, errTooLong
	}
	return c.scratch.String(built), nil
}

// joined returns strings one after another as the result, unless that is too long.
func (c *Call) joined(parts ...string) (types.Value, error) {
	size := 0
	for _, part := range parts {
		size += len(part)
	}
	if size > maxStringBytes {
		return types.Null, errTooLong
	}
	out := slices.Grow(c.scratch.Text(), size)
	for _, part := range parts {
		out = append(out, part...)
	}
	return c.scratch.String(out), nil
}

// list returns what was appended to c.scratch.Values() as the result, unless it is too long.
func (c *Call) list(items []types.Value) (types.Value, error) {
	if len(items) > maxListLength {
		return types.Null, errTooManyItems
	}
	return c.scratch.List(items), nil
}
