// Package functions makes a query for each overload in the table of functions, and for each
// cast, that the gateway and PostgreSQL can both run over generated rows. A test compares the
// answers, and integration/bench the times.
package functions

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"acidgate/planner/builtin"
	"acidgate/sql/types"
)

// Case is one overload or cast.
type Case struct {
	Name string
	// Timed computes it for all the rows of Table, and returns one count.
	Timed string
	// Checked returns its results for the first rows, in a fixed order.
	Checked string
}

// Table is a table called args with only the columns that some cases read, so that no server steps over others.
type Table struct {
	columns []string
	Cases   []Case
}

const (
	// checkedRows is how many rows Checked reads.
	checkedRows = 600
	// groupRows is the size of a group of an aggregate, and of a window's partition.
	groupRows = 100
)

// Create returns the statements that make the table anew, and then read it once. A value in fifty is NULL.
func (t Table) Create(rows int) []string {
	definitions, values, counts := []string{"id int4", "grp int4"}, []string{"i", fmt.Sprint("i / ", groupRows)}, []string{"max(id)", "max(grp)"}
	for _, name := range t.columns {
		c := columns[name]
		definitions, counts = append(definitions, "c_"+name+" "+c.typeName), append(counts, "count(c_"+name+")")
		values = append(values, fmt.Sprintf("CASE WHEN i %% 50 <> %d THEN CAST(%s AS %s) END", len(name), c.value, c.typeName))
	}
	return []string{
		"DROP TABLE IF EXISTS args",
		"CREATE TABLE args (" + strings.Join(definitions, ", ") + ")",
		fmt.Sprintf("INSERT INTO args SELECT %s FROM generate_series(1::int8, %d) i", strings.Join(values, ", "), rows),
		"SELECT " + strings.Join(counts, ", ") + " FROM args",
	}
}

// Tables returns all cases, by the table that they read. It fails if a function has neither arguments nor a reason to be left out.
func Tables() ([]Table, error) {
	all, errs := castCases(), []error(nil)
	for _, f := range builtin.All() {
		if leftOut(f) != "" {
			continue
		}
		c, err := functionCase(f)
		all, errs = append(all, c), append(errs, err)
	}
	slices.SortFunc(all, func(a, b Case) int { return cmp.Compare(a.Name, b.Name) })
	byColumns := map[string]Table{}
	for _, c := range all {
		var names []string
		for _, match := range columnName.FindAllStringSubmatch(c.Timed, -1) {
			names = append(names, match[1])
		}
		slices.Sort(names)
		names = slices.Compact(names)
		key := strings.Join(names, " ")
		byColumns[key] = Table{names, append(byColumns[key].Cases, c)}
	}
	var tables []Table
	for _, key := range slices.Sorted(maps.Keys(byColumns)) {
		tables = append(tables, byColumns[key])
	}
	return tables, errors.Join(errs...)
}

var columnName = regexp.MustCompile(`\bc_(\w+)`)

func scalarCase(name, call string) Case {
	return Case{name, "SELECT count(" + call + ") FROM args", fmt.Sprintf("SELECT %s FROM args WHERE id <= %d ORDER BY id", call, checkedRows)}
}

func functionCase(f *builtin.Func) (Case, error) {
	name := f.Signature()
	args, err := argumentsOf(f)
	if err != nil {
		return Case{}, err
	}
	call := func(args []string, suffix string) string {
		return `"` + f.Name + `"(` + strings.Join(args, ", ") + suffix + ")"
	}
	grouped := func(timed, checked string) Case {
		return Case{name, "SELECT count(r) FROM (SELECT " + timed + " AS r FROM args GROUP BY grp) t",
			fmt.Sprintf("SELECT %s FROM args WHERE id <= %d GROUP BY grp ORDER BY grp", checked, checkedRows)}
	}
	switch last := len(args) - 1; {
	case syntax[f.Name] != "":
		return scalarCase(name, strings.NewReplacer("$1", args[0], "$2", args[min(1, last)], "$3", args[last]).Replace(syntax[f.Name])), nil
	case f.Class == builtin.Operator:
		return scalarCase(name, "("+strings.Join(args[:last], "")+" "+f.Name+" "+args[last]+")"), nil
	case f.Class == builtin.Aggregate && last < 0:
		return grouped(f.Name+"(*)", f.Name+"(*)"), nil
	case f.Class == builtin.Aggregate:
		return grouped(call(args, ""), call(args, " ORDER BY id")), nil
	case f.Class == builtin.OrderedSet:
		within := call(args[:last], "") + " WITHIN GROUP (ORDER BY " + args[last] + ")"
		return grouped(within, within), nil
	case f.Class == builtin.Window:
		c := scalarCase(name, call(args, "")+" OVER (PARTITION BY grp ORDER BY id)")
		c.Timed = "SELECT count(r) FROM (SELECT " + call(args, "") + " OVER (PARTITION BY grp ORDER BY id) AS r FROM args) t"
		return c, nil
	case f.Class == builtin.SetReturning:
		return Case{name, "SELECT count(r) FROM (SELECT " + call(args, "") + " AS r FROM args) t",
			fmt.Sprintf(`SELECT r::text FROM (SELECT id, %s AS r FROM args WHERE id <= %d) t ORDER BY id, 1`, call(args, ""), checkedRows)}, nil
	}
	return scalarCase(name, call(args, "")), nil
}

// argumentsOf returns what chosen has for the overload or its name, and for the other parameters their types' values.
func argumentsOf(f *builtin.Func) ([]string, error) {
	given, ok := chosen[f.Signature()]
	if !ok {
		given = chosen[f.Name]
	}
	params := f.Params
	for f.Variadic && len(params) < len(given) {
		params = append(slices.Clone(params), params[len(params)-1])
	}
	args, seen := make([]string, len(params)), map[string]int{}
	for i, param := range params {
		own, known := values[param]
		if !known {
			return nil, fmt.Errorf("%s has no argument of type %s: add one to values, or a reason to leftOut", f.Signature(), param)
		}
		args[i] = own[seen[own[0]]%len(own)]
		seen[own[0]]++
		if i >= len(given) || given[i] == "" {
			continue
		}
		if args[i] = given[i]; !strings.HasPrefix(param, "any") {
			args[i] = "CAST(" + given[i] + " AS " + param + ")"
		}
	}
	return args, nil
}

func castCases() (cases []Case) {
	for _, from := range castTypes {
		for _, to := range castTypes {
			if from.name == to.name || !types.CanCast(from.t, to.t, types.Explicit) {
				continue
			}
			operand := values[from.name][0]
			switch {
			case from.t.IsString() && !to.t.IsString():
				operand = "CAST(c_text_of_" + strings.ReplaceAll(to.name, "[]", "s") + " AS " + from.name + ")"
			case from.t.Kind == types.JSONB && to.t.IsNumber():
				operand = "c_jsonb_number"
			case from.t.Kind == types.JSONB && to.t.Kind == types.Bool:
				operand = "c_jsonb_bool"
			case from.name == "text[]" && to.t.Kind == types.Array:
				operand = "c_digits"
			}
			cases = append(cases, scalarCase(from.name+"::"+to.name, "CAST("+operand+" AS "+cmp.Or(castSpellings[to.name], to.name)+")"))
		}
	}
	return cases
}
