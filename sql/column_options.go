package sql

import (
	"slices"

	"acidgate/sql/sqlerr"
)

// SetColumnOptions is ALTER COLUMN ... SET or RESET (...), which changes nothing here.
type SetColumnOptions struct{ Column Name }

func (SetColumnOptions) alteration() {}

// columnOptions are PostgreSQL's. Two guide its planner, and pg_attver is its own
// note of a column's version, which a pg_dump that does not know of it writes out.
var columnOptions = []string{"n_distinct", "n_distinct_inherited", "pg_attver"}

func (p *parser) setColumnOptions(column Name) SetColumnOptions {
	for _, option := range p.properties(p.next().word == "set") {
		if !slices.Contains(columnOptions, option.Key) {
			fail(option.Location, sqlerr.New(sqlerr.InvalidParameterValue, `unrecognized parameter "%s"`, option.Key))
		}
	}
	return SetColumnOptions{column}
}
