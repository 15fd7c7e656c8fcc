package define

import (
	"maps"
	"slices"

	"acidgate/acid/catalog"
	"acidgate/acid/catalog/access"
	"acidgate/planner"
	"acidgate/sql"
	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

const (
	// maxColumns is PostgreSQL's limit.
	maxColumns = 1600
	// maxBuckets is what the twelve bits of a row's bucket field can number.
	maxBuckets = 4096
)

// Definition is a table or view to store, and what to tell the client.
type Definition struct {
	Table catalog.Table
	// Query yields the rows of CREATE TABLE AS, in the table's column order.
	Query sql.Statement
	// Found says that the table's files are there already: it is adopted or external.
	Found bool
	// Changes give a new table its keys and sequences, once it exists.
	Changes []sql.Alteration
	// Reads are the tables and views that must not change under a new view.
	Reads   []*catalog.Table
	Notices []*sqlerr.Error
}

func (d *Definition) notice(format string, args ...any) {
	d.Notices = append(d.Notices, sqlerr.New(sqlerr.SuccessfulCompletion, format, args...))
}

// Home returns the database in which a table or view of that name is created.
func Home(env *planner.Env, name *sql.RelationName) (*catalog.Database, error) {
	if IsSystemDatabase(name.Database) {
		return nil, sqlerr.New(sqlerr.InsufficientPrivilege, `permission denied to create "%s.%s"`, name.Database, name.Name).
			WithDetail("System schemas cannot be changed.")
	}
	in := name.Database
	if IsTemporary(env, name) {
		in = catalog.TemporaryAlias
	}
	db, err := planner.FindDatabase(env, name.Catalog, in)
	if err == nil && name.Temporary && !db.Temporary {
		err = sqlerr.New(sqlerr.InvalidTableDefinition, "cannot create temporary relation in non-temporary schema")
	}
	if err != nil {
		return nil, sqlerr.From(err).At(name.Location)
	}
	return db, nil
}

func newDefinition(db *catalog.Database, name, comment string) *Definition {
	return &Definition{Table: catalog.Table{
		Database: db.ID, Temporary: db.Temporary, Name: name, Comment: comment, Properties: catalog.Properties{},
	}}
}

// tableBuilder takes a CREATE TABLE to its definition, a clause at a time.
type tableBuilder struct {
	*Definition
	env  *planner.Env
	stmt *sql.CreateTable
}

// Table returns the definition of a new table in db.
func Table(env *planner.Env, db *catalog.Database, s *sql.CreateTable) (*Definition, error) {
	if err := CheckPlacement(env, s.Location, s.Properties); err != nil {
		return nil, err
	}
	b := tableBuilder{newDefinition(db, s.Table.Name, s.Comment), env, s}
	b.Table.Location = s.Location
	columns := b.listedColumns
	switch {
	case s.Like != nil:
		columns = b.copyTable
	case s.Query != nil:
		columns = b.queryColumns
	}
	for _, step := range []func() error{b.lifetime, columns, b.partitioning, b.numberColumns, b.bucketing, b.checks, b.orderChanges} {
		if err := step(); err != nil {
			return nil, err
		}
	}
	if err := b.setProperties(s.Properties); err != nil {
		return nil, err
	}
	if err := b.settleOrigin(); err != nil {
		return nil, err
	}
	if err := b.settleLayout(s.Transactional); err != nil {
		return nil, err
	}
	for i, c := range b.Table.Columns {
		b.Table.Columns[i].Type = TypeIn(&b.Table, c.Type)
	}
	return b.Definition, b.checkPolicy(nil)
}

// addColumn appends a column, whose name is at that offset.
func (d *Definition) addColumn(c catalog.Column, offset int) error {
	if d.Table.ColumnIndex(c.Name) >= 0 {
		return duplicateColumn(c.Name).At(offset)
	}
	if len(d.Table.Columns) == maxColumns {
		return tooManyColumns()
	}
	d.Table.Columns = append(d.Table.Columns, c)
	return nil
}

func tooManyColumns() error {
	return sqlerr.New(sqlerr.TooManyColumns, "tables can have at most %d columns", maxColumns)
}

func duplicateColumn(name string) *sqlerr.Error {
	return sqlerr.New(sqlerr.DuplicateColumn, `column "%s" specified more than once`, name)
}

// addStored appends a column whose values go in files.
func (b tableBuilder) addStored(c catalog.Column, offset int) (err error) {
	if c.Type, err = StoredType(c.Name, c.Type); err != nil {
		return sqlerr.From(err).At(offset)
	}
	c.Since, c.Initial, c.NoOldValues = 0, nil, false
	return b.addColumn(c, offset)
}

func (b tableBuilder) listedColumns() error {
	for _, c := range b.stmt.Columns {
		add := b.declare
		if c.Like != nil {
			add = func(c sql.Column) error {
				_, err := b.copyColumns(*c.Like)
				return err
			}
		}
		if err := add(c); err != nil {
			return err
		}
	}
	return nil
}

func (b tableBuilder) declare(c sql.Column) error {
	if c.Type == nil {
		return sqlerr.New(sqlerr.SyntaxError, `column "%s" has no type`, c.Name.Name).At(c.Location)
	}
	column := catalog.Column{Name: c.Name.Name, Type: *c.Type, Collation: c.Collation, NotNull: c.NotNull, Comment: c.Comment}
	if err := b.addStored(column, c.Location); err != nil || c.Default == nil {
		return err
	}
	return SetDefault(b.env, &b.Table.Columns[len(b.Table.Columns)-1], c.Default)
}

// copyColumns is PostgreSQL's LIKE. It returns the table that it copied from.
func (b tableBuilder) copyColumns(like sql.Like) (*catalog.Table, error) {
	source, err := planner.FindTable(b.env, like.Table)
	if err != nil {
		return nil, err
	}
	if source.IsSequence() {
		return nil, sqlerr.New(sqlerr.WrongObjectType, `relation "%s" is invalid in LIKE clause`, source.Name).At(like.Table.Location)
	}
	for _, c := range source.Columns {
		if c.Identity != "" && like.Identity {
			b.copyIdentity(c)
		}
		if !like.Defaults || c.Identity != "" {
			c.Default, c.Identity, c.Sequences = "", "", nil
		}
		if !like.Comments {
			c.Comment = ""
		}
		if err := b.addStored(c, like.Table.Location); err != nil {
			return nil, err
		}
	}
	if like.Indexes {
		b.copyKeys(source)
	}
	for _, c := range source.Checks {
		if !like.Comments {
			c.Comment = ""
		}
		if like.Constraints {
			b.Table.Checks = append(b.Table.Checks, c)
		}
	}
	return source, nil
}

// copyTable is Hive's LIKE, which copies all but the location, the settings of
// its store, secrets and the table's own comment.
func (b tableBuilder) copyTable() error {
	if len(b.stmt.PartitionedBy) > 0 {
		return sqlerr.New(sqlerr.SyntaxError, "PARTITIONED BY cannot follow LIKE").
			WithHint("Put LIKE in brackets to copy only the columns.").At(b.stmt.PartitionedBy[0].Location)
	}
	source, err := b.copyColumns(sql.Like{Table: b.stmt.Like, Defaults: true, Constraints: true, Comments: true, Identity: true, Indexes: true})
	if err != nil || !source.IsTable() {
		return err
	}
	b.Table.PartitionColumns = source.PartitionColumns
	for i, c := range source.PartitionKey() {
		b.Table.PartitionKey()[i].Type = c.Type
	}
	maps.Copy(b.Table.Properties, source.Properties)
	maps.DeleteFunc(b.Table.Properties, func(key, _ string) bool { return access.IsSetting(key) || access.IsSecret(key) })
	if source.Bucketing == nil {
		return nil
	}
	// The copy's columns are numbered afresh, by their places.
	renumber := func(id catalog.ColumnID) catalog.ColumnID {
		return columnID(slices.IndexFunc(source.Columns, func(c catalog.Column) bool { return c.ID == id }))
	}
	bucketing := &catalog.Bucketing{Count: source.Bucketing.Count}
	for _, id := range source.Bucketing.Columns {
		bucketing.Columns = append(bucketing.Columns, renumber(id))
	}
	for _, key := range source.Bucketing.SortedBy {
		key.Column = renumber(key.Column)
		bucketing.SortedBy = append(bucketing.SortedBy, key)
	}
	b.Table.Bucketing = bucketing
	return nil
}

func columnID(place int) catalog.ColumnID { return catalog.ColumnID(place + 1) }

func (d *Definition) numberColumns() error {
	t := &d.Table
	if len(t.DataColumns()) == 0 {
		return sqlerr.New(sqlerr.InvalidTableDefinition, `relation "%s" needs at least one column that is not a partition column`, t.Name)
	}
	for i := range t.Columns {
		t.Columns[i].ID = columnID(i)
	}
	t.LastColumnID = columnID(len(t.Columns) - 1)
	return nil
}

// partitioning appends the partition columns, or moves them to the end if they
// are only named.
func (b tableBuilder) partitioning() error {
	t := &b.Table
	before := slices.Clone(t.Columns)
	for _, c := range b.stmt.PartitionedBy {
		place := t.ColumnIndex(c.Name.Name)
		switch {
		case c.Type != nil && b.stmt.Query != nil:
			return sqlerr.New(sqlerr.SyntaxError, "partition columns of CREATE TABLE AS take their types from the query").
				WithHint("Give only their names.").At(c.Location)
		case place >= len(t.DataColumns()):
			return duplicateColumn(c.Name.Name).At(c.Location)
		case c.Type != nil && place >= 0:
			return duplicateColumn(c.Name.Name).At(c.Location).
				WithHint("Leave a partition column out of the column list, or give only its name in PARTITIONED BY.")
		case c.Type != nil:
			if err := b.declare(c); err != nil {
				return err
			}
		case place < 0:
			return sqlerr.New(sqlerr.UndefinedColumn, `column "%s" named in PARTITIONED BY does not exist`, c.Name.Name).At(c.Location)
		default:
			moved := t.Columns[place]
			t.Columns = append(slices.Delete(t.Columns, place, place+1), moved)
		}
		// Other systems read the names of partitions by the column's present scale.
		last := &t.Columns[len(t.Columns)-1]
		last.Type = types.Rigid(last.Type)
		t.PartitionColumns++
	}
	if !slices.EqualFunc(before, t.Columns[:len(before)], func(a, b catalog.Column) bool { return a.Name == b.Name }) {
		b.notice(`the partition columns of table "%s" were moved to the end of its columns`, t.Name)
		if b.Query != nil {
			b.Query = reordered(b.stmt.Query, before, t.Columns)
		}
	}
	return nil
}

func (b tableBuilder) bucketing() error {
	c := b.stmt.Clustering
	if c == nil {
		return nil
	}
	if c.Buckets < 1 || c.Buckets > maxBuckets {
		return sqlerr.New(sqlerr.InvalidParameterValue, "number of buckets must be between 1 and %d", maxBuckets).At(c.Location)
	}
	bucketing := &catalog.Bucketing{Count: int(c.Buckets)}
	seen := map[string]bool{}
	for _, name := range c.Columns {
		column, err := b.keyColumn("CLUSTERED BY", name, seen)
		if err != nil {
			return err
		}
		bucketing.Columns = append(bucketing.Columns, column.ID)
	}
	clear(seen)
	for _, key := range c.SortedBy {
		column, err := b.keyColumn("SORTED BY", key.Name, seen)
		if err != nil {
			return err
		}
		if err := checkSortable(column); err != nil {
			return sqlerr.From(err).At(key.Location)
		}
		bucketing.SortedBy = append(bucketing.SortedBy, catalog.SortColumn{Column: column.ID, Descending: key.Descending})
	}
	b.Table.Bucketing = bucketing
	return nil
}

// keyColumn finds a data column that the clause has not named before.
func (b tableBuilder) keyColumn(clause string, name sql.Name, seen map[string]bool) (*catalog.Column, error) {
	switch place := b.Table.ColumnIndex(name.Name); {
	case place < 0:
		return nil, sqlerr.New(sqlerr.UndefinedColumn, `column "%s" named in %s does not exist`, name.Name, clause).At(name.Location)
	case place >= len(b.Table.DataColumns()):
		return nil, sqlerr.New(sqlerr.InvalidTableDefinition, `partition column "%s" cannot be named in %s`, name.Name, clause).At(name.Location)
	case seen[name.Name]:
		return nil, duplicateColumn(name.Name).At(name.Location)
	default:
		seen[name.Name] = true
		return &b.Table.Columns[place], nil
	}
}
