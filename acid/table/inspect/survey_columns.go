package inspect

// The columns of files that a gateway wrote.
//
// They carry the ids that their former table gave its columns. Those ids mean
// nothing to the new table, but they show where a name has changed its meaning
// from one file to another: after a rename, or a drop and an add.

import (
	"cmp"
	"context"
	"slices"

	"acidgate/acid/catalog"
	"acidgate/acid/table/fileio"
	"acidgate/acid/table/format"
	"acidgate/acid/table/manifest"
	"acidgate/sql/sqlerr"
)

// matchKey says how such files are matched: by "id", by "name", or if it is not
// set, by name where the ids agree.
const matchKey = "adopt.columns.by"

const byIDHint = "If columns were renamed or dropped, declare them as they were last, and add '" + matchKey + "'='id'."

// ownFile is a file whose columns have ids.
type ownFile struct {
	*manifest.File
	row []format.Field
	ids []catalog.ColumnID
}

// idsOf returns nil unless all columns have one.
func idsOf(row []format.Field) (ids []catalog.ColumnID) {
	for _, f := range row {
		if f.ID == 0 {
			return nil
		}
		ids = append(ids, f.ID)
	}
	return ids
}

// matchForeign leaves the files that have ids to matchOwn.
func matchForeign(t *catalog.Table, row []format.Field) (map[catalog.ColumnID]int, error) {
	if idsOf(row) != nil {
		return nil, nil
	}
	return matchStrictly(t, row)
}

// matchOwn gives their Fields to the files that matchForeign has left without.
func (s *surveyor) matchOwn(ctx context.Context, files []*manifest.File) error {
	mode := s.table.Properties[matchKey]
	own, err := s.ownFiles(ctx, files)
	if err != nil || len(own) == 0 {
		return err
	}
	if mode == "id" {
		return s.matchByID(own)
	}
	// origin has the first file in which each column was found, and meaning the column of each id.
	origin, meaning := map[catalog.ColumnID]ownFile{}, map[catalog.ColumnID]catalog.ColumnID{}
	for _, f := range own {
		if err := s.matchFile(f, f.row); err != nil {
			differs := func(other ownFile) bool {
				return !slices.EqualFunc(other.row, f.row, func(a, b format.Field) bool { return a.Name == b.Name })
			}
			if sqlerr.Is(err, sqlerr.DatatypeMismatch) && slices.ContainsFunc(own, differs) {
				return sqlerr.From(err).WithHint("%s", byIDHint)
			}
			return err
		}
		for _, c := range s.table.DataColumns() {
			place, found := f.Fields[c.ID]
			if !found || mode == "name" {
				continue
			}
			first, id := origin[c.ID], f.ids[place]
			if other, met := meaning[id]; met && other != c.ID || first.File != nil && first.ids[first.Fields[c.ID]] != id {
				return doubt("the files in %q do not agree on which column is %q", s.store.URI(""), c.Name).
					WithDetail("It has another id in %q than in earlier files.", f.Path).
					WithHint("%s If the table has been adopted before, use 'name'.", byIDHint)
			}
			origin[c.ID], meaning[id] = f, c.ID
		}
	}
	return nil
}

func (s *surveyor) ownFiles(ctx context.Context, files []*manifest.File) (own []ownFile, _ error) {
	reader := s.lister
	for _, f := range files {
		if f.Kind == manifest.DeleteDelta || f.Fields != nil {
			continue
		}
		reader.match = func(_ *catalog.Table, row []format.Field) (map[catalog.ColumnID]int, error) {
			// Most files have the columns of the one before.
			if last := len(own) - 1; last >= 0 && slices.Equal(idsOf(row), own[last].ids) && spelled(row) == spelled(own[last].row) {
				row = own[last].row
			}
			own = append(own, ownFile{f, row, idsOf(row)})
			return nil, nil
		}
		if err := fileio.WithSource(ctx, s.store, f, reader.describe); err != nil {
			return nil, err
		}
	}
	return own, nil
}

// matchFile matches some of a file's columns. No file says what value a column
// had for the rows from before it was added, so a default is cause for doubt.
func (s *surveyor) matchFile(f ownFile, row []format.Field) (err error) {
	if f.Fields, err = matchStrictly(s.table, row); err != nil {
		return inFile(err, s.store.URI(f.Path))
	}
	for _, c := range s.table.DataColumns() {
		if _, found := f.Fields[c.ID]; !found && c.DefaultsToValue() && f.Rows > 0 {
			return doubt("file %q is from before column %q was added, and does not say what its rows had there", s.store.URI(f.Path), c.Name).
				WithHint("Declare the column without DEFAULT and NOT NULL. Those rows then have NULL, which an UPDATE can replace.")
		}
	}
	return nil
}

// matchByID takes the ids from the latest of the files that have the declared
// columns. A column that this one lacks counts as dropped.
func (s *surveyor) matchByID(own []ownFile) error {
	latest := slices.MaxFunc(own, func(a, b ownFile) int {
		return cmp.Or(cmp.Compare(s.fit(a), s.fit(b)), cmp.Compare(slices.Max(a.ids), slices.Max(b.ids)), cmp.Compare(a.MaxWriteID, b.MaxWriteID))
	})
	if s.fit(latest) < 0 {
		return doubt("no file in %q has just the declared columns, so their ids are unknown", s.store.URI("")).
			WithDetail("The nearest has %s.", spelled(latest.row)).WithHint("Declare those, and then change them with ALTER TABLE.")
	}
	names := map[catalog.ColumnID]string{}
	for i, id := range latest.ids {
		names[id] = latest.row[i].Name
	}
	for _, f := range own {
		var row []format.Field
		var places []int
		for i, id := range f.ids {
			if name, kept := names[id]; kept {
				row, places = append(row, f.row[i]), append(places, i)
				row[len(row)-1].Name = name
			}
		}
		if err := s.matchFile(f, row); err != nil {
			return err
		}
		for id, i := range f.Fields {
			f.Fields[id] = places[i]
		}
	}
	return nil
}

// fit is 0 if a file has just the table's columns in their order, and otherwise less.
func (s *surveyor) fit(f ownFile) (fit int) {
	columns := s.table.DataColumns()
	for i, field := range f.row {
		if i >= len(columns) || columns[i].Name != field.Name {
			fit--
		}
	}
	return fit - max(len(columns)-len(f.row), 0)
}
