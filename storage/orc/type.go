package orc

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/arrow/go/v15/arrow"
)

// Kind is an ORC type without its modifiers. The format fixes the numbers.
type Kind uint8

// The kinds.
const (
	Boolean Kind = iota
	Byte
	Short
	Int
	Long
	Float
	Double
	String
	Binary
	Timestamp
	List
	Map
	Struct
	Union
	Decimal
	Date
	Varchar
	Char
	TimestampInstant
	Geometry
	Geography
)

const (
	maxDigits       = 38
	maxNarrowDigits = 18
	// unsizedScale is the scale given to a decimal of Hive 0.11, which has none.
	unsizedScale = 10
	maxDepth     = 200
	maxVariants  = 256
)

// ExactTimestamp is the layout of a timestamp that keeps its nanoseconds: the
// seconds since 1970, then the nanoseconds from 0 to 999,999,999, each a
// little-endian int64.
var ExactTimestamp arrow.DataType = &arrow.FixedSizeBinaryType{ByteWidth: 16}

var microTimestamp = &arrow.TimestampType{Unit: arrow.Microsecond}

var kinds = [...]struct {
	name   string
	layout arrow.DataType
}{
	Boolean:          {"boolean", arrow.FixedWidthTypes.Boolean},
	Byte:             {"tinyint", arrow.PrimitiveTypes.Int8},
	Short:            {"smallint", arrow.PrimitiveTypes.Int16},
	Int:              {"int", arrow.PrimitiveTypes.Int32},
	Long:             {"bigint", arrow.PrimitiveTypes.Int64},
	Float:            {"float", arrow.PrimitiveTypes.Float32},
	Double:           {"double", arrow.PrimitiveTypes.Float64},
	String:           {"string", arrow.BinaryTypes.String},
	Binary:           {"binary", arrow.BinaryTypes.Binary},
	Timestamp:        {"timestamp", microTimestamp},
	List:             {"array", nil},
	Map:              {"map", nil},
	Struct:           {"struct", nil},
	Union:            {"uniontype", nil},
	Decimal:          {"decimal", arrow.PrimitiveTypes.Int64},
	Date:             {"date", arrow.PrimitiveTypes.Date32},
	Varchar:          {"varchar", arrow.BinaryTypes.String},
	Char:             {"char", arrow.BinaryTypes.String},
	TimestampInstant: {"timestamp with local time zone", microTimestamp},
	Geometry:         {"geometry", arrow.BinaryTypes.Binary},
	Geography:        {"geography", arrow.BinaryTypes.Binary},
}

// String returns the kind's name in Hive.
func (k Kind) String() string {
	if int(k) >= len(kinds) {
		return "kind " + strconv.Itoa(int(k))
	}
	return kinds[k].name
}

func (k Kind) isText() bool      { return k == String || k == Varchar || k == Char }
func (k Kind) isBlob() bool      { return k == Binary || k == Geometry || k == Geography }
func (k Kind) isString() bool    { return k.isText() || k.isBlob() }
func (k Kind) isFloat() bool     { return k == Float || k == Double }
func (k Kind) isTimestamp() bool { return k == Timestamp || k == TimestampInstant }
func (k Kind) isNested() bool    { return k >= List && k <= Union }

// Type is a node of a schema, and a column of a file.
type Type struct {
	Kind Kind
	// ID is the column's place in a pre-order walk of the schema; see Number.
	ID int
	// Children are a List's element, a Map's key and value, a Struct's fields
	// or a Union's variants.
	Children []*Type
	// Names are the names of a Struct's fields.
	Names []string
	// Precision and Scale size a Decimal.
	Precision, Scale int
	// MaxLength is the length of a Char or Varchar, in characters.
	MaxLength  int
	Attributes map[string]string
}

// Number sets the ID of t, which is a root, and of all beneath it. It returns
// the columns by id.
func (t *Type) Number() []*Type { return t.number(nil) }

func (t *Type) number(columns []*Type) []*Type {
	t.ID = len(columns)
	columns = append(columns, t)
	for _, child := range t.Children {
		columns = child.number(columns)
	}
	return columns
}

// String returns the type as Hive spells it.
func (t *Type) String() string {
	switch {
	case t.Kind == Decimal:
		return fmt.Sprintf("decimal(%d,%d)", t.Precision, t.Scale)
	case t.Kind == Char || t.Kind == Varchar:
		return fmt.Sprintf("%s(%d)", t.Kind, t.MaxLength)
	case !t.Kind.isNested():
		return t.Kind.String()
	}
	parts := make([]string, len(t.Children))
	for i, child := range t.Children {
		if parts[i] = child.String(); i < len(t.Names) {
			parts[i] = t.Names[i] + ":" + parts[i]
		}
	}
	return t.Kind.String() + "<" + strings.Join(parts, ",") + ">"
}

// Arrow returns the type's layout, with timestamps as ExactTimestamp if exact.
func (t *Type) Arrow(exact bool) arrow.DataType {
	switch {
	case t.Kind.isNested():
		parts := make([]arrow.DataType, len(t.Children))
		for i, child := range t.Children {
			parts[i] = child.Arrow(exact)
		}
		return t.nestedLayout(parts)
	case t.Kind.isTimestamp() && exact:
		return ExactTimestamp
	case t.Kind == Decimal && t.Precision > maxNarrowDigits:
		return &arrow.Decimal128Type{Precision: int32(t.Precision), Scale: int32(t.Scale)}
	}
	return kinds[t.Kind].layout
}

func (t *Type) nestedLayout(parts []arrow.DataType) arrow.DataType {
	var fields []arrow.Field
	switch t.Kind {
	case List:
		return arrow.ListOf(parts[0])
	case Map:
		return arrow.MapOf(parts[0], parts[1])
	case Union:
		fields = append(fields, arrow.Field{Name: "tag", Type: arrow.PrimitiveTypes.Int8, Nullable: true})
	}
	for i, part := range parts {
		field := arrow.Field{Type: part, Nullable: true}
		if t.Kind == Struct {
			field.Name = t.Names[i]
		} else {
			field.Name = "field" + strconv.Itoa(i)
		}
		fields = append(fields, field)
	}
	return arrow.StructOf(fields...)
}

// check reports what is wrong with t, which lies at that depth, or beneath it.
func (t *Type) check(depth int) error {
	children := 0
	switch t.Kind {
	case List:
		children = 1
	case Map:
		children = 2
	case Struct:
		children = len(t.Names)
	case Union:
		children = min(max(len(t.Children), 1), maxVariants)
	}
	switch {
	case depth > maxDepth:
		return fmt.Errorf("types nest more than %d deep", maxDepth)
	case int(t.Kind) >= len(kinds):
		return fmt.Errorf("unknown type %s", t.Kind)
	case len(t.Children) != children:
		return fmt.Errorf("%s type has %d parts instead of %d", t.Kind, len(t.Children), children)
	case t.Kind == Decimal && (t.Precision < 1 || t.Precision > maxDigits || t.Scale < 0 || t.Scale > t.Precision),
		t.MaxLength < 0 || t.MaxLength > math.MaxInt32:
		return fmt.Errorf("type %s has an invalid size", t)
	}
	for _, child := range t.Children {
		if err := child.check(depth + 1); err != nil {
			return err
		}
	}
	return nil
}

func (t *Type) clone() *Type {
	c := *t
	c.Children = make([]*Type, len(t.Children))
	for i, child := range t.Children {
		c.Children[i] = child.clone()
	}
	return &c
}

func (t *Type) marshal(m message) message {
	m = m.uint(1, uint64(t.Kind))
	if len(t.Children) > 0 {
		ids := make([]uint64, len(t.Children))
		for i, child := range t.Children {
			ids[i] = uint64(child.ID)
		}
		m = m.packed(2, ids)
	}
	for _, name := range t.Names {
		m = m.text(3, name)
	}
	switch t.Kind {
	case Char, Varchar:
		m = m.uint(4, uint64(t.MaxLength))
	case Decimal:
		m = m.uint(5, uint64(t.Precision)).uint(6, uint64(t.Scale))
	}
	if len(t.Attributes) > 0 {
		for _, key := range slices.Sorted(maps.Keys(t.Attributes)) {
			m = m.nested(7, func(m message) message { return m.text(1, key).text(2, t.Attributes[key]) })
		}
	}
	return m
}

// parseSchema builds the tree from the footer's flat list of types.
func parseSchema(encoded [][]byte) (*Type, error) {
	next := 0
	var parse func(depth int) (*Type, error)
	parse = func(depth int) (*Type, error) {
		if next >= len(encoded) || depth > maxDepth {
			return nil, corrupt("the schema is incomplete or nests more than %d deep", maxDepth)
		}
		t, ids, err := parseType(encoded[next])
		if err != nil {
			return nil, err
		}
		next++
		for _, id := range ids {
			if id != uint64(next) {
				return nil, corrupt("the schema's columns are out of order")
			}
			child, err := parse(depth + 1)
			if err != nil {
				return nil, err
			}
			t.Children = append(t.Children, child)
		}
		return t, nil
	}
	root, err := parse(0)
	if err != nil {
		return nil, err
	}
	if err := root.check(0); err != nil {
		return nil, corrupt("%v", err)
	}
	return root, nil
}

func parseType(b []byte) (t *Type, children []uint64, err error) {
	t = new(Type)
	p := parser{rest: b}
	for p.next() {
		switch p.field {
		case 1:
			if p.value >= uint64(len(kinds)) {
				return nil, nil, causedBy(errUnsupported, "type kind %d", p.value)
			}
			t.Kind = Kind(p.value)
		case 2:
			children = p.appendRepeated(children)
		case 3:
			t.Names = append(t.Names, string(appendValidUTF8(nil, p.bytes)))
		case 4:
			t.MaxLength = int(p.size())
		case 5:
			t.Precision = int(p.size())
		case 6:
			t.Scale = int(p.size())
		case 7:
			if t.Attributes == nil {
				t.Attributes = map[string]string{}
			}
			key, value := p.pair()
			t.Attributes[key] = string(value)
		}
	}
	if t.Kind == Decimal && t.Precision == 0 {
		t.Precision, t.Scale = maxDigits, unsizedScale
	}
	return t, children, p.err
}
