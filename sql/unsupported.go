package sql

import (
	"strings"

	"acidgate/sql/sqlerr"
)

// features are things that the gateway lacks, by the first of the words that
// they start with.
type features map[string][]feature

type feature struct {
	words []string
	name  string
}

// newFeatures takes entries "words" or "words: name". Without a name the words
// in upper case are the name. The first entry that matches wins.
func newFeatures(entries ...string) features {
	all := features{}
	for _, entry := range entries {
		words, name, named := strings.Cut(entry, ": ")
		if !named {
			name = strings.ToUpper(words)
		}
		f := feature{strings.Fields(words), name}
		all[f.words[0]] = append(all[f.words[0]], f)
	}
	return all
}

// refuse fails with 0A000 if the cursor is at one of the features.
func (p *parser) refuse(all features) {
	for _, f := range all[p.peek().word] {
		if p.is(f.words...) {
			fail(p.peek().start, sqlerr.Unsupported("%s", f.name))
		}
	}
}

// refuseAround looks for a clause of Hive's that explains a syntax error at the
// cursor. Its first words may have passed for an alias.
func (p *parser) refuseAround(first int) {
	at := p.at
	for p.at = max(first, at-2); p.at <= at; p.at++ {
		p.refuse(unsupportedInQueries)
	}
	p.at = at
}

var unsupportedStatements = newFeatures(
	"show functions", "show grant", "show roles", "show table extended", "show create database",
	"show materialized views",
	"export table", "import table", "import from: IMPORT TABLE", "unlock", "lock database", "lock schema",
	"add jar", "add file", "from: a statement that starts with FROM",
	"set hivevar :: variable substitution", "set hiveconf :: variable substitution",
)

var unsupportedInQueries = newFeatures(
	"lateral view", "distribute by", "cluster by", "sort by", "left semi join", "left anti join",
)

// unsupportedObjects follow CREATE, ALTER or DROP.
var unsupportedObjects = newFeatures(
	"access method", "aggregate", "cast", "collation", "constraint trigger", "conversion",
	"domain", "event trigger", "extension", "foreign data wrapper", "foreign table",
	"function", "language", "large object", "macro", "materialized view", "operator",
	"policy", "procedure", "publication", "recursive view", "routine", "rule", "server",
	"statistics", "subscription", "system", "tablespace", "text search", "transform", "trigger", "type",
	"user mapping",
)

// refuseObject fails at what follows the verb CREATE, ALTER or DROP.
func (p *parser) refuseObject(verb token) {
	for _, f := range unsupportedObjects[p.peek().word] {
		if p.is(f.words...) {
			fail(verb.start, sqlerr.Unsupported("%s %s", strings.ToUpper(verb.word), f.name))
		}
	}
	p.syntaxError()
}

var unsupportedTableClauses = newFeatures(
	"stored by", "skewed by", "inherits", "tablespace", "partition of",
	"partition by: PARTITION BY (as opposed to PARTITIONED BY)", "partitioned by spec", "of: CREATE TABLE OF", "with oids",
)

var unsupportedTableConstraints = newFeatures(
	"exclude (: EXCLUDE", "exclude using: EXCLUDE",
)

var unsupportedColumnConstraints = newFeatures(
	"generated always as (: a generated column",
	"compression", "storage",
)

var unsupportedConstraintOptions = newFeatures(
	"deferrable", "initially deferred", "no inherit", "not valid",
)

var unsupportedTypes = newFeatures(
	"uniontype: type uniontype",
)

var unsupportedAlterations = newFeatures(
	"concatenate: ALTER TABLE ... CONCATENATE",
	"alter constraint: ALTER CONSTRAINT", "alter: this form of ALTER COLUMN",
	"clustered by: changing a table's buckets", "not clustered: changing a table's buckets", "as: ALTER VIEW ... AS",
)

// otherAlterations start the remaining forms of ALTER TABLE.
var otherAlterations = wordSet(`archive attach cluster detach disable enable exchange force inherit no not of
	recover replica set skewed touch unarchive unset update validate`)
