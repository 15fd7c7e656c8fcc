package dialect

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"acidgate/exec/engine"
	"acidgate/planner/plan"
	"acidgate/sql/types"
)

// Steps returns the operators that ran q as steps in the user's words. An operator that only filters
// becomes a detail of the step beneath it, and so does one that only picks columns.
func (l *Legend) Steps(x *plan.Explainer, q *plan.Query, root *engine.Operator) *plan.Step {
	r := &profileReader{wording: newWording(l, x, q), ctes: map[string]string{}, made: map[string]int{}}
	return r.read(root).Step
}

type profileReader struct {
	*wording
	// ctes has the name of each CTE by DuckDB's number. made counts those of each kind that DuckDB has made itself.
	ctes map[string]string
	made map[string]int
	// computed are the expressions that some step has shown as its work.
	computed []plan.Expr
}

// read is a step with its columns, as far as they are known. A profile names some by their places.
type read struct {
	*plan.Step
	columns []plan.Expr
	// isTable says that it scans a table.
	isTable bool
}

// stepKinds has the type and the title of the operators that need nothing else.
var stepKinds = map[string][2]string{
	"DUMMY_SCAN":       {"Result", "Result"},
	"COLUMN_DATA_SCAN": {"Values Scan", "Values"},
	"EXPRESSION_SCAN":  {"Values Scan", "Values"},
	"UNNEST":           {"ProjectSet", "Unnest"},
	"INOUT_FUNCTION":   {"ProjectSet", "Unnest"},
	"DELIM_SCAN":       {"CTE Scan", "Scan on outer rows"},
	"WINDOW":           {plan.WindowStep, "Window"},
	"STREAMING_WINDOW": {plan.WindowStep, "Window"},
}

// joinMethods has the type of each join, and what PostgreSQL calls its condition.
var joinMethods = map[string][2]string{
	"HASH_JOIN":            {"Hash Join", "Hash Cond"},
	"PIECEWISE_MERGE_JOIN": {"Merge Join", "Merge Cond"},
	"IE_JOIN":              {"Merge Join", "Merge Cond"},
	"NESTED_LOOP_JOIN":     {"Nested Loop", "Join Filter"},
	"BLOCKWISE_NL_JOIN":    {"Nested Loop", "Join Filter"},
	"CROSS_PRODUCT":        {"Nested Loop", "Join Filter"},
}

func (r *profileReader) read(op *engine.Operator) read {
	if name := op.Info["CTE Name"]; name != "" {
		r.ctes[op.Info["Table Index"]] = r.cteName(name)
	}
	inputs := make([]read, len(op.Children))
	for i, child := range op.Children {
		inputs[i] = r.read(child)
	}
	switch op.Type {
	case "RESULT_COLLECTOR", "EXECUTE":
		return inputs[0]
	case "FILTER":
		return r.filter(op, inputs[0])
	case "PROJECTION":
		return r.projection(op, inputs[0])
	case "CTE":
		inputs[0].Actual.Time += op.Time
		inputs[1].AddCTE(r.ctes[op.Info["Table Index"]], inputs[0].Step)
		return inputs[1]
	}
	s := r.step(op, inputs)
	s.Actual = &plan.Actual{Rows: op.Rows, Loops: 1, Time: op.Time}
	s.Estimate = estimateOf(op)
	for _, input := range inputs {
		s.Children = append(s.Children, input.Step)
	}
	// These hand on the rows of others, and count none.
	switch op.Type {
	case "UNION":
		s.Actual.Rows = 0
		for _, input := range inputs {
			s.Actual.Rows += input.Actual.Rows
		}
	case "LEFT_DELIM_JOIN", "RIGHT_DELIM_JOIN":
		s.Actual.Rows = inputs[1].Actual.Rows
	}
	return s
}

func estimateOf(op *engine.Operator) *int64 {
	// DuckDB says 0 where it has made no estimate.
	if rows, err := strconv.ParseInt(op.Info["Estimated Cardinality"], 10, 64); err == nil && rows > 0 {
		return &rows
	}
	return nil
}

func (r *profileReader) named(kind, title string, details ...plan.Detail) read {
	return read{Step: r.x.Above(nil, kind, title, details...)}
}

// step returns an operator's step without its figures and children.
func (r *profileReader) step(op *engine.Operator, inputs []read) read {
	if method, ok := joinMethods[op.Type]; ok {
		return r.join(op, method[0], method[1], inputs)
	}
	switch op.Type {
	case "TABLE_SCAN":
		return r.scan(op)
	case "CTE_SCAN", "RECURSIVE_CTE_SCAN":
		name := r.ctes[op.Info["CTE Index"]]
		return r.named("CTE Scan", "CTE Scan on "+name, plan.Property("CTE Name", name))
	case "RECURSIVE_CTE":
		return r.named("Recursive Union", "Recursive Union "+r.ctes[op.Info["Table Index"]])
	case "EMPTY_RESULT":
		return r.named("Result", "Result", plan.Text("One-Time Filter", "false"))
	case "HASH_GROUP_BY", "PERFECT_HASH_GROUP_BY", "UNGROUPED_AGGREGATE", "PARTITIONED_AGGREGATE", "LIMITED_DISTINCT":
		keys := r.exprs(op.Info["Groups"], inputs[0].columns)
		s := r.named(plan.AggregateStep, "Aggregate")
		if slices.ContainsFunc(keys, func(e plan.Expr) bool { return e != nil }) {
			s.Add(plan.List("Group Key", r.texts(withoutCodes(keys))))
		}
		s.columns = keys
		return s
	case "ORDER_BY":
		return r.named(plan.SortStep, "Sort", r.sortKeys(op, inputs[0]))
	case "TOP_N":
		return r.named(plan.SortStep, "Sort", r.sortKeys(op, inputs[0]), plan.Text("Count", op.Info["Top"]), plan.Text("Offset", op.Info["Offset"]))
	case "LIMIT", "STREAMING_LIMIT":
		s := r.named(plan.LimitStep, "Limit", plan.Text("Count", op.Info["Limit"]), plan.Text("Offset", op.Info["Offset"]))
		s.columns = inputs[0].columns
		return s
	case "UNION":
		s := r.named("Append", "Union All")
		s.columns = inputs[0].columns
		return s
	case "LEFT_DELIM_JOIN", "RIGHT_DELIM_JOIN":
		return r.named("Dependent Join", "Dependent Join")
	}
	if kind, ok := stepKinds[op.Type]; ok {
		return r.named(kind[0], kind[1])
	}
	return r.named(titleOf(op.Type), titleOf(op.Type))
}

// titleOf makes Right Semi of RIGHT_SEMI.
func titleOf(keyword string) string {
	return strings.Join(each(strings.Split(keyword, "_"), plan.Capitalized), " ")
}

// madeCTEs has how the name of a CTE of DuckDB's own begins, and what such a one holds.
var madeCTEs = [][2]string{{"__duckdb_delim", "outer rows"}, {"__grouping_sets_input", "rows to group"}, {"__grouping_sets", "groups"}}

func (r *profileReader) cteName(generated string) string {
	for cte, name := range r.legend.ctes {
		if name == generated {
			return cte.Name
		}
	}
	kind := "shared rows"
	if i := slices.IndexFunc(madeCTEs, func(made [2]string) bool { return strings.HasPrefix(generated, made[0]) }); i >= 0 {
		kind = madeCTEs[i][1]
	}
	r.made[kind]++
	return kind + " " + strconv.Itoa(r.made[kind])
}

func (r *profileReader) scan(op *engine.Operator) read {
	prefix := op.Info["Projections"]
	if end := strings.IndexAny(prefix, "cf"); end >= 0 {
		prefix = prefix[:end]
	}
	rel := r.legend.scans[prefix]
	if rel == nil || prefix == "" {
		name := strings.ToLower(op.Info["Function"])
		return r.named("Function Scan", "Function Scan on "+name, plan.Property("Function Name", name))
	}
	s := read{Step: r.x.Relation(rel), columns: r.exprs(op.Info["Projections"], nil), isTable: rel.Scan.Table != nil}
	if rel.Scan.Rows != nil {
		s.Step = r.named("Values Scan", "Values").Step
	}
	return s
}

func (r *profileReader) join(op *engine.Operator, method, conditionName string, inputs []read) read {
	kind, title := titleOf(cmp.Or(op.Info["Join Type"], "INNER")), method
	if kind == "Outer" {
		kind = "Full"
	}
	if kind != "Inner" {
		title = strings.TrimSuffix(method, " Join") + " " + kind + " Join"
	}
	// A long IN list becomes a join to its values.
	if kind == "Mark" && inputs[1].Type == "Values Scan" && inputs[1].columns == nil {
		inputs[1].columns = []plan.Expr{placeholder("(list)")}
	}
	condition := r.condition(op.Info["Conditions"]+op.Info["Condition"], inputs[0].columns, inputs[1].columns)
	return r.named(method, title, plan.Property("Join Type", kind), plan.Text("Condition", condition).Named(conditionName))
}

func placeholder(name string) plan.Expr {
	return &plan.Ref{Relation: &plan.Relation{Columns: []types.Field{{Name: name}}}}
}

func (r *profileReader) sortKeys(op *engine.Operator, input read) plan.Detail {
	var keys []string
	for _, key := range split(tokensOf(op.Info["Order By"]), "\n") {
		last := len(key) - 1
		text := r.text(r.expr(key[:last], input.columns))
		if key[last] == "DESC" {
			text += " DESC"
		}
		keys = append(keys, text)
	}
	return plan.List("Sort Key", keys)
}

func (r *profileReader) filter(op *engine.Operator, input read) read {
	input.Add(plan.Text("Filter", r.condition(op.Info["Expression"], input.columns, input.columns)))
	// A table's scan drops rows of its own accord, and says how many it has read.
	if !input.isTable {
		input.Actual.Removed += input.Actual.Rows - op.Rows
	}
	input.Actual.Rows, input.Estimate = op.Rows, cmp.Or(estimateOf(op), input.Estimate)
	input.Actual.Time += op.Time
	return input
}

func (r *profileReader) projection(op *engine.Operator, input read) read {
	columns := r.exprs(op.Info["Projections"], input.columns)
	var work []plan.Expr
	for _, e := range columns {
		if e != nil && r.takesWork(e) {
			work, r.computed = append(work, e), append(r.computed, e)
		}
	}
	if len(work) == 0 {
		input.Actual.Time += op.Time
		input.columns = columns
		return input
	}
	s := r.x.Above(input.Step, "Result", "Compute", plan.List("Output", r.texts(work)))
	s.Actual, s.Estimate = &plan.Actual{Rows: op.Rows, Loops: 1, Time: op.Time}, input.Estimate
	return read{Step: s, columns: columns}
}

// takesWork reports whether e calls a function that no step so far has.
func (r *profileReader) takesWork(e plan.Expr) bool {
	switch e.(type) {
	case *plan.Ref, *plan.Aggregate, *plan.Subquery:
		return false
	}
	if plan.Index(r.computed, e) >= 0 {
		return false
	}
	_, isCall := e.(*plan.Call)
	return isCall || slices.ContainsFunc(plan.Operands(e), r.takesWork)
}
