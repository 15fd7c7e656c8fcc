// Package show runs SHOW and DESCRIBE. They change nothing, and answer with Hive's
// columns. What SHOW CREATE TABLE returns creates an equal table.
package show

import (
	"context"
	"strings"

	"acidgate/acid/txn"
	"acidgate/exec/syscat"
	"acidgate/planner"
	"acidgate/sql"
	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

// Env is where a statement runs.
type Env struct {
	Planner *planner.Env
	System  syscat.Env
	// Statement is needed only by a Listing.
	Statement *txn.Statement
	Notice    func(*sqlerr.Error)
}

// Listing answers one kind of statement from the catalog.
type Listing[S sql.Statement] struct {
	Columns []types.Field
	fill    func(*lister, context.Context, S) error
}

// The listings, each named for its statement.
var (
	Catalogs         = listingOf((*lister).catalogs, "catalog_name")
	Databases        = listingOf((*lister).databases, "database_name")
	Tables           = listingOf((*lister).tables, "tab_name")
	Columns          = listingOf((*lister).columns, "field")
	Partitions       = listingOf((*lister).partitions, "partition")
	Properties       = listingOf((*lister).properties, "prpt_name", "prpt_value")
	Create           = listingOf((*lister).create, "createtab_stmt")
	Files            = listingOf((*lister).files, "partition_name", "bucket:bigint", "kind", "path", "row_count:bigint", "bytes:bigint", "state")
	Describe         = listingOf((*lister).describe, "col_name", "data_type", "comment")
	DescribeCatalog  = listingOf((*lister).describeCatalog, "info_name", "info_value")
	DescribeDatabase = listingOf((*lister).describeDatabase, "info_name", "info_value")
)

// listingOf takes columns that are text unless they say name:bigint.
func listingOf[S sql.Statement](fill func(*lister, context.Context, S) error, columns ...string) Listing[S] {
	listing := Listing[S]{fill: fill}
	for _, column := range columns {
		field := types.Field{Name: column, Type: types.Of(types.Text)}
		if name, ok := strings.CutSuffix(column, ":bigint"); ok {
			field = types.Field{Name: name, Type: types.Of(types.Int8)}
		}
		listing.Columns = append(listing.Columns, field)
	}
	return listing
}

// Read returns the statement's rows.
func (listing Listing[S]) Read(ctx context.Context, env *Env, s S) (types.Batch, error) {
	l := &lister{Env: env}
	if err := listing.fill(l, ctx, s); err != nil {
		return types.Batch{}, err
	}
	rows := types.Batch{Rows: len(l.rows)}
	for i, column := range listing.Columns {
		builder := types.NewBuilder(column.Type)
		for _, row := range l.rows {
			if err := builder.Append(row[i]); err != nil {
				return types.Batch{}, err
			}
		}
		rows.Columns = append(rows.Columns, builder.Finish())
	}
	return rows, nil
}

// lister collects the rows of one listing.
type lister struct {
	*Env
	rows [][]types.Value
}

// addRow adds a row of text, in which an empty string is NULL.
func (l *lister) addRow(cells ...string) {
	row := make([]types.Value, len(cells))
	for i, cell := range cells {
		row[i] = textOrNull(cell)
	}
	l.rows = append(l.rows, row)
}

func textOrNull(s string) types.Value {
	if s == "" {
		return types.Null
	}
	return types.NewString(s)
}
