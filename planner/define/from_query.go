package define

import (
	pg "github.com/pganalyze/pg_query_go/v5"

	"acidgate/acid/catalog"
	"acidgate/planner"
	"acidgate/planner/plan"
	"acidgate/sql"
	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

// describe binds the query of a CREATE TABLE AS or CREATE VIEW, and returns its
// columns, the first of which take the given names and comments.
func describe(env *planner.Env, verb string, query *sql.Select, names []sql.Column) (*plan.Statement, []catalog.Column, error) {
	bound, err := planner.Describe(env, query, nil)
	switch {
	case err != nil:
		return nil, nil, err
	case len(bound.Params) > 0:
		return nil, nil, sqlerr.Unsupported("a parameter in %s", verb)
	case len(bound.RowLocks) > 0:
		return nil, nil, sqlerr.Unsupported("FOR UPDATE in %s", verb)
	case len(names) > len(bound.Columns):
		return nil, nil, sqlerr.New(sqlerr.SyntaxError, "%s specifies more column names than columns", verb).
			At(names[len(bound.Columns)].Location)
	}
	columns := make([]catalog.Column, len(bound.Columns))
	for i, c := range bound.Columns {
		columns[i] = catalog.Column{Name: c.Name, Type: c.Type}
		if c.Collation == types.MixedCollation {
			return nil, nil, sqlerr.New(sqlerr.IndeterminateCollation, `no collation was derived for column "%s" with collatable type %s`, c.Name, c.Type).
				WithHint("Use the COLLATE clause to set the collation explicitly.")
		} else if c.Collation.IsASCII() {
			columns[i].Collation = c.Collation
		}
		if i < len(names) {
			columns[i].Name, columns[i].Comment = names[i].Name.Name, names[i].Comment
		}
	}
	return bound, columns, nil
}

func (b tableBuilder) queryColumns() error {
	for _, c := range b.stmt.Columns {
		if c.Type != nil || c.Like != nil {
			return sqlerr.New(sqlerr.SyntaxError, "columns of CREATE TABLE AS take their types from the query").
				WithHint("Give only their names, or create the table and then INSERT into it.")
		}
	}
	_, columns, err := describe(b.env, "CREATE TABLE AS", b.stmt.Query, b.stmt.Columns)
	if err != nil {
		return err
	}
	for _, c := range columns {
		if err := b.addStored(c, -1); err != nil {
			return err
		}
	}
	if !b.stmt.NoData {
		b.Query = b.stmt.Query
	}
	return nil
}

// reordered returns SELECT to... FROM (query) AS q(from...).
func reordered(query *sql.Select, from, to []catalog.Column) sql.Statement {
	alias := &pg.Alias{Aliasname: "q"}
	for _, c := range from {
		alias.Colnames = append(alias.Colnames, pg.MakeStrNode(c.Name))
	}
	outer := &pg.SelectStmt{
		Op:          pg.SetOperation_SETOP_NONE,
		LimitOption: pg.LimitOption_LIMIT_OPTION_DEFAULT,
		FromClause:  []*pg.Node{{Node: &pg.Node_RangeSubselect{RangeSubselect: &pg.RangeSubselect{Subquery: query.Node(), Alias: alias}}}},
	}
	for _, c := range to {
		ref := pg.MakeColumnRefNode([]*pg.Node{pg.MakeStrNode(c.Name)}, -1)
		outer.TargetList = append(outer.TargetList, pg.MakeResTargetNodeWithVal(ref, -1))
	}
	return &sql.Select{Stmt: outer}
}
