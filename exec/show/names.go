package show

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"

	"acidgate/acid/catalog"
	"acidgate/planner"
	"acidgate/planner/define"
	"acidgate/sql"
	"acidgate/sql/sqlerr"
)

// wildcards turns a quoted pattern of SHOW into a regular expression. It takes
// both Hive 3's wildcards and LIKE's.
var wildcards = strings.NewReplacer(`\\_`, `_`, `\\%`, `%`, `\*`, `.*`, `%`, `.*`, `_`, `.`, `\|`, `|`)

// addMatching adds a row for each name that the pattern matches, in any case.
func (l *lister) addMatching(names []string, pattern *string) error {
	if pattern != nil {
		matcher, err := regexp.Compile(`(?is)^(?:` + wildcards.Replace(regexp.QuoteMeta(*pattern)) + `)$`)
		if err != nil {
			return sqlerr.New(sqlerr.ProgramLimitExceeded, "pattern is too long")
		}
		names = slices.DeleteFunc(names, func(name string) bool { return !matcher.MatchString(name) })
	}
	for _, name := range names {
		l.addRow(name)
	}
	return nil
}

func (l *lister) catalogs(_ context.Context, s *sql.ShowCatalogs) error {
	var names []string
	for _, c := range l.Planner.Catalog.Catalogs() {
		if l.Planner.Subject.Sees(c.ID) {
			names = append(names, c.Name)
		}
	}
	return l.addMatching(names, s.Pattern)
}

func (l *lister) databases(_ context.Context, s *sql.ShowDatabases) error {
	c, err := define.FindCatalog(l.Planner, *cmp.Or(s.Catalog, &sql.Name{Location: -1}))
	if err != nil {
		return err
	}
	var names []string
	for _, db := range l.Planner.Catalog.Databases(c.ID) {
		if !db.Temporary && l.Planner.Subject.Sees(db.ID) {
			names = append(names, db.Name)
		}
	}
	return l.addMatching(names, s.Pattern)
}

func (l *lister) tables(_ context.Context, s *sql.ShowTables) error {
	if define.IsSystemDatabase(s.Database.Name) {
		return sqlerr.Unsupported("SHOW TABLES in a system schema").At(s.Database.Location)
	}
	db, err := planner.FindDatabase(l.Planner, s.Database.Catalog, s.Database.Name)
	if err != nil {
		return err
	}
	var names []string
	tables := l.Planner.Catalog.Tables(db.ID)
	// As in Hive, the session's temporary tables are listed with the current database's.
	if own := l.Planner.Catalog.Database(db.Catalog, catalog.TemporaryAlias); own != nil && s.Database.Name == "" {
		tables = append(tables, l.Planner.Catalog.Tables(own.ID)...)
	}
	for _, t := range tables {
		if (t.IsView() || t.IsTable() && !s.Views) && l.Planner.Subject.Sees(t.ID) {
			names = append(names, t.Name)
		}
	}
	slices.Sort(names)
	return l.addMatching(slices.Compact(names), s.Pattern)
}

func (l *lister) columns(_ context.Context, s *sql.ShowColumns) error {
	t, err := l.findDescribed(s.Table)
	if err != nil {
		return err
	}
	names := make([]string, len(t.Columns))
	for i, c := range t.Columns {
		names[i] = c.Name
	}
	return l.addMatching(names, s.Pattern)
}
