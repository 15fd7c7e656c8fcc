package builtin

import (
	"context"
	"crypto/rand"
	"fmt"
	"runtime"
	"time"

	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

func init() {
	for _, name := range []string{"current_user", "current_role", "user"} {
		define(Scalar, name+"() name", ofSession(func(env *Env) types.Value { return types.NewString(env.User) }))
	}
	define(Scalar, "session_user() name", ofSession(func(env *Env) types.Value { return types.NewString(env.SessionUser) }))
	for _, name := range []string{"current_database", "current_catalog"} {
		define(Scalar, name+"() name", ofSession(func(env *Env) types.Value { return types.NewString(env.Catalog) }))
	}
	define(Scalar, "current_schema() name", ofSession(func(env *Env) types.Value {
		switch {
		case env.CreatesTemporary && env.Temporary == "":
			return types.NewString("pg_temp")
		case len(env.SearchPath) == 0:
			return types.Null
		}
		return types.NewString(env.SearchPath[0])
	}))
	define(Scalar, "current_schemas(bool) name[]", currentSchemas)
	define(Scalar, "current_setting(text) text", currentSetting)
	define(Scalar, "current_setting(text, bool) text", currentSetting)
	define(Scalar, "pg_backend_pid() int4", ofSession(func(env *Env) types.Value { return types.NewInt(int64(env.ProcessID)) }))
	define(Scalar, "version() text", ofSession(func(*Env) types.Value {
		return types.NewString("PostgreSQL 15.0 (acidgate) on " + runtime.GOARCH + "-" + runtime.GOOS + ", compiled by " + runtime.Version() + ", 64-bit")
	}))
	define(Scalar, "pg_sleep(float8) void", sleep).MarkEffect()
	define(Scalar, "gen_random_uuid() uuid", total(randomUUID)).Volatile = true
	define(Scalar, "pg_size_pretty(int8) text", prettySize)
	define(Scalar, "pg_size_pretty(numeric) text", prettySize)
	define(Scalar, "num_nonnulls(any, any...) int4", total(func(a []types.Value) types.Value { return newCount(countValues(a)) })).CalledOnNull = true
	define(Scalar, "num_nulls(any, any...) int4", total(func(a []types.Value) types.Value { return newCount(len(a) - countValues(a)) })).CalledOnNull = true
}

func ofSession(f func(*Env) types.Value) Eval {
	return func(env *Env, _ *Call, _ []types.Value) (types.Value, error) { return f(env), nil }
}

func currentSchemas(env *Env, _ *Call, args []types.Value) (types.Value, error) {
	var names []types.Value
	path := env.SearchPath
	if args[0].Bool() {
		path = env.RelationPath()
	}
	for _, name := range path {
		names = append(names, types.NewString(name))
	}
	return types.NewList(names), nil
}

func currentSetting(env *Env, _ *Call, args []types.Value) (types.Value, error) {
	value, err := env.Setting(args[0].Str())
	if len(args) == 2 && args[1].Bool() && sqlerr.Is(err, sqlerr.UndefinedObject) {
		return types.Null, nil
	}
	return types.NewString(value), err
}

func sleep(env *Env, _ *Call, args []types.Value) (types.Value, error) {
	const longest = 1e9 // seconds; a Duration holds it
	if seconds := args[0].Float(); seconds > 0 {
		timer := time.NewTimer(time.Duration(min(seconds, longest) * float64(time.Second)))
		defer timer.Stop()
		select {
		case <-timer.C:
		case <-env.Context.Done():
			return types.Null, sqlerr.From(context.Cause(env.Context))
		}
	}
	return types.NewString(""), nil
}

func randomUUID([]types.Value) types.Value {
	var b [16]byte
	_, _ = rand.Read(b[:]) // It cannot fail.
	b[6], b[8] = b[6]&0x0f|0x40, b[8]&0x3f|0x80
	return types.NewString(fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:]))
}

// countValues counts those that are not NULL.
func countValues(values []types.Value) (n int) {
	for _, v := range values {
		if !v.IsNull() {
			n++
		}
	}
	return n
}

// prettySize takes the first unit in which the size is below 10,240.
func prettySize(_ *Env, call *Call, args []types.Value) (types.Value, error) {
	size := decimalOf(args[0])
	if call.Args[0].Kind != types.Numeric {
		size = wholeDecimal(args[0].Int())
	}
	limit, shown, unit := wholeDecimal(10240), size, "bytes"
	for i, larger := range []string{"kB", "MB", "GB", "TB", "PB"} {
		if shown.abs().cmp(limit) < 0 {
			break
		}
		shown, unit = size.div(wholeDecimal(1<<(10*(i+1))), 0), larger
	}
	return call.text(append(append(types.AppendText(call.scratch.Text(), types.Of(types.Numeric), shown.value(), nil), ' '), unit...))
}
