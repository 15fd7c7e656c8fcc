package loader

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"acidgate/exec/load"
	"acidgate/planner/define"
	"acidgate/sql"
	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

// Layout is how a new table is divided. Columns are named as the files name them.
type Layout struct {
	PartitionedBy, ClusteredBy []string
	Buckets                    int
}

func quotedTable(text string) (string, error) {
	name, err := sql.ParseTableName(text)
	if err != nil {
		return "", err
	}
	return name.String(), nil
}

// target reads the columns from the table's definition, since a result's
// description has no room for a map's or a struct's parts.
func (r *run) target(ctx context.Context) (*load.Target, error) {
	rows, err := r.query(ctx, "SHOW CREATE TABLE "+r.name)
	if err != nil {
		return nil, err
	}
	var text strings.Builder
	for _, row := range rows {
		fmt.Fprintf(&text, "%s\n", row[0])
	}
	statements, err := sql.Parse(text.String())
	if err != nil {
		return nil, err
	}
	target := new(load.Target)
	for _, statement := range statements {
		if table, ok := statement.(*sql.CreateTable); ok {
			for _, c := range slices.Concat(table.Columns, table.PartitionedBy) {
				target.Columns = append(target.Columns, types.Field{Name: c.Name.Name, Type: types.ForColumn(*c.Type)})
			}
			return target, nil
		}
	}
	return nil, sqlerr.New(sqlerr.WrongObjectType, "%s is not a table", r.name)
}

// design returns the statement that creates a table for the files.
func (r *run) design(ctx context.Context) (string, error) {
	// Reading the files may take long, so first see that the table can be made.
	_, err := r.query(ctx, "BEGIN; CREATE TABLE "+r.name+" (trial int)")
	if hasCode(err, sqlerr.DuplicateTable) {
		return "", sqlerr.New(sqlerr.DuplicateTable, "table %s already exists", r.name).WithHint("Leave out --create to add the rows to it.")
	}
	if err == nil {
		_, err = r.query(ctx, "ROLLBACK")
	}
	if err != nil {
		return "", err
	}
	fields, err := load.Infer(ctx, r.Files, r.Options, func(file int, done float64) { r.Progress(surveyShare * r.share(file, done)) })
	if err != nil {
		return "", err
	}
	if len(fields) == 0 {
		return "", sqlerr.New(sqlerr.InvalidTableDefinition, "the files have no columns to make a table of")
	}
	return r.Create.statement(r.name, &load.Target{Columns: fields})
}

func (l *Layout) statement(name string, table *load.Target) (string, error) {
	partitions, err := placesOf("--partitioned-by", l.PartitionedBy, table)
	if err != nil {
		return "", err
	}
	buckets, err := placesOf("--clustered-by", l.ClusteredBy, table)
	if err != nil {
		return "", err
	}
	define := func(place int) string {
		return sql.QuoteName(table.Columns[place].Name) + " " + define.SpellType(table.Columns[place].Type)
	}
	var data, key, clustering []string
	for place := range table.Columns {
		if !slices.Contains(partitions, place) {
			data = append(data, define(place))
		}
	}
	for _, place := range partitions {
		key = append(key, define(place))
	}
	for _, place := range buckets {
		clustering = append(clustering, sql.QuoteName(table.Columns[place].Name))
	}
	statement := fmt.Sprintf("CREATE TABLE %s (%s)", name, strings.Join(data, ", "))
	if key != nil {
		statement += fmt.Sprintf(" PARTITIONED BY (%s)", strings.Join(key, ", "))
	}
	if clustering != nil {
		statement += fmt.Sprintf(" CLUSTERED BY (%s) INTO %d BUCKETS", strings.Join(clustering, ", "), l.Buckets)
	}
	return statement, nil
}

func placesOf(flag string, labels []string, table *load.Target) (places []int, _ error) {
	for _, label := range labels {
		place := table.Find(label)
		if place < 0 {
			return nil, sqlerr.New(sqlerr.UndefinedColumn, "%s names %q, which is no column of the files", flag, label).
				WithDetail("Their columns are %s.", strings.Join(table.Names(), ", "))
		}
		places = append(places, place)
	}
	return places, nil
}
