package formattest

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"io"
	"slices"

	"github.com/apache/arrow/go/v15/arrow"

	"acidgate/acid/catalog"
	"acidgate/acid/table/format"
	"acidgate/sql/types"
	"acidgate/storage/datafile"
)

// NullKey is the property that names a string which Memory reads as NULL.
const NullKey = "memory.null"

// The rows of a row group, and of a stripe.
const memoryStride, memoryStripeRows = 16, 64

// Memory is the simplest format that passes Run. It holds a whole file in memory, has no
// events, and in place of statistics tests the values, so it skips every row group that it can.
type Memory struct{}

// memoryFile is stored as JSON, after its checksum.
type memoryFile struct {
	Rows    int
	Columns []memoryColumn
}

type memoryColumn struct {
	Name   string
	ID     catalog.ColumnID
	Type   types.Type
	Packed []byte
}

// HoldsEvents is false.
func (Memory) HoldsEvents() bool { return false }

// CheckProperties takes any.
func (Memory) CheckProperties(*catalog.Table) error { return nil }

// Variant is the string that is read as NULL.
func (Memory) Variant(t *catalog.Table) string { return t.Properties[NullKey] }

// NewWriter starts a file.
func (Memory) NewWriter(t *catalog.Table, out io.Writer, options format.WriterOptions) (format.Writer, error) {
	if options.Content != format.BareRows {
		return nil, fmt.Errorf("%w: events in a memory file", datafile.ErrUnsupported)
	}
	w := &memoryWriter{out: out}
	for _, c := range t.DataColumns() {
		w.file.Columns = append(w.file.Columns, memoryColumn{Name: c.Name, ID: c.ID, Type: fieldType(c.Type)})
	}
	return w, nil
}

// fieldType returns the Field.Type of a column.
func fieldType(t types.Type) types.Type {
	switch t.Kind {
	case types.Numeric:
		return types.Decimal(int(t.Precision), int(t.Scale))
	case types.Array:
		return types.ArrayOf(fieldType(*t.Elem))
	case types.Map:
		return types.MapOf(fieldType(*t.Key), fieldType(*t.Elem))
	case types.Struct:
		fields := slices.Clone(t.Fields)
		for i := range fields {
			fields[i].Type = fieldType(fields[i].Type)
		}
		return types.StructOf(fields...)
	}
	return types.Of(format.StoredKind(t))
}

type memoryWriter struct {
	out  io.Writer
	file memoryFile
}

func (w *memoryWriter) Write(rows format.Rows) error {
	w.file.Rows += rows.Columns[0].Len()
	for i, values := range rows.Columns {
		c := &w.file.Columns[i]
		for row := range values.Len() {
			c.Packed = types.AppendPacked(c.Packed, types.ValueAt(c.Type, values, row))
		}
	}
	return nil
}

func (w *memoryWriter) Close() error {
	content, err := json.Marshal(w.file)
	if err == nil {
		_, err = w.out.Write(append(binary.BigEndian.AppendUint32(nil, crc32.ChecksumIEEE(content)), content...))
	}
	return err
}

func (*memoryWriter) Tallies(types.Kind) bool { return false }

func (*memoryWriter) Statistics(int) datafile.Statistics {
	return datafile.Statistics{Count: -1, HasNull: true}
}

// ReadFooter reads the whole file.
func (Memory) ReadFooter(t *catalog.Table, r io.ReaderAt, size int64) (*format.Footer, error) {
	content := make([]byte, size)
	if n, err := r.ReadAt(content, 0); n < len(content) {
		return nil, err
	}
	var file memoryFile
	if size < 4 || binary.BigEndian.Uint32(content) != crc32.ChecksumIEEE(content[4:]) || json.Unmarshal(content[4:], &file) != nil {
		return nil, fmt.Errorf("%w memory file", datafile.ErrCorrupt)
	}
	d := &memoryDecoder{footer: &format.Footer{Rows: int64(file.Rows), Stride: memoryStride, Own: true, DecodedBytes: size, MemoryBytes: 4 * size}}
	null := t.Properties[NullKey]
	for i, c := range file.Columns {
		values := make([]types.Value, file.Rows)
		for row := range values {
			var err error
			if values[row], c.Packed, err = types.Unpack(c.Packed); err != nil {
				return nil, fmt.Errorf("%w memory file: %w", datafile.ErrCorrupt, err)
			}
			if null != "" && c.Type.Kind == types.Text && values[row].Str() == null {
				values[row] = types.Null
			}
		}
		d.columns = append(d.columns, values)
		d.footer.Fields = append(d.footer.Fields, format.Field{Name: c.Name, ID: c.ID, Column: i, Type: c.Type, Spelling: c.Type})
	}
	for first := 0; first < file.Rows; first += memoryStripeRows {
		rows := min(memoryStripeRows, file.Rows-first)
		d.footer.Stripes = append(d.footer.Stripes, format.StripeInfo{FirstRow: int64(first), Rows: int64(rows), Groups: (rows + memoryStride - 1) / memoryStride})
	}
	d.footer.Decoder = d
	return d.footer, nil
}

type memoryDecoder struct {
	footer  *format.Footer
	columns [][]types.Value
}

func (d *memoryDecoder) StripeMayMatch(number int, predicates []datafile.Predicate) bool {
	return memoryStripe{d, number}.mayMatch(0, d.footer.Stripes[number].Groups, predicates)
}

func (d *memoryDecoder) OpenStripe(_ io.ReaderAt, number int) (format.Stripe, error) {
	return memoryStripe{d, number}, nil
}

func (*memoryDecoder) Ranges(io.ReaderAt, []int, int, int) ([]datafile.Range, error) { return nil, nil }

func (*memoryDecoder) IndexedEntries(int) int { return 0 }

func (d *memoryDecoder) MemorySize() int64 { return d.footer.MemoryBytes }

type memoryStripe struct {
	*memoryDecoder
	number int
}

func (s memoryStripe) values(column, first, end int) []types.Value {
	start, rows := s.footer.GroupRows(s.number, first, end)
	return s.columns[column][start:][:rows]
}

func (s memoryStripe) mayMatch(first, end int, predicates []datafile.Predicate) bool {
	return !slices.ContainsFunc(predicates, func(p datafile.Predicate) bool {
		t := &s.footer.Fields[p.Column].Type
		operands := make([]types.Value, len(p.Values))
		for i, v := range p.Values {
			operands[i] = format.ValueOf(t, v)
		}
		return !slices.ContainsFunc(s.values(p.Column, first, end), func(v types.Value) bool { return satisfies(*t, v, p.Op, operands) })
	})
}

// satisfies tests a value as SQL does.
func satisfies(t types.Type, v types.Value, op datafile.Op, operands []types.Value) bool {
	if v.IsNull() || op == datafile.IsNull || op == datafile.NotNull {
		return v.IsNull() == (op == datafile.IsNull)
	}
	return slices.ContainsFunc(operands, func(operand types.Value) bool {
		switch order := types.Compare(t, v, operand); {
		case order < 0:
			return op == datafile.Less || op == datafile.LessEqual
		case order > 0:
			return op == datafile.Greater || op == datafile.GreaterEqual
		}
		return op != datafile.Less && op != datafile.Greater
	})
}

func (s memoryStripe) MatchGroups(_ io.ReaderAt, predicates []datafile.Predicate) ([]bool, error) {
	matches := make([]bool, s.footer.Stripes[s.number].Groups)
	for g := range matches {
		matches[g] = s.mayMatch(g, g+1, predicates)
	}
	return matches, nil
}

func (s memoryStripe) Read(_ io.ReaderAt, wanted format.Selection) (columns []arrow.Array, _ error) {
	for _, c := range wanted.Columns {
		b := types.NewBuilder(s.footer.Fields[c].Type)
		values := s.values(c, wanted.First, wanted.End)
		if wanted.Rows > 0 {
			values = values[wanted.Skip:][:wanted.Rows]
		}
		for _, v := range values {
			if err := b.Append(v); err != nil {
				return nil, err
			}
		}
		columns = append(columns, b.Finish())
	}
	return columns, nil
}

func (s memoryStripe) Audit(_ io.ReaderAt, column, first, end int, values arrow.Array) (bool, error) {
	t := s.footer.Fields[column].Type
	for i, held := range s.values(column, first, end) {
		if v := types.ValueAt(t, values, i); v.IsNull() != held.IsNull() || !v.IsNull() && types.Compare(t, v, held) != 0 {
			return false, nil
		}
	}
	return true, nil
}
