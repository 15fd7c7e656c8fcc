// Package orcfile maps a table's columns and properties to those of an ORC file.
package orcfile

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"acidgate/acid/catalog"
	"acidgate/acid/table/schema"
	"acidgate/sql/types"
	"acidgate/storage/orc"
)

// The attributes of each data column in the files that we write.
const (
	ColumnIDAttribute = "acidgate.column.id"
	typeAttribute     = "acidgate.type"
)

// The fields of an event.
const (
	OperationField = iota
	WriteIDField
	BucketIDField
	RowIDField
	WriterField
	rowField
)

var (
	EventNames = []string{"operation", "originalTransaction", "bucket", "rowId", "currentTransaction", "row"}
	eventKinds = []orc.Kind{orc.Int, orc.Long, orc.Int, orc.Long, orc.Long, orc.Struct}
)

func EventSchema(row *orc.Type) *orc.Type {
	event := &orc.Type{Kind: orc.Struct, Names: EventNames}
	for _, kind := range eventKinds[:rowField] {
		event.Children = append(event.Children, &orc.Type{Kind: kind})
	}
	event.Children = append(event.Children, row)
	return event
}

func IsEventSchema(t *orc.Type) bool {
	return slices.EqualFunc(t.Names, EventNames, strings.EqualFold) &&
		slices.EqualFunc(t.Children, eventKinds, func(c *orc.Type, k orc.Kind) bool { return c.Kind == k })
}

func RowSchema(t *catalog.Table) *orc.Type {
	row := &orc.Type{Kind: orc.Struct}
	for _, c := range t.DataColumns() {
		field := OrcType(c.Type)
		field.Attributes = map[string]string{ColumnIDAttribute: strconv.FormatUint(uint64(c.ID), 10), typeAttribute: c.Type.String()}
		row.Names, row.Children = append(row.Names, c.Name), append(row.Children, field)
	}
	return row
}

// orcKinds lacks the kinds that are stored as strings.
var orcKinds = map[types.Kind]orc.Kind{
	types.Bool: orc.Boolean, types.Int1: orc.Byte, types.Int2: orc.Short, types.Int4: orc.Int, types.Int8: orc.Long,
	types.Float4: orc.Float, types.Float8: orc.Double, types.Numeric: orc.Decimal, types.Bytea: orc.Binary,
	types.Varchar: orc.Varchar, types.Char: orc.Char, types.Date: orc.Date,
	types.Timestamp: orc.Timestamp, types.TimestampTZ: orc.Timestamp,
	types.Array: orc.List, types.Map: orc.Map, types.Struct: orc.Struct,
}

func OrcType(t types.Type) *orc.Type {
	kind, ok := orcKinds[t.Kind]
	if !ok || t.IsString() && t.HiveName() == "string" {
		return &orc.Type{Kind: orc.String}
	}
	out := &orc.Type{Kind: kind}
	if kind == orc.Decimal {
		out.Precision, out.Scale = int(t.Precision), int(t.Scale)
	} else if t.IsString() {
		out.MaxLength = int(t.Length)
	}
	for _, part := range schema.PartsOf(t) {
		out.Children = append(out.Children, OrcType(part))
	}
	for _, f := range t.Fields {
		out.Names = append(out.Names, f.Name)
	}
	return out
}

// SameLayout reports whether a file's column reads as a column of ours does.
func SameLayout(file, ours *orc.Type) bool {
	switch {
	case ours.Kind == orc.String || ours.Kind == orc.Varchar:
		return file.Kind == orc.String || file.Kind == orc.Varchar
	case ours.Kind == orc.Timestamp:
		return file.Kind == orc.Timestamp || file.Kind == orc.TimestampInstant
	case ours.Kind == orc.Decimal && (file.Precision != ours.Precision || file.Scale != ours.Scale):
		return false
	}
	return file.Kind == ours.Kind && slices.EqualFunc(file.Children, ours.Children, SameLayout)
}

// widenedFrom returns the type of a file's column, if its values can be cast
// to a column's type without changing their meaning.
func widenedFrom(file *orc.Type, to types.Type) (types.Type, bool) {
	from := types.Of(types.Text)
	switch file.Kind {
	case orc.Decimal:
		from = types.Decimal(file.Precision, file.Scale)
		return from, to.Kind == types.Numeric && to.Scale >= from.Scale
	case orc.String, orc.Varchar, orc.Char:
		return from, to.IsString()
	}
	for kind, stored := range orcKinds {
		if from = types.Of(kind); stored == file.Kind && from.IsNumber() {
			return from, to.IsNumber() && types.CanCast(from, to, types.Implicit)
		}
	}
	return from, false
}

// StoredType returns t with text in place of time, which ORC lacks.
func StoredType(t types.Type) types.Type {
	switch t.Kind {
	case types.Time:
		return types.Of(types.Text)
	case types.Array:
		return types.ArrayOf(StoredType(*t.Elem))
	case types.Map:
		return types.MapOf(StoredType(*t.Key), StoredType(*t.Elem))
	case types.Struct:
		t.Fields = slices.Clone(t.Fields)
		for i, f := range t.Fields {
			t.Fields[i].Type = StoredType(f.Type)
		}
	}
	return t
}

func HasTime(t types.Type) bool {
	return t.Kind == types.Time || slices.ContainsFunc(schema.PartsOf(t), HasTime)
}

// WidenedParts is widenedFrom for any type. A struct may have gained fields at its end.
func WidenedParts(file *orc.Type, to types.Type) (types.Type, bool) {
	switch {
	case SameLayout(file, OrcType(to)):
		return StoredType(to), true
	case !to.IsNested():
		return widenedFrom(file, to)
	}
	parts := schema.PartsOf(to)
	if file.Kind != orcKinds[to.Kind] || len(file.Children) == 0 || len(file.Children) > len(parts) {
		return to, false
	}
	for i, child := range file.Children {
		var ok bool
		if parts[i], ok = WidenedParts(child, parts[i]); !ok {
			return to, false
		}
	}
	switch to.Kind {
	case types.Array:
		return types.ArrayOf(parts[0]), true
	case types.Map:
		return types.MapOf(parts[0], parts[1]), true
	}
	fields := slices.Clone(to.Fields[:len(file.Children)])
	for i := range fields {
		fields[i].Type = parts[i]
	}
	return types.StructOf(fields...), true
}

// SameStatistics reports whether a file's statistics and bloom filters of a column hold for a type.
func SameStatistics(file *orc.Type, t types.Type) bool {
	return t.Kind != types.Time && SameLayout(file, OrcType(t)) || t.IsInteger() && (file.Kind == orc.Short || file.Kind == orc.Int)
}

// RowOf returns the struct that holds a file's data columns.
func RowOf(schema *orc.Type, plain bool) (*orc.Type, error) {
	switch {
	case schema.Kind != orc.Struct:
		return nil, errors.New("its rows have no columns")
	case plain:
		return schema, nil
	case !IsEventSchema(schema):
		return nil, errors.New("it lacks the columns of a transactional table")
	}
	return schema.Children[rowField], nil
}

// Hive's metadata in a file of events, and its operations.
const (
	KeyIndexKey    = "hive.acid.key.index"
	StatsKey       = "hive.acid.stats"
	AcidVersionKey = "hive.acid.version"
	AcidVersion    = "2"

	InsertOperation = 0
	UpdateOperation = 1
	DeleteOperation = 2
)
