package engine

import (
	"regexp"
	"time"

	duckdb "github.com/duckdb/duckdb-go-bindings"
)

// Operator is a node of the plan that DuckDB ran, in DuckDB's own words.
type Operator struct {
	// Type is such as HASH_JOIN.
	Type string
	// Info has its conditions, keys and the like. Items of a list are on lines of their own.
	Info map[string]string
	// Rows are those that it gave. Time is the sum over all threads, without that of its children.
	Rows     int64
	Time     time.Duration
	Children []*Operator
}

// Profile has DuckDB measure the query, and calls done each time that it has given its last row.
// Call it before Source: a profile tells sources apart only by the names of their columns.
func (r *Run) Profile(done func(*Operator)) { r.profiled = done }

// columnPrefix returns what stands before the names of a source's columns.
func (r *Run) columnPrefix(handle string) string {
	if r.profiled == nil {
		return ""
	}
	return "s" + handle
}

var scanCall = regexp.MustCompile(`scan\((\d+)\)`)

// ColumnPrefix returns what stands before c0, c1 and filler in a profile, for the SQL that Source returned.
func ColumnPrefix(item string) string {
	if found := scanCall.FindStringSubmatch(item); found != nil {
		return "s" + found[1]
	}
	return ""
}

// reportProfile is for a query that has ended well.
func (r *Run) reportProfile() {
	if r.profiled == nil {
		return
	}
	// The root stands for the query, and its first child is the plan.
	if root := duckdb.GetProfilingInfo(r.conn.handle); root.Ptr != nil && duckdb.ProfilingInfoGetChildCount(root) > 0 {
		r.profiled(operatorOf(duckdb.ProfilingInfoGetChild(root, 0)))
	}
}

func operatorOf(node duckdb.ProfilingInfo) *Operator {
	op := &Operator{
		Type: metric(node, "type", duckdb.GetVarchar),
		Info: metric(node, "extra_info", textMap),
		Rows: int64(metric(node, "intermediate_rows", duckdb.GetUInt64)),
		Time: time.Duration(metric(node, "timing", duckdb.GetDouble) * float64(time.Second)),
	}
	for i := range duckdb.ProfilingInfoGetChildCount(node) {
		op.Children = append(op.Children, operatorOf(duckdb.ProfilingInfoGetChild(node, i)))
	}
	return op
}

func metric[T any](node duckdb.ProfilingInfo, name string, get func(duckdb.Value) T) T {
	return consume(duckdb.ProfilingInfoGetValue(node, name), get)
}

// consume reads a value, which may be missing, and frees it.
func consume[T any](v duckdb.Value, get func(duckdb.Value) T) (result T) {
	if v.Ptr != nil {
		result = get(v)
		duckdb.DestroyValue(&v)
	}
	return result
}

func textMap(v duckdb.Value) map[string]string {
	m := map[string]string{}
	for i := range duckdb.GetMapSize(v) {
		m[consume(duckdb.GetMapKey(v, i), duckdb.GetVarchar)] = consume(duckdb.GetMapValue(v, i), duckdb.GetVarchar)
	}
	return m
}
