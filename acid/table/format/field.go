package format

import (
	"fmt"
	"slices"

	"github.com/apache/arrow/go/v15/arrow"

	"acidgate/acid/catalog"
	"acidgate/acid/table/schema"
	"acidgate/sql/types"
)

// Field is a data column of a file.
type Field struct {
	Name string
	// ID is that which a gateway's table gave the column, or 0 if the file does not say.
	ID catalog.ColumnID
	// Column is the format's own number for it.
	Column int
	// Type is that of its values. Its kinds are among those that StoredKind returns,
	// or Unknown for what no table can hold.
	Type types.Type
	// Spelling is the type as the file has it, for messages.
	Spelling fmt.Stringer
}

// StoredKind returns the kind as which files hold a type. They have only Hive's types.
func StoredKind(t types.Type) types.Kind {
	switch t.Kind {
	case types.Bool, types.Int1, types.Int2, types.Int4, types.Int8, types.Float4, types.Float8, types.Numeric,
		types.Bytea, types.Date, types.Array, types.Map, types.Struct:
		return t.Kind
	case types.Timestamp, types.TimestampTZ:
		return types.Timestamp
	case types.Char:
		if t.HiveName() != "string" {
			return types.Char
		}
	}
	return types.Text
}

// StoredType returns t with text in place of time, which Hive lacks. The values of all
// other types are stored in their own layout.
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

func hasTime(t types.Type) bool {
	return t.Kind == types.Time || slices.ContainsFunc(schema.PartsOf(t), hasTime)
}

// Stored returns values of a type in the layout of its StoredType.
func Stored(values arrow.Array, t types.Type) (arrow.Array, error) {
	if !hasTime(t) {
		return values, nil
	}
	return schema.Convert(values, t, StoredType(t))
}

// Holds reports whether the field is as a column of that type would be written.
func (f *Field) Holds(t types.Type) bool { return sameLayout(f.Type, t) }

func sameLayout(file, t types.Type) bool {
	if file.Kind == types.Numeric && (file.Precision != t.Precision || file.Scale != t.Scale) {
		return false
	}
	return file.Kind == StoredKind(t) && slices.EqualFunc(schema.PartsOf(file), schema.PartsOf(t), sameLayout)
}

// Widens reports whether the field's values are not nested, and can be cast to a type
// without changing their meaning.
func (f *Field) Widens(to types.Type) bool {
	_, ok := widenedFrom(f.Type, to)
	return ok
}

// widenedFrom returns the type from which to cast.
func widenedFrom(file, to types.Type) (types.Type, bool) {
	switch {
	case file.Kind == types.Numeric:
		return file, to.Kind == types.Numeric && to.Scale >= file.Scale
	case file.IsString():
		return types.Of(types.Text), to.IsString()
	}
	return file, file.IsNumber() && to.IsNumber() && types.CanCast(file, to, types.Implicit)
}

// widenedParts is widenedFrom for any type. A struct may have gained fields at its end.
func widenedParts(file, to types.Type) (types.Type, bool) {
	switch {
	case sameLayout(file, to):
		return StoredType(to), true
	case !to.IsNested():
		return widenedFrom(file, to)
	}
	stored, parts := schema.PartsOf(file), schema.PartsOf(to)
	if file.Kind != to.Kind || len(stored) == 0 || len(stored) > len(parts) {
		return to, false
	}
	for i := range stored {
		var ok bool
		if parts[i], ok = widenedParts(stored[i], parts[i]); !ok {
			return to, false
		}
	}
	switch to.Kind {
	case types.Array:
		return types.ArrayOf(parts[0]), true
	case types.Map:
		return types.MapOf(parts[0], parts[1]), true
	}
	fields := slices.Clone(to.Fields[:len(stored)])
	for i := range fields {
		fields[i].Type = parts[i]
	}
	return types.StructOf(fields...), true
}

// Convert brings values that were read from the field to a column's type.
func (f *Field) Convert(values arrow.Array, column *catalog.Column) (arrow.Array, error) {
	if f.Holds(column.Type) && !hasTime(column.Type) {
		return values, nil
	}
	from, ok := widenedParts(f.Type, column.Type)
	if !ok {
		return nil, fmt.Errorf("it holds column %q as %s, which cannot be read as %s", column.Name, f.Spelling, column.Type)
	}
	values, err := schema.Convert(values, from, column.Type)
	if err != nil {
		return nil, fmt.Errorf("column %q: %s", column.Name, err.Error())
	}
	return values, nil
}

// SharesStatistics reports whether the field's statistics and bloom filters hold for its
// values once they have a type.
func (f *Field) SharesStatistics(t types.Type) bool {
	return t.Kind != types.Time && f.Holds(t) || t.IsInteger() && (f.Type.Kind == types.Int2 || f.Type.Kind == types.Int4)
}
