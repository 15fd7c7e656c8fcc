package sql

import (
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"acidgate/sql/sqlerr"
)

// Compact is ALTER TABLE ... COMPACT.
type Compact struct {
	source
	Altered
	Partition []PartitionValue
	// Major is false for a minor compaction.
	Major, Wait bool
	Pool        string
}

// ShowCompactions is SHOW COMPACTIONS, of a table or of everything.
type ShowCompactions struct {
	source
	Table *RelationName
}

// AbortCompactions is ABORT COMPACTIONS.
type AbortCompactions struct {
	source
	IDs []int64
}

// ShowTimeline is SHOW TIMELINE.
type ShowTimeline struct {
	source
	Table *RelationName
}

// Vacuum is VACUUM. With no Tables it is of all of them.
type Vacuum struct {
	source
	Tables  []*RelationName
	Columns []TableColumn
	Full    bool
}

// TableColumn is a column in the list of those to analyze.
type TableColumn struct {
	Table  *RelationName
	Column string
}

// Analyze is PostgreSQL's ANALYZE, or Hive's ANALYZE TABLE.
type Analyze struct {
	source
	Tables  []*RelationName
	Columns []TableColumn
}

// Call is CALL.
type Call struct {
	source
	// Schema is empty if the name is not qualified.
	Schema    string
	Procedure Name
	Arguments []Argument
}

// Argument is one argument of a Call. Its Name is empty if it is positional.
type Argument struct {
	Name
	Value *pg.Node
}

var unsupportedCompactClauses = newFeatures(
	"clustered into: changing the number of buckets in a compaction", "order by: ORDER BY in a compaction",
)

// compact parses what follows COMPACT. Its options may come in any order.
func (p *parser) compact(target Altered, partition []PartitionValue) *Compact {
	for _, v := range partition {
		if v.Value == nil {
			fail(v.Location, sqlerr.New(sqlerr.SyntaxError, `PARTITION needs a value for column "%s"`, v.Column).
				WithHint("Leave the column out to compact all its partitions."))
		}
	}
	s, at := &Compact{Altered: target, Partition: partition}, p.peek().start
	switch kind := p.stringValue(); strings.ToLower(kind) {
	case "minor":
	case "major":
		s.Major = true
	case "rebalance":
		fail(at, sqlerr.Unsupported("a rebalancing compaction"))
	default:
		fail(at, sqlerr.New(sqlerr.InvalidParameterValue, `unknown type of compaction "%s"`, kind).WithHint("Use 'minor' or 'major'."))
	}
	for {
		p.refuse(unsupportedCompactClauses)
		switch at = p.peek().start; {
		case !s.Wait && p.accept("and", "wait"):
			s.Wait = true
		case s.Pool == "" && p.accept("pool"):
			if s.Pool = p.stringValue(); s.Pool == "" {
				fail(at, sqlerr.New(sqlerr.InvalidParameterValue, "a pool's name cannot be empty"))
			}
		case p.is("with", "overwrite"):
			fail(at, sqlerr.Unsupported("WITH OVERWRITE TBLPROPERTIES").
				WithHint("A compaction follows the table's own properties. Change them with ALTER TABLE ... SET TBLPROPERTIES."))
		default:
			return s
		}
	}
}

func (p *parser) showCompactions() *ShowCompactions {
	s := &ShowCompactions{}
	if p.ahead(1).kind == tokEnd && !p.done() || p.ahead(1).word == "." {
		s.Table = p.tableName()
	}
	if !p.done() {
		fail(p.peek().start, sqlerr.Unsupported("this clause of SHOW COMPACTIONS").WithHint("Query sys.compactions."))
	}
	return s
}

// vacuumOptions are PostgreSQL's. All but FULL tune work that has no counterpart here.
var vacuumOptions = wordSet(`analyze buffer_usage_limit disable_page_skipping freeze full index_cleanup parallel
	process_main process_toast skip_database_stats skip_locked truncate verbose`)

func (p *parser) vacuum() Statement {
	if p.accept("analyze", "table") {
		return p.analyzeTable()
	}
	node, full := p.handOver("", p.last()).GetVacuumStmt(), false
	for _, item := range node.Options {
		option := item.GetDefElem()
		if !vacuumOptions[option.Defname] {
			fail(int(option.Location), sqlerr.New(sqlerr.SyntaxError, `unrecognized option "%s"`, option.Defname))
		}
		if option.Defname == "full" {
			word := strings.ToLower(option.Arg.GetString_().GetSval())
			if full = option.Arg == nil || word == "true" || word == "on" || option.Arg.GetInteger().GetIval() == 1; !full &&
				word != "false" && word != "off" && option.Arg.GetInteger() == nil {
				fail(int(option.Location), sqlerr.New(sqlerr.SyntaxError, "full requires a Boolean value"))
			}
		}
	}
	var tables []*RelationName
	var columns []TableColumn
	for _, item := range node.Rels {
		rel := item.GetVacuumRelation()
		table := NameOf(rel.Relation)
		tables = append(tables, table)
		for _, name := range rel.VaCols {
			columns = append(columns, TableColumn{table, name.GetString_().GetSval()})
		}
	}
	if node.IsVacuumcmd {
		return &Vacuum{Tables: tables, Columns: columns, Full: full}
	}
	return &Analyze{Tables: tables, Columns: columns}
}

func (p *parser) analyzeTable() *Analyze {
	s := &Analyze{Tables: []*RelationName{p.tableName()}}
	p.partition(true)
	p.expect("compute", "statistics")
	if p.accept("for", "columns") && !p.done() && !p.is("noscan") {
		list(p, p.columnName)
	}
	p.accept("noscan")
	return s
}

// call parses CALL here, since Hudi names arguments with words that PostgreSQL reserves.
func (p *parser) call() *Call {
	p.expect("call")
	start := p.peek().start
	parts := p.dotted(2)
	s := &Call{Schema: parts[0], Procedure: Name{parts[1], start}}
	if p.accept("(", ")") {
		return s
	}
	named := false
	s.Arguments = bracketed(p, func() Argument {
		a := Argument{Name: Name{Location: p.peek().start}}
		if arrow := p.ahead(1).word; arrow == "=>" || arrow == ":=" {
			a.Name, named = p.label(), true
			p.next()
		} else if named {
			fail(a.Location, sqlerr.New(sqlerr.SyntaxError, "positional argument cannot follow named argument"))
		}
		a.Value = p.expr(p.find(func() bool { return p.is(",") })).Node
		return a
	})
	return s
}

// Conversion is an expression, the name of a type to cast it to, and a name for the result.
type Conversion struct {
	Argument
	Type, As string
}

// SelectOf returns the query whose one row has the conversions.
func SelectOf(conversions []Conversion) *Select {
	query := &pg.SelectStmt{Op: pg.SetOperation_SETOP_NONE}
	for _, c := range conversions {
		typeName := &pg.TypeName{Names: []*pg.Node{pg.MakeStrNode(c.Type)}, Typemod: -1}
		cast := &pg.Node{Node: &pg.Node_TypeCast{TypeCast: &pg.TypeCast{Arg: c.Value, TypeName: typeName, Location: int32(c.Location)}}}
		query.TargetList = append(query.TargetList, pg.MakeResTargetNodeWithNameAndVal(c.As, cast, int32(c.Location)))
	}
	return &Select{Stmt: query}
}
