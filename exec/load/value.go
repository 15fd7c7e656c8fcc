package load

import (
	"fmt"
	"slices"
	"strings"

	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
	"acidgate/sql/types/jsontree"
)

// column reads one field of a file.
type column struct {
	*scan
	name string
	// t is Unknown while it is being inferred.
	t types.Type
	// field is its place in a record, or -1 if its value is fromPath.
	field    int
	fromPath cell
	clues    [questions]clue
	// borrowed are the answers that other columns gave.
	borrowed [questions]answer

	// place is its place in the table. builder is nil if its value is only compared with a fixed one.
	place   int
	builder *types.Builder
}

func (c *column) cellIn(rec record) cell {
	if c.field < 0 {
		return c.fromPath
	}
	return rec.cells[c.field]
}

// nullWords stand for no value, in a column that cannot hold them.
var nullWords = []string{`\N`, "null", "na", "n/a", "#n/a", "none", "nat", "<na>"}

// meansNothing reports whether trimmed text is NULL in a column that is not text.
func (o *Options) meansNothing(text string) bool {
	return text == "" || o.null != nil && text == *o.null ||
		len(text) <= 4 && !isDigit(text[0]) && slices.ContainsFunc(nullWords, func(word string) bool { return strings.EqualFold(word, text) })
}

func (c *column) value(t types.Type, v cell) (types.Value, error) {
	isJSON := t.Kind == types.JSON || t.Kind == types.JSONB
	switch {
	case v.kind == nullCell:
		return types.Null, nil
	case t.IsString():
		return c.text(t, v)
	case t.Kind == types.Bytea && (v.kind == blob || v.kind == stored):
		return types.NewString(v.text), nil
	case isJSON && v.kind > quoted && v.kind != stored && v.kind != blob:
		return types.ParseText(t, string(appendJSON(nil, v)), nil)
	case t.Kind == types.Bytea:
		return c.text(t, v)
	}
	if v.text = strings.TrimSpace(v.text); c.meansNothing(v.text) && (!isJSON || v.text != "null") {
		if v.text != "" && v.text != `\N` && (c.null == nil || v.text != *c.null) {
			c.note("read " + excerpt(v.text) + " as NULL")
		}
		return types.Null, nil
	}
	switch {
	case t.IsNumber():
		return c.number(t, v)
	case t.Kind == types.Date, t.Kind == types.Timestamp, t.Kind == types.TimestampTZ:
		return c.moment(t, v)
	case t.Kind == types.Time:
		return c.timeOfDay(t, v)
	case t.IsNested():
		return c.nested(t, v)
	case t.Kind == types.Bool:
		if truth, ok := truths[strings.ToLower(v.text)]; ok {
			return types.NewBool(truth), nil
		}
		return types.Null, c.notOfType(v, "true or false", "")
	}
	return types.ParseText(t, v.text, c.Zone)
}

// truths include what spreadsheets write in some other languages.
var truths = func() map[string]bool {
	all := map[string]bool{}
	for pair := range strings.FieldsSeq("true/false t/f yes/no y/n on/off 1/0 1.0/0.0 wahr/falsch ja/nein vrai/faux oui/non verdadero/falso waar/onwaar") {
		yes, no, _ := strings.Cut(pair, "/")
		all[yes], all[no] = true, false
	}
	return all
}()

func (c *column) text(t types.Type, v cell) (types.Value, error) {
	if v.kind == bare && !c.keepEnds {
		if trimmed := strings.Trim(v.text, " "); len(trimmed) < len(v.text) {
			v.text = trimmed
			c.note(c.trimmed)
		}
	}
	if v.kind == bare || v.kind == quoted && c.allQuoted {
		switch {
		case c.null != nil && v.text == *c.null:
			return types.Null, nil
		case c.null != nil:
		case v.text == "" && v.kind == quoted:
			c.note(`read "" as NULL, since every field has quotes; to keep it, use ` + c.flag("null", `\N`))
			return types.Null, nil
		case v.text == "", v.text == `\N`:
			return types.Null, nil
		case v.text == "NULL":
			c.note("loaded NULL as a word; if it means no value, use " + c.flag("null", "NULL"))
		case c.escapesUsual && strings.Contains(v.text, `\`):
			c.note(`loaded a backslash as it is; if it begins an escape, use psql's \copy`)
		}
	}
	value, err := types.ParseText(t, v.text, nil)
	if err != nil && strings.Contains(v.text, "\x00") {
		err = sqlerr.New(sqlerr.CharacterNotInRepertoire, "%s holds a NUL character, which text cannot", excerpt(v.text))
	}
	return value, err
}

// nested reads JSON, or PostgreSQL's spelling of an array or a row.
func (c *column) nested(t types.Type, v cell) (types.Value, error) {
	if t.Kind == types.Array && v.kind != nested && v.text[0] == '{' || t.Kind == types.Struct && v.text[0] == '(' {
		loose := withTextLeaves(t)
		parts, err := types.ParseText(loose, v.text, nil)
		if err != nil {
			return parts, err
		}
		v.text = string(loose.AppendJSON(nil, parts, nil))
	}
	tree, err := jsontree.Parse(v.text)
	if err != nil || tree.IsScalar() || (tree.Kind == jsontree.Array) != (t.Kind == types.Array) {
		return types.Null, c.notOfType(v, "of type "+t.String(), "")
	}
	values := make([]types.Value, len(t.Fields))
	for _, member := range tree.Elems {
		var key, value types.Value
		if t.Kind == types.Struct {
			i := findName(len(t.Fields), func(i int) string { return t.Fields[i].Name }, member.Key)
			if i < 0 || !values[i].IsNull() {
				return types.Null, sqlerr.New(sqlerr.InvalidTextRepresentation, "type %s has no field %s, or it comes twice", t, excerpt(member.Key))
			}
			values[i], err = c.value(t.Fields[i].Type, cellOf(member))
		} else if value, err = c.value(*t.Elem, cellOf(member)); t.Kind == types.Array {
			values = append(values, value)
		} else if err == nil {
			key, err = c.value(*t.Key, cell{member.Key, jsonString})
			values = append(values, key, value)
		}
		if err != nil {
			return types.Null, err
		}
	}
	if t.Kind == types.Map {
		return types.NewMap(t, values)
	}
	return types.NewList(values), nil
}

// withTextLeaves returns an array or a struct whose other parts are text.
func withTextLeaves(t types.Type) types.Type {
	switch t.Kind {
	case types.Array:
		return types.ArrayOf(withTextLeaves(*t.Elem))
	case types.Struct:
		fields := slices.Clone(t.Fields)
		for i := range fields {
			fields[i].Type = withTextLeaves(fields[i].Type)
		}
		return types.StructOf(fields...)
	}
	return types.Of(types.Text)
}

func (c *column) notOfType(v cell, wanted, advice string) error {
	err := sqlerr.New(sqlerr.InvalidTextRepresentation, "%s is not %s", excerpt(v.text), wanted)
	switch {
	case v.kind > quoted:
		return err
	case c.rows == 0 && !strings.ContainsAny(v.text, "0123456789") && !notFinite(v.text):
		advice = "If this row holds units or headings, use " + c.flag("skip-lines", fmt.Sprint(c.line)) + " and " + c.flag("columns", "A,B,C") + ". "
	}
	return err.WithHint("%sIf it stands for no value, use %s.", advice, c.flag("null", "TEXT"))
}

func (c *column) tooFine(t types.Type, v cell) error {
	return sqlerr.New(sqlerr.NumericValueOutOfRange, "%s is finer than a column of type %s can hold", excerpt(v.text), t).
		WithHint("Use a column that holds it, or %s to accept the loss.", c.flag("round", ""))
}
