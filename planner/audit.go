package planner

import (
	"strings"

	"acidgate/acid/catalog"
	"acidgate/planner/plan"
	"acidgate/sql"
)

// audit plans a query that reads only the table, which env's catalog must have.
func audit(env *Env, t *catalog.Table, outputs, clauses string) (*plan.Statement, error) {
	query := "SELECT " + outputs + " FROM audited.rows AS " + sql.QuoteName(t.Name) + " " + clauses + " LIMIT 1"
	b := newBinder(env)
	return guarded(func() *plan.Statement {
		view := &catalog.Table{Kind: catalog.ViewRelation, View: &catalog.View{Query: query, Relations: map[string]catalog.ID{`"audited"."rows"`: t.ID}}}
		return b.finish(queryStatement(b.expandView(view)))
	})
}

// PlanOffender plans the search for one row of a table that meets a condition.
func PlanOffender(env *Env, t *catalog.Table, condition string) (*plan.Statement, error) {
	return audit(env, t, "true", "WHERE "+condition+"\n")
}

// PlanDuplicate plans the search for one value of a key that several rows have.
func PlanDuplicate(env *Env, t *catalog.Table, key *catalog.Key) (*plan.Statement, error) {
	var names []string
	conditions := []string{"true"}
	for _, place := range t.Places(key.Columns) {
		name := sql.QuoteName(t.Columns[place].Name)
		if names = append(names, name); !key.NullsNotDistinct {
			conditions = append(conditions, name+" IS NOT NULL")
		}
	}
	columns := strings.Join(names, ", ")
	return audit(env, t, columns, "WHERE "+strings.Join(conditions, " AND ")+" GROUP BY "+columns+" HAVING count(*) > 1")
}

// PlanFurthest plans the search for the highest value of an integer column, or else the lowest.
func PlanFurthest(env *Env, t *catalog.Table, column string, highest bool) (*plan.Statement, error) {
	aggregate := "min"
	if highest {
		aggregate = "max"
	}
	return audit(env, t, aggregate+"("+sql.QuoteName(column)+")::bigint", "")
}
