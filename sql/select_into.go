package sql

// selectInto restates SELECT ... INTO as the CREATE TABLE AS that it means. It
// returns any other statement as it is.
func selectInto(stmt Statement) Statement {
	query, ok := stmt.(*Select)
	if !ok {
		return stmt
	}
	first := query.Stmt
	for first.GetLarg() != nil {
		first = first.Larg
	}
	if first.GetIntoClause() == nil {
		return stmt
	}
	s := &CreateTable{Table: NameOf(first.IntoClause.Rel), Query: query}
	first.IntoClause = nil
	s.setText(query.Text())
	return s
}
