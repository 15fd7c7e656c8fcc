package builtin

// Functions whose results can be far larger than their arguments.

import (
	"cmp"
	"context"
	"strings"
	"unsafe"

	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

const (
	// MaxValueBytes is the most memory that one call may give a string or a list, unless LimitValues has lowered that.
	MaxValueBytes = 256 << 20
	// valueBytes is what an item of a list takes at least.
	valueBytes = int(unsafe.Sizeof(types.Value{}))
	// smallResult is a size for which no memory is asked.
	smallResult = 256 << 10
)

// The most that one call may make of a string and of a list, and the errors beyond that.
var (
	maxStringBytes, maxListLength int
	errTooLong, errTooManyItems   *sqlerr.Error
)

func init() { LimitValues(MaxValueBytes) }

// LimitValues sets the most memory that one call may give a string or a list. No function may be running.
func LimitValues(bytes int) {
	advice := ""
	if bytes < MaxValueBytes {
		advice = " A higher memory.limit raises that."
	}
	// The other half is for what the items hold.
	maxStringBytes, maxListLength = bytes, bytes/2/valueBytes
	errTooLong = sqlerr.New(sqlerr.ProgramLimitExceeded, "requested length too large").WithHint("A function makes a string of at most %d MiB.%s", bytes>>20, advice)
	errTooManyItems = sqlerr.New(sqlerr.ProgramLimitExceeded, "array size exceeds the maximum allowed (%d)", maxListLength)
	errTooManyItems.Hint = strings.TrimSpace(advice)
}

// resultSizes say, by a function's name, about how many bytes a call will take.
var resultSizes = map[string]func(args []types.Value) int64{
	"repeat": func(args []types.Value) int64 { return int64(len(args[0].Str())) * args[1].Int() },
	"lpad":   paddedSize,
	"rpad":   paddedSize,
	"replace": func(args []types.Value) int64 {
		s, from, to := args[0].Str(), args[1].Str(), args[2].Str()
		if len(s)*len(to) <= smallResult || from == "" {
			return int64(len(s))
		}
		return int64(len(s) + strings.Count(s, from)*(len(to)-len(from)))
	},
	"array_fill": func(args []types.Value) int64 {
		bytes := int64(valueBytes + args[0].Bytes())
		for _, length := range args[1].List() {
			bytes = min(bytes*length.Int(), 1<<31)
		}
		return bytes
	},
}

func paddedSize(args []types.Value) int64 { return args[1].Int() }

// Reserve waits until the statement has that many bytes for its large values, or refuses.
func (e *Env) Reserve(bytes int64) error {
	if e == nil || e.Memory == nil {
		return nil
	}
	return e.Memory.AtLeast(cmp.Or(e.Context, context.Background()), bytes)
}

// reserving returns an Eval that asks for the memory of a large result before it makes that.
func reserving(name string, eval Eval) Eval {
	size := resultSizes[name]
	if size == nil || eval == nil {
		return eval
	}
	return func(env *Env, call *Call, args []types.Value) (types.Value, error) {
		if bytes := size(args); bytes > smallResult {
			if err := env.Reserve(2 * min(bytes, int64(maxStringBytes))); err != nil {
				return types.Null, err
			}
		}
		return eval(env, call, args)
	}
}
