package engine

import (
	"fmt"
	"strconv"
	"strings"
	"unsafe"

	"github.com/apache/arrow/go/v15/arrow"
	duckdb "github.com/duckdb/duckdb-go-bindings"

	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

// vectorSize is the most rows that DuckDB handles at a time.
var vectorSize = int(duckdb.VectorSize())

// layout says how DuckDB and Arrow hold a type.
type layout struct {
	id duckdb.Type
	// name is the type in DuckDB's SQL.
	name  string
	arrow arrow.DataType
	// width is the bytes in a value of fixed size in DuckDB. Arrow's are as
	// many, but for booleans and for decimals under 8 bytes.
	width            int
	precision, scale uint8
	// parts are a struct's fields, a list's element, or a map's entry, which
	// is a struct of its key and value.
	parts []*layout
}

var varchar = layout{id: duckdb.TypeVarchar, name: "VARCHAR"}

var scalarLayouts = map[types.Kind]layout{
	types.Bool:         {id: duckdb.TypeBoolean, name: "BOOLEAN", width: 1},
	types.Int1:         {id: duckdb.TypeTinyInt, name: "TINYINT", width: 1},
	types.Int2:         {id: duckdb.TypeSmallInt, name: "SMALLINT", width: 2},
	types.Int4:         {id: duckdb.TypeInteger, name: "INTEGER", width: 4},
	types.Int8:         {id: duckdb.TypeBigInt, name: "BIGINT", width: 8},
	types.Float4:       {id: duckdb.TypeFloat, name: "FLOAT", width: 4},
	types.Float8:       {id: duckdb.TypeDouble, name: "DOUBLE", width: 8},
	types.Date:         {id: duckdb.TypeDate, name: "DATE", width: 4},
	types.Time:         {id: duckdb.TypeTime, name: "TIME", width: 8},
	types.Timestamp:    {id: duckdb.TypeTimestamp, name: "TIMESTAMP", width: 8},
	types.TimestampTZ:  {id: duckdb.TypeTimestamp, name: "TIMESTAMP", width: 8},
	types.Interval:     {id: duckdb.TypeInterval, name: "INTERVAL", width: 16},
	types.Bytea:        {id: duckdb.TypeBlob, name: "BLOB"},
	types.OID:          {id: duckdb.TypeBigInt, name: "BIGINT", width: 8},
	types.XID:          {id: duckdb.TypeBigInt, name: "BIGINT", width: 8},
	types.Unknown:      varchar,
	types.Text:         varchar,
	types.Varchar:      varchar,
	types.Char:         varchar,
	types.Name:         varchar,
	types.UUID:         varchar,
	types.JSON:         varchar,
	types.JSONB:        varchar,
	types.RegClass:     varchar,
	types.RegType:      varchar,
	types.RegProc:      varchar,
	types.RegNamespace: varchar,
	types.RegRole:      varchar,
	types.Byte:         varchar,
	types.NodeTree:     varchar,
	types.ACLItem:      varchar,
	types.Void:         varchar,
}

func layoutsOf(ts ...types.Type) ([]*layout, error) {
	layouts := make([]*layout, len(ts))
	for i, t := range ts {
		var err error
		if layouts[i], err = layoutOf(t); err != nil {
			return nil, err
		}
	}
	return layouts, nil
}

func layoutOf(t types.Type) (*layout, error) {
	switch t.Kind {
	case types.Numeric:
		return decimalLayout(t)
	case types.Array:
		parts, err := layoutsOf(*t.Elem)
		if err != nil {
			return nil, err
		}
		return &layout{id: duckdb.TypeList, name: parts[0].name + "[]", arrow: t.Arrow(), parts: parts}, nil
	case types.Map:
		parts, err := layoutsOf(*t.Key, *t.Elem)
		if err != nil {
			return nil, err
		}
		mapType := t.Arrow().(*arrow.MapType)
		entry := &layout{id: duckdb.TypeStruct, arrow: mapType.Elem(), parts: parts}
		name := "MAP(" + parts[0].name + ", " + parts[1].name + ")"
		return &layout{id: duckdb.TypeMap, name: name, arrow: mapType, parts: []*layout{entry}}, nil
	case types.Struct:
		return structLayout(t)
	}
	l := scalarLayouts[t.Kind]
	l.arrow = t.Arrow()
	return &l, nil
}

func decimalLayout(t types.Type) (*layout, error) {
	if t.Precision < 1 || t.Precision > types.MaxDigits || t.Scale < 0 || t.Scale > t.Precision {
		return nil, sqlerr.New(sqlerr.InternalError, "the query engine cannot hold numeric(%d,%d)", t.Precision, t.Scale)
	}
	l := &layout{
		id: duckdb.TypeDecimal, name: fmt.Sprintf("DECIMAL(%d,%d)", t.Precision, t.Scale), arrow: t.Arrow(),
		width: 16, precision: uint8(t.Precision), scale: uint8(t.Scale),
	}
	switch {
	case t.Precision <= 4:
		l.width = 2
	case t.Precision <= 9:
		l.width = 4
	case t.Precision <= types.MaxNarrowDigits:
		l.width = 8
	}
	return l, nil
}

func structLayout(t types.Type) (*layout, error) {
	if len(t.Fields) == 0 {
		return nil, sqlerr.Unsupported("a row without fields")
	}
	l := &layout{id: duckdb.TypeStruct, arrow: t.Arrow()}
	fields := make([]string, len(t.Fields))
	for i, f := range t.Fields {
		part, err := layoutOf(f.Type)
		if err != nil {
			return nil, err
		}
		l.parts = append(l.parts, part)
		fields[i] = fieldName(i) + " " + part.name
	}
	l.name = "STRUCT(" + strings.Join(fields, ", ") + ")"
	return l, nil
}

func fieldName(i int) string { return "f" + strconv.Itoa(i) }

func (l *layout) isString() bool { return l.id == duckdb.TypeVarchar || l.id == duckdb.TypeBlob }

func (l *layout) isList() bool { return l.id == duckdb.TypeList || l.id == duckdb.TypeMap }

// logicalType returns DuckDB's type, which the caller destroys.
func (l *layout) logicalType() duckdb.LogicalType {
	parts := l.parts
	if l.id == duckdb.TypeMap {
		parts = parts[0].parts
	}
	inner, names := make([]duckdb.LogicalType, len(parts)), make([]string, len(parts))
	for i, part := range parts {
		inner[i], names[i] = part.logicalType(), fieldName(i)
		defer duckdb.DestroyLogicalType(&inner[i])
	}
	switch l.id {
	case duckdb.TypeDecimal:
		return duckdb.CreateDecimalType(l.precision, l.scale)
	case duckdb.TypeList:
		return duckdb.CreateListType(inner[0])
	case duckdb.TypeMap:
		return duckdb.CreateMapType(inner[0], inner[1])
	case duckdb.TypeStruct:
		return duckdb.CreateStructType(inner, names)
	}
	return duckdb.CreateLogicalType(l.id)
}

// matches reports whether t, which it destroys, is laid out as l says.
func (l *layout) matches(t duckdb.LogicalType) bool {
	defer duckdb.DestroyLogicalType(&t)
	if duckdb.GetTypeId(t) != l.id {
		return false
	}
	switch l.id {
	case duckdb.TypeDecimal:
		return duckdb.DecimalWidth(t) == l.precision && duckdb.DecimalScale(t) == l.scale
	case duckdb.TypeList:
		return l.parts[0].matches(duckdb.ListTypeChildType(t))
	case duckdb.TypeMap:
		entry := l.parts[0].parts
		return entry[0].matches(duckdb.MapTypeKeyType(t)) && entry[1].matches(duckdb.MapTypeValueType(t))
	case duckdb.TypeStruct:
		if int(duckdb.StructTypeChildCount(t)) != len(l.parts) {
			return false
		}
		for i, part := range l.parts {
			if !part.matches(duckdb.StructTypeChildType(t, duckdb.IdxT(i))) {
				return false
			}
		}
	}
	return true
}

// stringView is DuckDB's string: the length in the low half of head, and then
// either the bytes, padded with zeros, or the first four and their address.
type stringView struct{ head, tail uint64 }

const maxInlineString = 12

// listView is DuckDB's list: a range of the child vector.
type listView struct{ offset, length uint64 }

// vectorData returns the first n values of a flat vector.
func vectorData[T any](v duckdb.Vector, n int) []T {
	return unsafe.Slice((*T)(duckdb.VectorGetData(v)), n)
}

// valuesOf views bytes as values of a fixed size.
func valuesOf[T any](b []byte) []T {
	var zero T
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(b))), len(b)/int(unsafe.Sizeof(zero)))
}

// bytesOf undoes valuesOf.
func bytesOf[T any](values []T) []byte {
	var zero T
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*int(unsafe.Sizeof(zero)))
}

// selection is n places in an array: from+picks[i], or without picks, from+i.
type selection struct {
	from, n int
	picks   []uint32
}

func (s selection) at(i int) int {
	if s.picks != nil {
		return s.from + int(s.picks[i])
	}
	return s.from + i
}

func gather[T any](dst, src []T, s selection) {
	src = src[s.from:]
	if s.picks == nil {
		copy(dst, src[:s.n])
		return
	}
	pick(dst, src, s.picks)
}

// pick is unrolled, to have several loads from memory under way at once.
func pick[T any](dst, src []T, picks []uint32) {
	picks = picks[:len(dst)]
	i := 0
	for ; i+4 <= len(picks); i += 4 {
		d, p := (*[4]T)(dst[i:i+4]), (*[4]uint32)(picks[i:i+4])
		d[0], d[1], d[2], d[3] = src[p[0]], src[p[1]], src[p[2]], src[p[3]]
	}
	for ; i < len(picks); i++ {
		dst[i] = src[picks[i]]
	}
}

// gatherBytes is gather for values of any of DuckDB's widths.
func gatherBytes(dst, src []byte, width int, s selection) {
	switch width {
	case 1:
		gather(dst, src, s)
	case 2:
		gather(valuesOf[uint16](dst), valuesOf[uint16](src), s)
	case 4:
		gather(valuesOf[uint32](dst), valuesOf[uint32](src), s)
	case 8:
		gather(valuesOf[uint64](dst), valuesOf[uint64](src), s)
	default:
		gather(valuesOf[[2]uint64](dst), valuesOf[[2]uint64](src), s)
	}
}

func gatherResized[D, S int8 | int16 | int32 | int64](dst []D, src []S, s selection) {
	src = src[s.from:]
	i := 0
	if s.picks == nil {
		for src = src[:len(dst)]; i+8 <= len(dst); i += 8 {
			d, v := (*[8]D)(dst[i:i+8]), (*[8]S)(src[i:i+8])
			d[0], d[1], d[2], d[3] = D(v[0]), D(v[1]), D(v[2]), D(v[3])
			d[4], d[5], d[6], d[7] = D(v[4]), D(v[5]), D(v[6]), D(v[7])
		}
	} else {
		for picks := s.picks[:len(dst)]; i+4 <= len(dst); i += 4 {
			d, p := (*[4]D)(dst[i:i+4]), (*[4]uint32)(picks[i:i+4])
			d[0], d[1], d[2], d[3] = D(src[p[0]]), D(src[p[1]]), D(src[p[2]]), D(src[p[3]])
		}
	}
	for ; i < len(dst); i++ {
		dst[i] = D(src[s.at(i)-s.from])
	}
}

func bit(bits []byte, i int) byte { return bits[i>>3] >> (i & 7) & 1 }

// gatherBits sets the first s.n bits of dst to the selected bits of src.
func gatherBits(dst, src []byte, s selection) {
	if s.picks == nil && s.from%8 == 0 {
		copy(dst, src[s.from/8:(s.from+s.n+7)/8])
		return
	}
	clear(dst)
	for i := range s.n {
		dst[i>>3] |= bit(src, s.at(i)) << (i & 7)
	}
}
