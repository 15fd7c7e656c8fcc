package sql

import (
	pg "github.com/pganalyze/pg_query_go/v5"

	"acidgate/sql/types"
)

// Prepare is PREPARE of a query, INSERT, UPDATE, DELETE or MERGE.
type Prepare struct {
	source
	Name string
	// Types are those of the first parameters. One that is Unknown is to be inferred.
	Types     []types.Type
	Statement Statement
}

// Execute is EXECUTE.
type Execute struct {
	source
	Name      string
	Arguments []*pg.Node
}

// Deallocate is DEALLOCATE, of all statements if Name is empty.
type Deallocate struct {
	source
	Name string
}

// startsPlan has the first words of the statements that the planner binds.
var startsPlan = wordSet("select values table with ( insert update delete merge")

func (p *parser) prepare() Statement {
	if p.is("prepare", "transaction") && p.ahead(2).kind == tokString {
		return p.postgres()
	}
	p.expect("prepare")
	s := &Prepare{Name: p.dotted(1)[0]}
	if p.is("(") {
		s.Types = bracketed(p, func() types.Type {
			if p.accept("unknown") {
				return types.Of(types.Unknown)
			}
			return p.dataType(0)
		})
	}
	if p.expect("as"); !startsPlan[p.peek().word] {
		p.syntaxError()
	}
	s.Statement = p.statement()
	return s
}
