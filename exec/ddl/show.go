package ddl

import (
	"cmp"
	"context"
	"maps"
	"regexp"
	"slices"
	"strings"

	"acidgate/acid/catalog"
	"acidgate/acid/table/hive"
	"acidgate/acid/txn"
	"acidgate/planner"
	"acidgate/planner/define"
	"acidgate/sql"
	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

// wildcards turns a quoted pattern of SHOW into a regular expression. It takes
// both Hive 3's wildcards and LIKE's.
var wildcards = strings.NewReplacer(`\\_`, `_`, `\\%`, `%`, `\*`, `.*`, `%`, `.*`, `_`, `.`, `\|`, `|`)

// addMatching adds a row for each name that the pattern matches, in any case.
func (a *attempt) addMatching(names []string, pattern *string) error {
	if pattern != nil {
		matcher, err := regexp.Compile(`(?is)^(?:` + wildcards.Replace(regexp.QuoteMeta(*pattern)) + `)$`)
		if err != nil {
			return sqlerr.New(sqlerr.ProgramLimitExceeded, "pattern is too long")
		}
		names = slices.DeleteFunc(names, func(name string) bool { return !matcher.MatchString(name) })
	}
	for _, name := range names {
		a.addRow(name)
	}
	return nil
}

func (a *attempt) showDatabases(_ context.Context, s *sql.ShowDatabases) error {
	c, err := a.findCatalog(*cmp.Or(s.Catalog, &sql.Name{Location: -1}))
	if err != nil {
		return err
	}
	var names []string
	for _, db := range a.Planner.Catalog.Databases(c.ID) {
		if !db.Temporary && a.Planner.Subject.Sees(db.ID) {
			names = append(names, db.Name)
		}
	}
	return a.addMatching(names, s.Pattern)
}

func (a *attempt) showTables(_ context.Context, s *sql.ShowTables) error {
	if define.IsSystemDatabase(s.Database.Name) {
		return sqlerr.Unsupported("SHOW TABLES in a system schema").At(s.Database.Location)
	}
	db, err := planner.FindDatabase(a.Planner, s.Database.Catalog, s.Database.Name)
	if err != nil {
		return err
	}
	var names []string
	tables := a.Planner.Catalog.Tables(db.ID)
	// As in Hive, the session's temporary tables are listed with the current database's.
	if own := a.Planner.Catalog.Database(db.Catalog, catalog.TemporaryAlias); own != nil && s.Database.Name == "" {
		tables = append(tables, a.Planner.Catalog.Tables(own.ID)...)
	}
	for _, t := range tables {
		if t.Sequence == nil && (!s.Views || t.View != nil) && a.Planner.Subject.Sees(t.ID) {
			names = append(names, t.Name)
		}
	}
	slices.Sort(names)
	return a.addMatching(slices.Compact(names), s.Pattern)
}

func (a *attempt) showColumns(_ context.Context, s *sql.ShowColumns) error {
	t, err := a.findDescribed(s.Table)
	if err != nil {
		return err
	}
	names := make([]string, len(t.Columns))
	for i, c := range t.Columns {
		names[i] = c.Name
	}
	return a.addMatching(names, s.Pattern)
}

func (a *attempt) showPartitions(ctx context.Context, s *sql.ShowPartitions) error {
	t, err := a.findStored(s.Table)
	if err != nil {
		return err
	}
	if t.PartitionColumns == 0 {
		return define.NotPartitioned(t)
	}
	specs, err := a.lockPartitions(ctx, t, txn.Read, s.Partition)
	if err != nil {
		return err
	}
	names, err := a.pick(t, specs[0])
	if err != nil {
		return err
	}
	return a.addMatching(names, nil)
}

func (a *attempt) showProperties(_ context.Context, s *sql.ShowProperties) error {
	t, err := planner.FindTable(a.Planner, s.Table)
	if err != nil {
		return err
	}
	properties := map[string]string{}
	maps.Copy(properties, t.Properties)
	if t.Comment != "" {
		properties["comment"] = t.Comment
	}
	for _, key := range slices.Sorted(maps.Keys(properties)) {
		if s.Key == nil || strings.EqualFold(*s.Key, key) {
			a.rows = append(a.rows, []types.Value{types.NewString(key), types.NewString(properties[key])})
		}
	}
	if s.Key != nil && len(a.rows) == 0 {
		a.notice(sqlerr.SuccessfulCompletion, `relation "%s" has no property "%s"`, t.Name, *s.Key)
	}
	return nil
}

// showFiles lists committed files: a transaction writes its own when it commits.
func (a *attempt) showFiles(_ context.Context, s *sql.ShowFiles) error {
	t, err := a.findStored(s.Table)
	if err != nil {
		return err
	}
	spec, err := define.PartitionFilter(a.Planner, t, s.Partition)
	if err != nil {
		return err
	}
	files, err := a.Warehouse.AllFiles(t)
	if err != nil {
		return err
	}
	for _, f := range files {
		key, err := hive.ParsePartition(t, f.Partition)
		if err != nil {
			return err
		}
		if !spec.Matches(t, key) {
			continue
		}
		state := "current"
		if f.Obsolete {
			state = "obsolete"
		}
		a.rows = append(a.rows, []types.Value{
			textOrNull(f.Partition), types.NewInt(int64(f.Bucket)), types.NewString(string(f.Kind)),
			types.NewString(f.Path), types.NewInt(f.Rows), types.NewInt(f.Size), types.NewString(state),
		})
	}
	return nil
}
