package define

import (
	"slices"
	"strconv"

	pg "github.com/pganalyze/pg_query_go/v5"
	"google.golang.org/protobuf/reflect/protopath"
	"google.golang.org/protobuf/reflect/protorange"
	"google.golang.org/protobuf/reflect/protoreflect"

	"acidgate/acid/catalog"
	"acidgate/planner"
	"acidgate/sql"
	"acidgate/sql/sqlerr"
)

// checks names and binds the statement's CHECK constraints, after any that
// LIKE brought.
func (b tableBuilder) checks() error {
	t := &b.Table
	copied := t.Checks
	t.Checks = nil
	for _, c := range copied {
		if HasConstraint(t, c.Name) {
			return DuplicateConstraint(t, c.Name)
		}
		if err := planner.CheckConstraint(b.env, t, c); err != nil {
			return err
		}
		t.Checks = append(t.Checks, c)
	}
	for _, c := range b.stmt.Checks {
		if HasConstraint(t, c.Name) {
			return sqlerr.New(sqlerr.DuplicateObject, `check constraint "%s" already exists`, c.Name)
		}
		if err := AddCheck(b.env, t, c); err != nil {
			return err
		}
	}
	return nil
}

// AddCheck names and binds a check, and adds it to t. It does not look at the rows.
func AddCheck(env *planner.Env, t *catalog.Table, s sql.Check) error {
	c := catalog.Check{Name: s.Name, Expr: s.Expr.Text, Unenforced: s.Unenforced}
	if c.Name == "" {
		column, taken := onlyColumn(t, s.Expr.Node), map[string]bool{"": true}
		for _, other := range t.Checks {
			taken[other.Name] = true
		}
		for n := 0; taken[c.Name] || t.ConstraintIndex(c.Name) >= 0; n++ {
			c.Name = objectName(t.Name, column, "check", n)
		}
	}
	if HasConstraint(t, c.Name) {
		return DuplicateConstraint(t, c.Name)
	}
	resolved, err := planner.ResolveCheck(env, t, c)
	if err != nil {
		return sqlerr.From(err).At(s.Expr.Location)
	}
	c.Expr = resolved.Text
	// Where a column has the table's name, that name may be a struct's.
	if t.ColumnIndex(t.Name) < 0 {
		c.Expr, err = sql.Unqualify(c.Expr, t.Name)
	}
	t.Checks = append(t.Checks, c)
	return err
}

// onlyColumn returns the column that the expression reads, if it reads just one.
func onlyColumn(t *catalog.Table, expr *pg.Node) string {
	if read := ColumnsRead(t, expr); len(read) == 1 {
		return t.Columns[read[0]].Name
	}
	return ""
}

// ColumnsRead returns the place of each column that a check reads, in order of first mention.
func ColumnsRead(t *catalog.Table, expr *pg.Node) []int {
	var read []int
	// Range fails only if its function does.
	_ = protorange.Range(expr.ProtoReflect(), func(path protopath.Values) error {
		m, _ := path.Index(-1).Value.Interface().(protoreflect.Message)
		if m == nil {
			return nil
		}
		ref, _ := m.Interface().(*pg.ColumnRef)
		for _, field := range slices.Backward(ref.GetFields()) {
			if i := t.ColumnIndex(field.GetString_().GetSval()); i >= 0 {
				if !slices.Contains(read, i) {
					read = append(read, i)
				}
				break
			}
		}
		return nil
	})
	return read
}

// objectName returns table[_column]_label[n]. As in PostgreSQL, the longer of
// the two names is cut until the whole fits.
func objectName(table, column, label string, n int) string {
	suffix := "_" + label
	if n > 0 {
		suffix += strconv.Itoa(n)
	}
	room := sql.MaxNameBytes - len(suffix)
	if column == "" {
		return sql.ClipName(table, room) + suffix
	}
	tableBytes, columnBytes := len(table), len(column)
	for tableBytes+1+columnBytes > room {
		if tableBytes > columnBytes {
			tableBytes--
		} else {
			columnBytes--
		}
	}
	return sql.ClipName(table, tableBytes) + "_" + sql.ClipName(column, columnBytes) + suffix
}
