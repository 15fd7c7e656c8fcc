package inspect

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"acidgate/acid/catalog"
	"acidgate/acid/table/format"
	"acidgate/acid/table/schema"
	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

// positionalKey is Hive's property for matching columns by place, whatever their names.
const positionalKey = "orc.force.positional.evolution"

var positionalName = regexp.MustCompile(`^_col\d+$`)

// misfit says how a file differs from what its table's definition calls for.
type misfit struct{ cause *sqlerr.Error }

func (m misfit) Error() string { return m.cause.Message }

// inFile names the file in a misfit. It returns any other error as it is.
func inFile(err error, uri string) error {
	var m misfit
	if !errors.As(err, &m) {
		return err
	}
	named := sqlerr.New(m.cause.Code, "file %q does not fit the table: %s", uri, m.cause.Message)
	named.Detail, named.Hint = m.cause.Detail, m.cause.Hint
	return named
}

func byPlace(t *catalog.Table) bool { return strings.EqualFold(t.Properties[positionalKey], "true") }

// matchNames matches columns by name, or by place if Hive left them unnamed.
// Hive folds the case of names, so an exact match only comes first.
func matchNames(t *catalog.Table, row []format.Field) map[catalog.ColumnID]int {
	unnamed := byPlace(t) || !slices.ContainsFunc(row, func(f format.Field) bool { return !positionalName.MatchString(f.Name) })
	fields := map[catalog.ColumnID]int{}
	for i, c := range t.DataColumns() {
		if !unnamed {
			if i = slices.IndexFunc(row, func(f format.Field) bool { return f.Name == c.Name }); i < 0 {
				i = slices.IndexFunc(row, func(f format.Field) bool { return strings.EqualFold(f.Name, c.Name) && t.ColumnIndex(f.Name) < 0 })
			}
		}
		if i >= 0 && i < len(row) {
			fields[c.ID] = i
		}
	}
	return fields
}

// matchLoosely trusts a file's column ids, and takes what it finds of the others.
func matchLoosely(t *catalog.Table, row []format.Field) (map[catalog.ColumnID]int, error) {
	if slices.ContainsFunc(row, func(f format.Field) bool { return f.ID != 0 }) {
		return nil, nil
	}
	fields := matchNames(t, row)
	if len(fields) == 0 {
		return nil, errors.New("it has none of the table's columns")
	}
	return fields, nil
}

// matchStrictly is for a file that is to enter the file list. Its column ids, if
// it has any, are another table's. A column that the table lacks would be lost
// in a compaction, so only an external table may leave one out.
func matchStrictly(t *catalog.Table, row []format.Field) (map[catalog.ColumnID]int, error) {
	fields, declared := matchNames(t, row), make([]bool, len(row))
	for _, c := range t.DataColumns() {
		i, ok := fields[c.ID]
		if !ok {
			continue
		}
		declared[i] = true
		if !readable(&row[i], c.Type, byPlace(t)) || !t.External && rounds(row[i].Type.Kind, c.Type) {
			return nil, misfit{sqlerr.New(sqlerr.DatatypeMismatch, "it holds column %q as %s, which cannot be read as %s",
				c.Name, row[i].Spelling, c.Type.HiveName())}
		}
	}
	if i := slices.Index(declared, false); len(fields) == 0 && i < 0 {
		return nil, misfit{sqlerr.New(sqlerr.DatatypeMismatch, "it has no columns")}
	} else if i >= 0 && (!t.External || len(fields) == 0) {
		return nil, misfit{sqlerr.New(sqlerr.DatatypeMismatch, "its column %q is not declared", row[i].Name).
			WithDetail("Its columns are %s.", spelled(row)).
			WithHint("Declare every column. If one was renamed, '%s'='true' matches them by place.", positionalKey)}
	}
	return fields, nil
}

// spelled returns a file's columns as Hive spells a struct.
func spelled(row []format.Field) string {
	parts := make([]string, len(row))
	for i, f := range row {
		parts[i] = f.Name + ":" + f.Spelling.String()
	}
	return "struct<" + strings.Join(parts, ",") + ">"
}

// readable reports whether a file's column can be read as a type.
func readable(stored *format.Field, t types.Type, anyNames bool) bool {
	if stored.Holds(t) {
		return anyNames || sameFieldNames(stored.Type, t)
	}
	return stored.Widens(t)
}

// rounds reports whether a type has fewer digits than a file's numbers may, which a compaction would lose.
func rounds(stored types.Kind, t types.Type) bool {
	wide := stored == types.Int8 || stored == types.Numeric
	return t.Kind == types.Float8 && wide || t.Kind == types.Float4 && (wide || stored == types.Int4)
}

// sameFieldNames compares the structs within two types of the same layout.
func sameFieldNames(stored, t types.Type) bool {
	same := func(a, b types.Field) bool {
		return strings.EqualFold(a.Name, b.Name) || positionalName.MatchString(a.Name)
	}
	return slices.EqualFunc(stored.Fields, t.Fields, same) && slices.EqualFunc(schema.PartsOf(stored), schema.PartsOf(t), sameFieldNames)
}
