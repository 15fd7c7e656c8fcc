package scan

import (
	"cmp"
	"errors"
	"fmt"

	"acidgate/acid/catalog"
	"acidgate/acid/table/cache"
	"acidgate/acid/table/fileio"
	"acidgate/acid/table/format"
	"acidgate/acid/table/formats"
	"acidgate/acid/table/manifest"
)

// footer is a file's footer, and where the table's columns are in it.
type footer struct {
	*format.Footer
	columns map[catalog.ColumnID]*format.Field
	// variant is the format's, for the keys of the cache.
	variant string
}

// eventColumn returns the format's number of a hidden column, and what Hive calls it.
func (f *footer) eventColumn(c int) (number int, name string) {
	switch c {
	case catalog.ColWriteID:
		return f.Events.WriteID, "originalTransaction"
	case catalog.ColBucket:
		return f.Events.Bucket, "bucket"
	case catalog.ColRowID:
		return f.Events.RowID, "rowId"
	case manifest.ColWriter:
		return f.Events.Writer, "currentTransaction"
	}
	return f.Events.Operation, "operation"
}

func (s *Scan) footer(src *fileio.Source, key cache.FileKey) (*footer, error) {
	fileFormat, err := formats.Of(s.Table)
	if err != nil {
		return nil, err
	}
	variant := fileFormat.Variant(s.Table)
	return cache.Load(cmp.Or(s.Cache, s.metadata), cache.Key{File: key, Part: cache.FooterPart, Variant: variant}, func() (*footer, int64, error) {
		parsed, err := fileFormat.ReadFooter(s.Table, src, src.File.Size)
		if err != nil {
			return nil, 0, err
		}
		columns, err := columnsOf(src.File, parsed)
		return &footer{parsed, columns, variant}, parsed.MemoryBytes, err
	})
}

// columnsOf finds a table's columns in a file. It fails unless the footer agrees with the entry.
func columnsOf(f *manifest.File, parsed *format.Footer) (map[catalog.ColumnID]*format.Field, error) {
	switch {
	case parsed.Rows != f.Rows:
		return nil, fmt.Errorf("it has %d rows, and should have %d", parsed.Rows, f.Rows)
	case parsed.NoColumns:
		return nil, format.ErrNoColumns
	case !f.Plain && parsed.Events == nil:
		return nil, errors.New("it lacks the columns of a transactional table")
	case f.Plain && parsed.Events != nil:
		return nil, errors.New("it has the columns of a transactional table, and should have bare rows")
	}
	columns := map[catalog.ColumnID]*format.Field{}
	for id, place := range f.Fields {
		if place >= len(parsed.Fields) {
			return nil, fmt.Errorf("it has only %d columns", len(parsed.Fields))
		}
		columns[id] = &parsed.Fields[place]
	}
	for i := 0; len(f.Fields) == 0 && i < len(parsed.Fields); i++ {
		if field := &parsed.Fields[i]; field.ID != 0 {
			columns[field.ID] = field
		}
	}
	return columns, nil
}
