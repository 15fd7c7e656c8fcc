package orcfile

import (
	"cmp"
	"fmt"
	"io"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/memory"

	"acidgate/acid/catalog"
	"acidgate/acid/internal/arrays"
	"acidgate/acid/table/format"
	"acidgate/acid/table/hive"
	"acidgate/acid/table/manifest"
	"acidgate/sql/types"
	"acidgate/storage/datafile"
	"acidgate/storage/orc"
)

// defaultStripeBytes is the default of orc.stripe.size.
const defaultStripeBytes = 64 << 20

// Hive's metadata in a file of events.
const (
	keyIndexKey    = "hive.acid.key.index"
	statsKey       = "hive.acid.stats"
	acidVersionKey = "hive.acid.version"
)

// NewWriter starts a file as the table's orc.* properties say.
func (Format) NewWriter(t *catalog.Table, out io.Writer, wanted format.WriterOptions) (format.Writer, error) {
	row := rowSchema(t)
	root := row
	if wanted.Content != format.BareRows {
		root = eventSchema(row)
	}
	root.Number()
	options, err := writerOptions(t, row)
	if err != nil {
		return nil, err
	}
	if wanted.MaxStripeBytes > 0 {
		options.StripeSize = min(cmp.Or(options.StripeSize, defaultStripeBytes), wanted.MaxStripeBytes)
	}
	if wanted.Content == format.DeleteEvents {
		options.BloomColumns = nil
	}
	file, err := orc.NewWriter(out, root, options)
	if err != nil {
		return nil, err
	}
	if wanted.Content == format.BareRows {
		return &rowWriter{file: file, row: row}, nil
	}
	return &eventWriter{rowWriter: rowWriter{file: file, row: row}, table: t, deletes: wanted.Content == format.DeleteEvents}, nil
}

// rowWriter writes bare rows.
type rowWriter struct {
	file *orc.Writer
	// row is the struct of the data columns.
	row *orc.Type
	// statistics are those of the closed file, once they have been asked for.
	statistics []datafile.Statistics
}

func (w *rowWriter) Write(rows format.Rows) error { return w.file.Write(rows.Columns) }

func (w *rowWriter) Close() error { return w.file.Close() }

func (*rowWriter) Tallies(k types.Kind) bool {
	switch k {
	case types.Int1, types.Int2, types.Int4, types.Int8, types.Date, types.Numeric, types.Text, types.Varchar, types.UUID:
		return true
	}
	return false
}

func (w *rowWriter) Statistics(place int) datafile.Statistics {
	if w.statistics == nil {
		w.statistics = w.file.Statistics()
	}
	return w.statistics[w.row.Children[place].ID]
}

// eventWriter writes insert or delete events, and Hive's metadata of them.
type eventWriter struct {
	rowWriter
	table   *catalog.Table
	deletes bool
	// events counts those that have been written, and last is the identity of the last.
	events int64
	last   manifest.Identity
	// keyIndex has the last identity of each of the first indexed stripes.
	keyIndex []byte
	indexed  int
	// operations is the memory of that field, and absent the row field of delete events.
	operations []int32
	absent     arrow.Array
}

func (w *eventWriter) Write(rows format.Rows) error {
	n, ids, operation := len(rows.Writers), rows.IDs, int32(hive.InsertOperation)
	if w.deletes {
		operation = hive.DeleteOperation
	}
	row, err := w.rowField(rows.Columns, n)
	if err != nil {
		return err
	}
	err = w.file.Write([]arrow.Array{
		arrays.Int32(arrays.RepeatIn(&w.operations, operation, n)),
		arrays.Int64(ids.WriteIDs), arrays.Int32(ids.Buckets), arrays.Int64(ids.RowIDs), arrays.Int64(rows.Writers), row,
	})
	if err != nil {
		return err
	}
	for _, end := range w.file.StripeEnds()[w.indexed:] {
		if end > w.events {
			w.last = ids.At(int(end - 1 - w.events))
		}
		w.indexStripe()
	}
	w.events, w.last = w.events+int64(n), ids.At(n-1)
	return nil
}

// rowField returns that field of n events.
func (w *eventWriter) rowField(columns []arrow.Array, n int) (_ arrow.Array, err error) {
	if !w.deletes {
		return w.rowStruct(columns, nil), nil
	}
	if w.absent == nil || w.absent.Len() < n {
		nulls := make([]arrow.Array, len(w.row.Children))
		for i, c := range w.table.DataColumns() {
			if nulls[i], err = types.Repeat(format.StoredType(c.Type), types.Null, n); err != nil {
				return nil, err
			}
		}
		w.absent = w.rowStruct(nulls, make([]byte, (n+7)/8))
	}
	return array.NewSlice(w.absent, 0, int64(n)), nil
}

// rowStruct joins columns. Given a validity bitmap, which has
// no bit set, it is NULL throughout.
func (w *eventWriter) rowStruct(columns []arrow.Array, validity []byte) arrow.Array {
	fields, children := make([]arrow.Field, len(columns)), make([]arrow.ArrayData, len(columns))
	for i, c := range columns {
		fields[i], children[i] = arrow.Field{Name: w.row.Names[i], Type: c.DataType(), Nullable: true}, c.Data()
	}
	rows, nulls, buffers := columns[0].Len(), 0, []*memory.Buffer{nil}
	if validity != nil {
		nulls, buffers[0] = rows, memory.NewBufferBytes(validity)
	}
	return array.NewStructData(array.NewData(arrow.StructOf(fields...), rows, buffers, children, nulls, 0))
}

func (w *eventWriter) indexStripe() {
	w.keyIndex = fmt.Appendf(w.keyIndex, "%d,%d,%d;", w.last.WriteID, w.last.Bucket, w.last.Row)
	w.indexed++
}

func (w *eventWriter) Close() error {
	if err := w.file.Flush(); err != nil {
		return err
	}
	if len(w.file.StripeEnds()) > w.indexed {
		w.indexStripe()
	}
	counts := "%d,0,0"
	if w.deletes {
		counts = "0,0,%d"
	}
	w.file.SetMetadata(keyIndexKey, w.keyIndex)
	w.file.SetMetadata(statsKey, fmt.Appendf(nil, counts, w.events))
	w.file.SetMetadata(acidVersionKey, []byte(hive.AcidVersion))
	return w.file.Close()
}
