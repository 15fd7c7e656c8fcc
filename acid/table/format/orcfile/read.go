// Package orcfile puts ORC behind the format interface: bare rows, and the events of
// Hive's transactional tables. docs/orc.md describes the files.
package orcfile

import (
	"bytes"
	"io"

	"github.com/apache/arrow/go/v15/arrow"

	"acidgate/acid/catalog"
	"acidgate/acid/table/format"
	"acidgate/storage/orc"
)

// Format is ORC.
type Format struct{}

// HoldsEvents is true.
func (Format) HoldsEvents() bool { return true }

// Variant is empty, since a file describes itself.
func (Format) Variant(*catalog.Table) string { return "" }

// ReadFooter parses the file's tail.
func (Format) ReadFooter(_ *catalog.Table, r io.ReaderAt, size int64) (*format.Footer, error) {
	parsed, err := orc.ReadFooter(r, size)
	if err != nil {
		return nil, err
	}
	f := &format.Footer{
		Decoder: decoder{parsed}, Rows: parsed.Rows, Stride: parsed.Stride, Own: parsed.Own(),
		Stripes: make([]format.StripeInfo, len(parsed.Stripes)), DecodedBytes: decodedBytes(parsed),
	}
	for i, s := range parsed.Stripes {
		f.Stripes[i] = format.StripeInfo{FirstRow: s.FirstRow, Rows: s.Rows, Groups: s.Groups}
	}
	row := parsed.Schema
	if isEventSchema(row) {
		f.Events, row = eventsOf(parsed), row.Children[rowField]
	}
	if f.NoColumns = row.Kind != orc.Struct; !f.NoColumns {
		f.Fields = make([]format.Field, len(row.Children))
		for i, c := range row.Children {
			f.Fields[i] = format.Field{Name: row.Names[i], ID: columnID(c), Column: c.ID, Type: storedType(c), Spelling: c}
		}
	}
	const perColumn, perStripe = 160, 24
	f.MemoryBytes = parsed.MemorySize() + int64(perColumn*(1+len(parsed.Statistics))+perStripe*len(f.Stripes))
	return f, nil
}

func eventsOf(f *orc.Footer) *format.Events {
	fields := f.Schema.Children
	// The counts are of inserts, updates and deletes.
	counts, counted := f.Metadata[statsKey]
	return &format.Events{
		Operation: fields[operationField].ID, WriteID: fields[writeIDField].ID, Bucket: fields[bucketField].ID,
		RowID: fields[rowIDField].ID, Writer: fields[writerField].ID,
		NotAllInserts: counted && !bytes.HasSuffix(counts, []byte(",0,0")),
	}
}

func decodedBytes(f *orc.Footer) int64 {
	const bytesPerValue = 8
	var sum float64
	for _, column := range f.Statistics {
		sum += float64(column.Bytes) + bytesPerValue*float64(max(column.Count, 0))
	}
	// A damaged file's statistics can be anything.
	return int64(min(max(sum, 0), 1<<62))
}

type decoder struct{ *orc.Footer }

func (d decoder) OpenStripe(r io.ReaderAt, number int) (format.Stripe, error) {
	opened, err := d.Footer.OpenStripe(r, number)
	if err != nil {
		return nil, err
	}
	return stripe{opened}, nil
}

type stripe struct{ *orc.Stripe }

func (s stripe) Read(r io.ReaderAt, wanted format.Selection) ([]arrow.Array, error) {
	return s.Stripe.Read(r, orc.Selection{
		First: wanted.First, End: wanted.End, Skip: wanted.Skip, Rows: wanted.Rows, Columns: wanted.Columns, Indexed: wanted.Indexed,
		Only: wanted.Only, Memory: wanted.Memory, Calendar: wanted.Calendar, Lost: wanted.Lost,
	})
}
