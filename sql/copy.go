package sql

import (
	"strconv"

	pg "github.com/pganalyze/pg_query_go/v5"
)

// Copy is COPY FROM, or COPY TO unless From.
type Copy struct {
	source
	Stmt *pg.CopyStmt
	From bool
	// OnServer says that it names a file or a program, and Filtered that it has a WHERE.
	OnServer, Filtered bool
	Options            []CopyOption
}

// ArgumentKind is how the argument of a CopyOption was written.
type ArgumentKind uint8

// The kinds of argument.
const (
	NoArgument ArgumentKind = iota
	// WordArgument is a word, a string, or a number that is no integer.
	WordArgument
	IntegerArgument
	StarArgument
	ListArgument
)

// CopyOption is one option of a COPY. A list has Names, and any other argument Text.
type CopyOption struct {
	Name     string
	Kind     ArgumentKind
	Text     string
	Names    []string
	Location int
}

func copyStatement(n *pg.CopyStmt) *Copy {
	s := &Copy{Stmt: n, From: n.IsFrom, OnServer: n.Filename != "" || n.IsProgram, Filtered: n.WhereClause != nil}
	for _, option := range n.Options {
		s.Options = append(s.Options, copyOption(option.GetDefElem()))
	}
	return s
}

func copyOption(e *pg.DefElem) CopyOption {
	o := CopyOption{Name: e.Defname, Location: int(e.Location)}
	switch arg := e.Arg.GetNode().(type) {
	case *pg.Node_String_:
		o.Kind, o.Text = WordArgument, arg.String_.Sval
	case *pg.Node_Float:
		o.Kind, o.Text = WordArgument, arg.Float.Fval
	case *pg.Node_Boolean:
		o.Kind, o.Text = WordArgument, strconv.FormatBool(arg.Boolean.Boolval)
	case *pg.Node_Integer:
		o.Kind, o.Text = IntegerArgument, strconv.Itoa(int(arg.Integer.Ival))
	case *pg.Node_AStar:
		o.Kind, o.Text = StarArgument, "*"
	case *pg.Node_List:
		o.Kind = ListArgument
		for _, item := range arg.List.Items {
			o.Names = append(o.Names, item.GetString_().GetSval())
		}
	}
	return o
}
