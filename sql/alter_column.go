package sql

import (
	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

// ColumnSpec is a column's definition in ALTER TABLE.
type ColumnSpec struct {
	Column
	// Changes are its sequence, keys and checks.
	Changes []Alteration
	// First and After are Hive's ways to place it.
	First bool
	After *Name
}

// AddColumns is ADD COLUMN, or Hive's ADD COLUMNS.
type AddColumns struct {
	Columns     []ColumnSpec
	IfNotExists bool
}

// RenameColumn is RENAME COLUMN.
type RenameColumn struct{ From, To Name }

// DropColumn is DROP COLUMN.
type DropColumn struct {
	Column            Name
	IfExists, Cascade bool
}

// SetType is ALTER COLUMN ... TYPE.
type SetType struct {
	Column    Name
	Type      types.Type
	Collation types.Collation
	// Using is nil if there is none, or if it only casts the column to Type.
	Using *Expr
	// Explicit says that there is a USING, so that any cast may be used.
	Explicit bool
}

// ChangeColumn is Hive's CHANGE.
type ChangeColumn struct {
	Column Name
	To     ColumnSpec
}

// ReplaceColumns is Hive's REPLACE COLUMNS.
type ReplaceColumns struct{ Columns []ColumnSpec }

func (AddColumns) alteration()     {}
func (RenameColumn) alteration()   {}
func (DropColumn) alteration()     {}
func (SetType) alteration()        {}
func (ChangeColumn) alteration()   {}
func (ReplaceColumns) alteration() {}

// All returns the changes, and those in the definitions of columns.
func (s *AlterTable) All() (all []Alteration) {
	for _, change := range s.Changes {
		var specs []ColumnSpec
		switch c := change.(type) {
		case AddColumns:
			specs = c.Columns
		case ReplaceColumns:
			specs = c.Columns
		case ChangeColumn:
			specs = []ColumnSpec{c.To}
		}
		all = append(all, change)
		for _, spec := range specs {
			all = append(all, spec.Changes...)
		}
	}
	return all
}

// columnChange parses a change to the list of columns, or returns nil. Hive's
// CASCADE and RESTRICT say whether partitions follow, and here they always do.
func (p *parser) columnChange(target Altered) Alteration {
	spec := func() ColumnSpec { return p.columnSpec(target) }
	switch {
	case p.is("add", "columns", "("), p.is("add", "column", "("):
		p.at += 2
		s := AddColumns{Columns: bracketed(p, spec)}
		p.cascade()
		return s
	case p.accept("add"):
		p.accept("column")
		return AddColumns{IfNotExists: p.ifNotExists(), Columns: []ColumnSpec{spec()}}
	case p.accept("replace", "columns"):
		s := ReplaceColumns{bracketed(p, spec)}
		p.cascade()
		return s
	case p.accept("change"):
		p.accept("column")
		s := ChangeColumn{p.columnName(), spec()}
		p.cascade()
		return s
	case p.accept("drop"):
		p.accept("column")
		return DropColumn{IfExists: p.ifExists(), Column: p.columnName(), Cascade: p.cascade()}
	case p.accept("rename"):
		p.accept("column")
		from := p.columnName()
		p.expect("to")
		return RenameColumn{from, p.columnName()}
	}
	return nil
}

func (p *parser) columnSpec(target Altered) ColumnSpec {
	table := &CreateTable{Table: target.Table}
	s := ColumnSpec{Column: p.column(table)}
	if s.Changes = table.Changes; s.Type == nil {
		p.syntaxError()
	}
	for _, check := range table.Checks {
		s.Changes = append(s.Changes, check)
	}
	if s.First = p.accept("first"); !s.First && p.accept("after") {
		s.After = new(p.columnName())
	}
	return s
}

// columnEnds reports whether the cursor is past a column's type and constraints.
func (p *parser) columnEnds() bool {
	return p.done() || p.isAny(",", ")", "first", "after", "cascade", "restrict")
}

// setType parses what follows TYPE.
func (p *parser) setType(column Name) SetType {
	t, _ := p.columnType()
	s := SetType{Column: column, Type: *t}
	if at := p.peek().start; p.accept("collate") {
		s.Collation = p.collation(at, s.Type)
	}
	if s.Explicit = p.accept("using"); !s.Explicit {
		return s
	}
	using := p.expr(p.find(func() bool { return p.is(",") }))
	value := using.Node
	if cast := value.GetTypeCast(); cast != nil {
		if to, err := TypeOf(cast.TypeName); err == nil && to.Equal(s.Type) {
			value = cast.Arg
		}
	}
	if fields := value.GetColumnRef().GetFields(); len(fields) != 1 || fields[0].GetString_().GetSval() != column.Name {
		s.Using = &using
	}
	return s
}

// refusePartitionColumns is for what follows ALTER TABLE ... PARTITION (...).
func (p *parser) refusePartitionColumns() {
	if p.isAny("add", "change") || p.is("replace", "columns") {
		fail(p.peek().start, sqlerr.Unsupported("changing the columns of one partition").
			WithHint("Leave out the PARTITION clause: all partitions have the table's columns."))
	}
}
