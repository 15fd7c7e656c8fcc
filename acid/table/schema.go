package table

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/apache/arrow/go/v15/arrow"

	"acidgate/acid/catalog"
	"acidgate/sql/types"
	"acidgate/storage/orc"
)

// The attributes of each data column in the files that we write.
const (
	columnIDAttribute = "acidgate.column.id"
	typeAttribute     = "acidgate.type"
)

// The fields of an event.
const (
	operationField = iota
	writeIDField
	bucketIDField
	rowIDField
	writerField
	rowField
)

var (
	eventNames = []string{"operation", "originalTransaction", "bucket", "rowId", "currentTransaction", "row"}
	eventKinds = []orc.Kind{orc.Int, orc.Long, orc.Int, orc.Long, orc.Long, orc.Struct}
)

func eventSchema(row *orc.Type) *orc.Type {
	event := &orc.Type{Kind: orc.Struct, Names: eventNames}
	for _, kind := range eventKinds[:rowField] {
		event.Children = append(event.Children, &orc.Type{Kind: kind})
	}
	event.Children = append(event.Children, row)
	return event
}

func isEventSchema(t *orc.Type) bool {
	return slices.EqualFunc(t.Names, eventNames, strings.EqualFold) &&
		slices.EqualFunc(t.Children, eventKinds, func(c *orc.Type, k orc.Kind) bool { return c.Kind == k })
}

func rowSchema(t *catalog.Table) *orc.Type {
	row := &orc.Type{Kind: orc.Struct}
	for _, c := range t.DataColumns() {
		field := orcType(c.Type)
		field.Attributes = map[string]string{columnIDAttribute: strconv.FormatUint(uint64(c.ID), 10), typeAttribute: c.Type.String()}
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

func orcType(t types.Type) *orc.Type {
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
	for _, part := range partsOf(t) {
		out.Children = append(out.Children, orcType(part))
	}
	for _, f := range t.Fields {
		out.Names = append(out.Names, f.Name)
	}
	return out
}

// partsOf returns the types within a nested type. Its values cycle through them.
func partsOf(t types.Type) (parts []types.Type) {
	if t.Key != nil {
		parts = append(parts, *t.Key)
	}
	if t.Elem != nil {
		parts = append(parts, *t.Elem)
	}
	for _, f := range t.Fields {
		parts = append(parts, f.Type)
	}
	return parts
}

// sameLayout reports whether a file's column reads as a column of ours does.
func sameLayout(file, ours *orc.Type) bool {
	switch {
	case ours.Kind == orc.String || ours.Kind == orc.Varchar:
		return file.Kind == orc.String || file.Kind == orc.Varchar
	case ours.Kind == orc.Timestamp:
		return file.Kind == orc.Timestamp || file.Kind == orc.TimestampInstant
	case ours.Kind == orc.Decimal && (file.Precision != ours.Precision || file.Scale != ours.Scale):
		return false
	}
	return file.Kind == ours.Kind && slices.EqualFunc(file.Children, ours.Children, sameLayout)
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

// storedType returns t with text in place of time, which ORC lacks.
func storedType(t types.Type) types.Type {
	switch t.Kind {
	case types.Time:
		return types.Of(types.Text)
	case types.Array:
		return types.ArrayOf(storedType(*t.Elem))
	case types.Map:
		return types.MapOf(storedType(*t.Key), storedType(*t.Elem))
	case types.Struct:
		t.Fields = slices.Clone(t.Fields)
		for i, f := range t.Fields {
			t.Fields[i].Type = storedType(f.Type)
		}
	}
	return t
}

func hasTime(t types.Type) bool {
	return t.Kind == types.Time || slices.ContainsFunc(partsOf(t), hasTime)
}

// convert casts an array to a type of the same nesting, value by value.
func convert(values arrow.Array, from, to types.Type) (arrow.Array, error) {
	if wide := widenNumbers(values, to); wide != nil {
		return wide, nil
	}
	builder := types.NewBuilder(to)
	for i := range values.Len() {
		v, err := convertValue(types.ValueAt(from, values, i), from, to)
		if err == nil {
			err = builder.Append(v)
		}
		if err != nil {
			return nil, err
		}
	}
	return builder.Finish(), nil
}

func convertValue(v types.Value, from, to types.Type) (_ types.Value, err error) {
	switch {
	case v.IsNull() || from.Equal(to):
		return v, nil
	case !from.IsNested():
		return types.Cast(v, from, to, false, time.UTC)
	}
	fromParts, toParts, elems := partsOf(from), partsOf(to), slices.Clone(v.List())
	for i := range elems {
		if elems[i], err = convertValue(elems[i], fromParts[i%len(fromParts)], toParts[i%len(toParts)]); err != nil {
			return types.Null, err
		}
	}
	for len(elems) < len(to.Fields) {
		elems = append(elems, types.Null)
	}
	return types.NewList(elems), nil
}
