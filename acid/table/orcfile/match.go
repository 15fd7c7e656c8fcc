package orcfile

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"acidgate/acid/catalog"
	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
	"acidgate/storage/orc"
)

// positionalKey is Hive's property for matching columns by place, whatever their names.
const positionalKey = "orc.force.positional.evolution"

var positionalName = regexp.MustCompile(`^_col\d+$`)

// Misfit says how a file differs from what its table's definition calls for.
type Misfit struct{ Cause *sqlerr.Error }

func (m Misfit) Error() string { return m.Cause.Message }

// InFile names the file in a misfit. It returns any other error as it is.
func InFile(err error, uri string) error {
	var m Misfit
	if !errors.As(err, &m) {
		return err
	}
	named := sqlerr.New(m.Cause.Code, "file %q does not fit the table: %s", uri, m.Cause.Message)
	named.Detail, named.Hint = m.Cause.Detail, m.Cause.Hint
	return named
}

func byPlace(t *catalog.Table) bool { return strings.EqualFold(t.Properties[positionalKey], "true") }

// matchNames matches columns by name, or by place if Hive left them unnamed.
// Hive folds the case of names, so an exact match only comes first.
func matchNames(t *catalog.Table, row *orc.Type) map[catalog.ColumnID]int {
	unnamed := byPlace(t) || !slices.ContainsFunc(row.Names, func(name string) bool { return !positionalName.MatchString(name) })
	fields := map[catalog.ColumnID]int{}
	for i, c := range t.DataColumns() {
		if !unnamed {
			if i = slices.Index(row.Names, c.Name); i < 0 {
				i = slices.IndexFunc(row.Names, func(name string) bool { return strings.EqualFold(name, c.Name) && t.ColumnIndex(name) < 0 })
			}
		}
		if i >= 0 && i < len(row.Names) {
			fields[c.ID] = i
		}
	}
	return fields
}

// MatchLoosely trusts a file's column ids, and takes what it finds of the others.
func MatchLoosely(t *catalog.Table, row *orc.Type) (map[catalog.ColumnID]int, error) {
	if slices.ContainsFunc(row.Children, func(c *orc.Type) bool { return c.Attributes[ColumnIDAttribute] != "" }) {
		return nil, nil
	}
	fields := matchNames(t, row)
	if len(fields) == 0 {
		return nil, errors.New("it has none of the table's columns")
	}
	return fields, nil
}

// MatchStrictly is for a file that is to enter the file list. Its column ids, if
// it has any, are another table's. A column that the table lacks would be lost
// in a compaction, so only an external table may leave one out.
func MatchStrictly(t *catalog.Table, row *orc.Type) (map[catalog.ColumnID]int, error) {
	fields, declared := matchNames(t, row), make([]bool, len(row.Names))
	for _, c := range t.DataColumns() {
		i, ok := fields[c.ID]
		if !ok {
			continue
		}
		declared[i] = true
		if !readable(row.Children[i], c.Type, byPlace(t)) || !t.External && rounds(row.Children[i], c.Type) {
			return nil, Misfit{sqlerr.New(sqlerr.DatatypeMismatch, "it holds column %q as %s, which cannot be read as %s",
				c.Name, row.Children[i], c.Type.HiveName())}
		}
	}
	if i := slices.Index(declared, false); len(fields) == 0 && i < 0 {
		return nil, Misfit{sqlerr.New(sqlerr.DatatypeMismatch, "it has no columns")}
	} else if i >= 0 && (!t.External || len(fields) == 0) {
		return nil, Misfit{sqlerr.New(sqlerr.DatatypeMismatch, "its column %q is not declared", row.Names[i]).
			WithDetail("Its columns are %s.", row).
			WithHint("Declare every column. If one was renamed, '%s'='true' matches them by place.", positionalKey)}
	}
	return fields, nil
}

// readable reports whether a file's column can be read as a type.
func readable(stored *orc.Type, t types.Type, anyNames bool) bool {
	if ours := OrcType(t); SameLayout(stored, ours) {
		return anyNames || sameFieldNames(stored, ours)
	}
	_, ok := widenedFrom(stored, t)
	return ok
}

// rounds reports whether a type has fewer digits than a file's numbers may, which a compaction would lose.
func rounds(stored *orc.Type, t types.Type) bool {
	wide := stored.Kind == orc.Long || stored.Kind == orc.Decimal
	return t.Kind == types.Float8 && wide || t.Kind == types.Float4 && (wide || stored.Kind == orc.Int)
}

// sameFieldNames compares the structs within two types of the same layout.
func sameFieldNames(stored, ours *orc.Type) bool {
	same := func(a, b string) bool { return strings.EqualFold(a, b) || positionalName.MatchString(a) }
	return (ours.Kind != orc.Struct || slices.EqualFunc(stored.Names, ours.Names, same)) && slices.EqualFunc(stored.Children, ours.Children, sameFieldNames)
}
