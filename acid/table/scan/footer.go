package scan

import (
	"fmt"
	"strconv"

	"acidgate/acid/catalog"
	"acidgate/acid/table/cache"
	"acidgate/acid/table/fileio"
	"acidgate/acid/table/orcfile"
	"acidgate/storage/orc"
)

// footer is a file's footer, and where the table's columns are in it.
type footer struct {
	*orc.Footer
	columns map[catalog.ColumnID]*orc.Type
}

// eventColumn returns ORC's number of a field of the events.
func (f *footer) eventColumn(field int) int { return f.Schema.Children[field].ID }

func (s *Scan) footer(src *fileio.Source, key cache.FileKey) (*footer, error) {
	return cache.Load(s.Cache, cache.Key{File: key, Part: cache.FooterPart}, func() (*footer, int64, error) {
		f := src.File
		parsed, err := orc.ReadFooter(src, f.Size)
		if err != nil {
			return nil, 0, err
		}
		if parsed.Rows != f.Rows {
			return nil, 0, fmt.Errorf("it has %d rows, and should have %d", parsed.Rows, f.Rows)
		}
		row, err := orcfile.RowOf(parsed.Schema, f.Plain)
		if err != nil {
			return nil, 0, err
		}
		columns := map[catalog.ColumnID]*orc.Type{}
		for id, place := range f.Fields {
			if place >= len(row.Children) {
				return nil, 0, fmt.Errorf("it has only %d columns", len(row.Children))
			}
			columns[id] = row.Children[place]
		}
		if len(f.Fields) == 0 {
			for _, field := range row.Children {
				if id, err := strconv.ParseUint(field.Attributes[orcfile.ColumnIDAttribute], 10, 32); err == nil {
					columns[catalog.ColumnID(id)] = field
				}
			}
		}
		return &footer{parsed, columns}, parsed.MemorySize(), nil
	})
}
