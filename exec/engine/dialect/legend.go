package dialect

import (
	"strconv"

	"acidgate/exec/engine"
	"acidgate/planner/plan"
)

// Legend says what the generated names of one query stand for, so that its profile can be put in the user's words.
//
// A profile names a column without its table. So with a legend, no two columns are given the same name.
// Nothing else about the SQL changes, and so nothing about DuckDB's plan.
type Legend struct {
	columns map[string]plan.Expr
	// scans are by the prefix of their columns.
	scans map[string]*plan.Relation
	ctes  map[*plan.CTE]string
}

// NewLegend returns one for Print to fill.
func NewLegend() *Legend {
	return &Legend{columns: map[string]plan.Expr{}, scans: map[string]*plan.Relation{}}
}

// note records what a name stands for, and returns it.
func (p *printer) note(name string, e plan.Expr) string {
	if p.legend != nil {
		p.legend.columns[name] = e
	}
	return name
}

// outputName returns the name of an item of a select list. An empty list has a stand-in.
func (p *printer) outputName(i int, outputs []plan.Expr) string {
	if p.legend == nil || i == len(outputs) {
		return "o" + strconv.Itoa(i)
	}
	return p.note(p.newName("o"), outputs[i])
}

// alias returns the AS clause of a relation in FROM, and notes how its columns are spelled.
// The columns of a scan or a CTE have their names already.
func (p *printer) alias(rel *plan.Relation, name string) string {
	if p.legend == nil || len(rel.Columns) == 0 {
		if p.prefixes[rel] = name + "."; rel.Scan != nil || rel.CTE != nil {
			return " AS " + name
		}
		return " AS " + name + columnList(len(rel.Columns))
	}
	p.prefixes[rel] = name + "." + name
	return " AS " + name + "(" + list(p.noteColumns(name, rel)) + ")"
}

// noteColumns records that prefix followed by c0, c1 and so on stands for a relation's columns, and returns those names.
func (p *printer) noteColumns(prefix string, rel *plan.Relation) (names []string) {
	for i := 0; p.legend != nil && i < len(rel.Columns); i++ {
		names = append(names, p.note(prefix+columnName(i), &plan.Ref{Relation: rel, Column: i}))
	}
	for i := 0; p.legend != nil && i < len(p.codes(rel)); i++ {
		names = append(names, p.note(prefix+columnName(len(names)), &codeColumn{p.codes(rel)[i].Keys}))
	}
	return names
}

// noteScan is given the SQL of a relation's scan, and returns it.
func (p *printer) noteScan(rel *plan.Relation, text string) string {
	if p.legend != nil {
		prefix := engine.ColumnPrefix(text)
		p.legend.scans[prefix] = rel
		p.noteColumns(prefix, rel)
	}
	return text
}
