// Package formats lists the formats of data files, and says which a table has.
package formats

import (
	"errors"
	"io"
	"maps"
	"slices"

	"acidgate/acid/catalog"
	"acidgate/acid/table/format"
	"acidgate/acid/table/format/orcfile"
	"acidgate/sql/sqlerr"
	"acidgate/storage/datafile"
)

// known has each format under the name that a table's FileFormat gives it.
var known = map[string]format.Format{"": orcfile.Format{}}

// Register adds a format. It may be called only while the program initialises.
func Register(name string, f format.Format) { known[name] = f }

// Of returns the format of a table's files. It fails for one that this program lacks.
func Of(t *catalog.Table) (format.Format, error) {
	if f := known[t.FileFormat]; f != nil {
		return f, nil
	}
	return nil, sqlerr.New(sqlerr.FeatureNotSupported, "table %q is stored as %s, which this version of the gateway can neither read nor write", t.Name, t.FileFormat).
		WithHint("Use the version that created the table.")
}

// ReadFooter describes a file whose table is not known, in the first format that does not
// find it corrupt. ORC is tried first.
func ReadFooter(r io.ReaderAt, size int64) (footer *format.Footer, err error) {
	for _, name := range slices.Sorted(maps.Keys(known)) {
		if footer, err = known[name].ReadFooter(&catalog.Table{FileFormat: name}, r, size); !errors.Is(err, datafile.ErrCorrupt) {
			break
		}
	}
	return footer, err
}
