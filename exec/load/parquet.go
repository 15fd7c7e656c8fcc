package load

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/memory"
	"github.com/apache/arrow/go/v15/parquet"
	"github.com/apache/arrow/go/v15/parquet/file"
	"github.com/apache/arrow/go/v15/parquet/pqarrow"
	"github.com/apache/arrow/go/v15/parquet/schema"

	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
	"acidgate/sql/types/datetime"
	"acidgate/storage/datafile"
)

const parquetBatchRows = 4096

// parquetFile is one reading of a Parquet file.
type parquetFile struct {
	*file.Reader
	content *content
	// calendar is that of all days but those of INT96 timestamps.
	calendar, int96Calendar datafile.Calendar
	records                 pqarrow.RecordReader
	// scouts read each value that lies within a struct or a map a second time; see sendScouts.
	scouts []*pqarrow.ColumnReader
	names  []string
	shapes []shape
	// leaves counts the columns of values that have been given a shape.
	leaves int
}

func (c *content) openParquet() error {
	if c.InServer {
		return sqlerr.New(sqlerr.FeatureNotSupported, "%s: LOAD DATA does not read Parquet", c.file.Name).WithHint("Use the command gateway load.")
	}
	f, err := c.readParquet()
	if err != nil {
		return err
	}
	if err := checkPages(c.ctx, c.data, f.MetaData()); err != nil {
		return c.unreadable(err)
	}
	c.describeTyped(f.names, f.shapes)
	c.start = func(p *pass) (cursor, error) {
		f, err := c.readParquet()
		if err != nil {
			return nil, err
		}
		return c.typedCursor(p, f.shapes, f.NumRows(), func() (types.Batch, error) {
			for _, scout := range f.scouts {
				if err := scout.LoadBatch(parquetBatchRows); err != nil {
					return types.Batch{}, err
				}
			}
			record, err := f.records.Read()
			if err != nil {
				return types.Batch{}, err
			}
			return types.Batch{Columns: record.Columns(), Rows: int(record.NumRows())}, nil
		}), nil
	}
	return nil
}

func (c *content) readParquet() (f *parquetFile, err error) {
	defer c.guard(&err)
	f = &parquetFile{content: c}
	properties := parquet.NewReaderProperties(memory.DefaultAllocator)
	// Otherwise a whole row group is held.
	properties.BufferedStreamEnabled, properties.BufferSize = true, 64<<10
	if f.Reader, err = file.NewParquetReader(io.NewSectionReader(c.data, 0, c.data.Size()), file.WithReadProps(properties)); err != nil {
		return nil, c.unreadable(err)
	}
	reader, err := f.describe()
	if err != nil {
		return nil, sqlerr.New(sqlerr.FeatureNotSupported, "%s: cannot read this Parquet file: %v", c.file.Name, err)
	}
	if err = f.checkCounts(); err == nil && f.NumRows() > 0 {
		if err = f.sendScouts(c.ctx, *reader); err == nil {
			f.records, err = reader.GetRecordReader(c.ctx, nil, nil)
		}
	}
	if err != nil {
		return nil, c.unreadable(err)
	}
	return f, nil
}

// checkCounts keeps a damaged footer from ending the file early.
func (f *parquetFile) checkCounts() error {
	var rows int64
	for _, group := range f.MetaData().RowGroups {
		rows += group.NumRows
	}
	if f.NumRows() == 0 { // some writers leave the total out
		f.MetaData().NumRows = rows
	}
	if rows != f.NumRows() || rows < 0 {
		return fmt.Errorf("it should have %d rows, but its groups have %d", f.NumRows(), rows)
	}
	return nil
}

// sendScouts keeps a damaged file from ending the process. The library opens
// every column, and reads those within structs and maps, on goroutines of its
// own, where no guard can catch its panics. So each of those steps is first
// taken on the caller's, by a reader that sees the leaves as the file's columns.
func (f *parquetFile) sendScouts(ctx context.Context, flat pqarrow.FileReader) error {
	fields := flat.Manifest.Fields
	var visit func(field pqarrow.SchemaField, inStruct bool) error
	visit = func(field pqarrow.SchemaField, inStruct bool) error {
		for _, child := range field.Children {
			if err := visit(child, inStruct || field.Field.Type.ID() == arrow.STRUCT); err != nil {
				return err
			}
		}
		if len(field.Children) > 0 {
			return nil
		}
		flat.Manifest = &pqarrow.SchemaManifest{Fields: []pqarrow.SchemaField{field}}
		scout, err := flat.GetColumn(ctx, 0)
		if inStruct {
			f.scouts = append(f.scouts, scout)
		}
		return err
	}
	for _, field := range fields {
		if err := visit(field, false); err != nil {
			return err
		}
	}
	return nil
}

// describe finds the columns' names and shapes.
func (f *parquetFile) describe() (*pqarrow.FileReader, error) {
	meta := f.MetaData()
	f.int96Calendar, f.calendar = parquetCalendars(meta)
	// The Arrow schema that some writers add asks for layouts that the library reads wrongly or not at all.
	meta.FileMetaData.KeyValueMetadata = nil
	for _, group := range meta.RowGroups {
		for _, column := range group.Columns {
			if codec := column.GetMetaData().GetCodec().String(); codec == "LZO" || codec == "LZ4" || codec == "LZ4_RAW" {
				return nil, fmt.Errorf("it is compressed with %s; write it with Snappy, zstd, gzip or Brotli", codec)
			}
			for _, encoding := range column.GetMetaData().GetEncodings() {
				// The library fails on sound files with these, so what it does return is not trusted.
				if name := encoding.String(); strings.HasPrefix(name, "DELTA_") {
					return nil, fmt.Errorf("it has the encoding %s; write it with plain or dictionary encoding, as format version 1 does", name)
				}
			}
		}
	}
	var err error
	if meta.Schema, err = standardSchema(meta.Schema); err != nil {
		return nil, err
	}
	reader, err := pqarrow.NewFileReader(f.Reader, pqarrow.ArrowReadProperties{BatchSize: parquetBatchRows}, memory.DefaultAllocator)
	if err != nil {
		return nil, err
	}
	for _, field := range reader.Manifest.Fields {
		s, err := f.shapeOf(field.Field.Type)
		if err != nil {
			return nil, fmt.Errorf("column %q: %w", field.Field.Name, err)
		}
		f.names, f.shapes = append(f.names, field.Field.Name), append(f.shapes, s)
	}
	return reader, nil
}

func (f *parquetFile) shapeOf(t arrow.DataType) (shape, error) {
	var fields []arrow.Field
	kind := types.Struct
	switch t := t.(type) {
	case *arrow.MapType:
		kind, fields = types.Map, []arrow.Field{t.KeyField(), t.ItemField()}
	case arrow.ListLikeType:
		kind, fields = types.Array, []arrow.Field{t.ElemField()}
	case *arrow.StructType:
		fields = t.Fields()
	default:
		f.leaves++
		return f.leafShape(t, f.leaves-1)
	}
	names, parts := make([]string, len(fields)), make([]shape, len(fields))
	for i, field := range fields {
		var err error
		if parts[i], err = f.shapeOf(field.Type); err != nil {
			return shape{}, err
		}
		names[i] = field.Name
	}
	return nestedShape(kind, names, parts), nil
}

func (f *parquetFile) leafShape(t arrow.DataType, leaf int) (shape, error) {
	column := f.MetaData().Schema.Column(leaf)
	if column.PhysicalType() == parquet.Types.Int96 {
		return f.int96Shape(leaf), nil
	}
	split := func(n int64, unit arrow.TimeUnit) (seconds, nanos int64) {
		seconds, rest := datetime.FloorDiv(n, 1e9/int64(unit.Multiplier()))
		return seconds, rest * int64(unit.Multiplier())
	}
	switch logical := column.LogicalType().(type) {
	case *schema.TimestampLogicalType:
		return stampShape(logical.IsAdjustedToUTC(), func(values arrow.Array, i int) (int64, int64) {
			seconds, nanos := split(int64(values.(*array.Timestamp).Value(i)), t.(*arrow.TimestampType).Unit)
			return f.content.gregorianSeconds(seconds, f.calendar), nanos
		}), nil
	case schema.DateLogicalType:
		return leafShape(types.Of(types.Date), moment, func(a *array.Date32, i int) string {
			return string(datetime.AppendDate(nil, f.content.gregorian(int64(a.Value(i)), f.calendar)))
		}), nil
	case schema.UUIDLogicalType:
		return leafShape(types.Of(types.UUID), stored, func(a *array.FixedSizeBinary, i int) string {
			return string(types.AppendText(nil, types.Of(types.UUID), types.NewUUID([16]byte(a.Value(i))), nil))
		}), nil
	case schema.EnumLogicalType:
		return leafShape(types.Of(types.Text), stored, (*array.Binary).ValueString), nil
	case schema.JSONLogicalType:
		return leafShape(types.Of(types.JSON), stored, (*array.Binary).ValueString), nil
	}
	switch t := t.(type) {
	case arrow.DecimalType:
		return decimalShape(int(t.GetPrecision()), int(t.GetScale())), nil
	case *arrow.Time32Type:
		return leafShape(types.Of(types.Time), moment, func(a *array.Time32, i int) string { return clockText(split(int64(a.Value(i)), t.Unit)) }), nil
	case *arrow.Time64Type:
		return leafShape(types.Of(types.Time), moment, func(a *array.Time64, i int) string { return clockText(split(int64(a.Value(i)), t.Unit)) }), nil
	case *arrow.Float16Type:
		return leafShape(types.Of(types.Float4), number, func(a *array.Float16, i int) string { return floatText(float64(a.Value(i).Float32()), 32) }), nil
	case *arrow.FixedSizeBinaryType:
		return leafShape(types.Of(types.Bytea), blob, func(a *array.FixedSizeBinary, i int) string { return string(a.Value(i)) }), nil
	}
	if s, ok := plainShapes[t.ID()]; ok {
		return s, nil
	}
	return shape{}, fmt.Errorf("its type %s is not supported", t)
}

// int96Shape reads the timestamps of Spark, Hive and Impala from the column
// itself, in step with the rows. As Arrow's nanoseconds, those outside the years
// 1677 to 2262 would wrap around.
func (f *parquetFile) int96Shape(leaf int) shape {
	var chunk *file.Int96ColumnChunkReader
	var values []parquet.Int96
	group, buffer := 0, make([]parquet.Int96, parquetBatchRows)
	definitions, repetitions := make([]int16, len(buffer)), make([]int16, len(buffer))
	return stampShape(false, func(arrow.Array, int) (seconds, nanos int64) {
		for len(values) == 0 {
			var n int
			var err error
			switch {
			case chunk != nil && chunk.HasNext():
				_, n, err = chunk.ReadBatch(int64(len(buffer)), buffer, definitions, repetitions)
			case chunk != nil && chunk.Err() != nil, group == f.NumRowGroups():
				err = cmp.Or(chunk.Err(), errors.New("a column ends early"))
			default:
				var next file.ColumnChunkReader
				next, err = f.RowGroup(group).Column(leaf)
				chunk, _ = next.(*file.Int96ColumnChunkReader)
				group++
			}
			if values = buffer[:n]; err != nil {
				// The cursor's guard reports it.
				panic(err)
			}
		}
		v := values[0]
		values = values[1:]
		seconds, nanos = datetime.FloorDiv(int64(binary.LittleEndian.Uint64(v[:8])), 1e9)
		day := int64(int32(binary.LittleEndian.Uint32(v[8:]))) - datetime.JulianEpoch
		return f.content.gregorianSeconds(86400*day+seconds, f.int96Calendar), nanos
	})
}
