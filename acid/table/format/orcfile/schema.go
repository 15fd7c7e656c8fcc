package orcfile

import (
	"slices"
	"strconv"
	"strings"

	"acidgate/acid/catalog"
	"acidgate/acid/table/format"
	"acidgate/acid/table/schema"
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
	bucketField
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

// isEventSchema is false for a classic table whose own columns are like the fields of an event.
func isEventSchema(t *orc.Type) bool {
	return slices.EqualFunc(t.Names, eventNames, strings.EqualFold) &&
		slices.EqualFunc(t.Children, eventKinds, func(c *orc.Type, k orc.Kind) bool { return c.Kind == k && columnID(c) == 0 })
}

func columnID(t *orc.Type) catalog.ColumnID {
	if text := t.Attributes[columnIDAttribute]; text != "" {
		if id, err := strconv.ParseUint(text, 10, 32); err == nil {
			return catalog.ColumnID(id)
		}
	}
	return 0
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

// orcKinds has ORC's kind for each that format.StoredKind returns.
var orcKinds = map[types.Kind]orc.Kind{
	types.Bool: orc.Boolean, types.Int1: orc.Byte, types.Int2: orc.Short, types.Int4: orc.Int, types.Int8: orc.Long,
	types.Float4: orc.Float, types.Float8: orc.Double, types.Numeric: orc.Decimal, types.Bytea: orc.Binary,
	types.Text: orc.String, types.Char: orc.Char, types.Date: orc.Date, types.Timestamp: orc.Timestamp,
	types.Array: orc.List, types.Map: orc.Map, types.Struct: orc.Struct,
}

// storedKinds is the way back. It lacks the kinds that no table can hold.
var storedKinds = func() map[orc.Kind]types.Kind {
	kinds := map[orc.Kind]types.Kind{orc.Varchar: types.Text, orc.TimestampInstant: types.Timestamp}
	for kind, stored := range orcKinds {
		kinds[stored] = kind
	}
	return kinds
}()

func orcType(t types.Type) *orc.Type {
	out := &orc.Type{Kind: orcKinds[format.StoredKind(t)]}
	switch {
	case out.Kind == orc.Decimal:
		out.Precision, out.Scale = int(t.Precision), int(t.Scale)
	case out.Kind == orc.Char:
		out.MaxLength = int(t.Length)
	case t.Kind == types.Varchar && t.HiveName() != "string":
		out.Kind, out.MaxLength = orc.Varchar, int(t.Length)
	}
	for _, part := range schema.PartsOf(t) {
		out.Children = append(out.Children, orcType(part))
	}
	for _, f := range t.Fields {
		out.Names = append(out.Names, f.Name)
	}
	return out
}

// storedType returns a format.Field's Type.
func storedType(t *orc.Type) types.Type {
	switch t.Kind {
	case orc.Decimal:
		return types.Decimal(t.Precision, t.Scale)
	case orc.List:
		return types.ArrayOf(storedType(t.Children[0]))
	case orc.Map:
		return types.MapOf(storedType(t.Children[0]), storedType(t.Children[1]))
	case orc.Struct:
		fields := make([]types.Field, len(t.Children))
		for i, child := range t.Children {
			fields[i] = types.Field{Name: t.Names[i], Type: storedType(child)}
		}
		return types.StructOf(fields...)
	}
	return types.Of(storedKinds[t.Kind])
}
