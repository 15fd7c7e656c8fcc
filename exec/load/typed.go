package load

import (
	"encoding/hex"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"

	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
	"acidgate/sql/types/datetime"
	"acidgate/sql/types/jsontree"
	"acidgate/storage/datafile"
)

// shape is the type of a column of ORC or Parquet, and how its values are spelled.
type shape struct {
	t types.Type
	// parts are an array's element, a map's key and value, or a struct's fields.
	parts []shape
	// leaf spells a value that is neither nested nor NULL.
	leaf func(values arrow.Array, i int) cell
}

func nestedShape(kind types.Kind, names []string, parts []shape) shape {
	s := shape{parts: parts, t: types.Of(types.Struct)}
	switch kind {
	case types.Array:
		s.t = types.ArrayOf(parts[0].t)
	case types.Map:
		s.t = types.MapOf(parts[0].t, parts[1].t)
	default:
		for i, part := range parts {
			s.t.Fields = append(s.t.Fields, types.Field{Name: names[i], Type: part.t})
		}
	}
	return s
}

func leafShape[A arrow.Array](t types.Type, kind cellKind, spell func(A, int) string) shape {
	return shape{t: t, leaf: func(values arrow.Array, i int) cell { return cell{spell(values.(A), i), kind} }}
}

// plainShapes are those that Arrow spells well.
var plainShapes = map[arrow.Type]shape{
	arrow.NULL:    leafShape(types.Of(types.Text), nullCell, arrow.Array.ValueStr),
	arrow.BOOL:    leafShape(types.Of(types.Bool), boolean, arrow.Array.ValueStr),
	arrow.INT8:    leafShape(types.Of(types.Int1), number, arrow.Array.ValueStr),
	arrow.INT16:   leafShape(types.Of(types.Int2), number, arrow.Array.ValueStr),
	arrow.INT32:   leafShape(types.Of(types.Int4), number, arrow.Array.ValueStr),
	arrow.INT64:   leafShape(types.Of(types.Int8), number, arrow.Array.ValueStr),
	arrow.UINT8:   leafShape(types.Of(types.Int2), number, arrow.Array.ValueStr),
	arrow.UINT16:  leafShape(types.Of(types.Int4), number, arrow.Array.ValueStr),
	arrow.UINT32:  leafShape(types.Of(types.Int8), number, arrow.Array.ValueStr),
	arrow.UINT64:  leafShape(decimalType(20, 0), number, arrow.Array.ValueStr),
	arrow.FLOAT32: leafShape(types.Of(types.Float4), number, func(a *array.Float32, i int) string { return floatText(float64(a.Value(i)), 32) }),
	arrow.FLOAT64: leafShape(types.Of(types.Float8), number, func(a *array.Float64, i int) string { return floatText(a.Value(i), 64) }),
	arrow.STRING:  leafShape(types.Of(types.Text), stored, (*array.String).Value),
	arrow.BINARY:  leafShape(types.Of(types.Bytea), blob, (*array.Binary).ValueString),
	arrow.DATE32: leafShape(types.Of(types.Date), moment, func(a *array.Date32, i int) string {
		return string(datetime.AppendDate(nil, int64(a.Value(i))))
	}),
}

func floatText(f float64, bits int) string { return strconv.FormatFloat(f, 'g', -1, bits) }

func decimalType(precision, scale int) types.Type {
	t := types.Decimal(precision, scale)
	t.Declared = true
	return t
}

// decimalShape takes unscaled integers of any width.
func decimalShape(precision, scale int) shape {
	t := types.Of(types.Text)
	if precision <= types.MaxDigits && scale >= 0 && scale <= precision {
		t = decimalType(precision, scale)
	}
	return leafShape(t, number, func(values arrow.Array, i int) (digits string) {
		switch values := values.(type) {
		case *array.Decimal128:
			if v := values.Value(i); v.HighBits() == int64(v.LowBits())>>63 {
				digits = strconv.FormatInt(int64(v.LowBits()), 10)
			} else {
				digits = v.BigInt().String()
			}
		case *array.Decimal256:
			digits = values.Value(i).BigInt().String()
		default:
			digits = values.ValueStr(i)
		}
		if scale <= 0 {
			return digits + strings.Repeat("0", -scale)
		}
		unsigned := strings.TrimPrefix(digits, "-")
		padded := strings.Repeat("0", max(0, scale+1-len(unsigned))) + unsigned
		return digits[:len(digits)-len(unsigned)] + padded[:len(padded)-scale] + "." + padded[len(padded)-scale:]
	})
}

// stampShape takes seconds since 1970, and nanoseconds.
func stampShape(instant bool, read func(arrow.Array, int) (seconds, nanos int64)) shape {
	kind, zone := types.Timestamp, ""
	if instant {
		kind, zone = types.TimestampTZ, "Z"
	}
	return leafShape(types.Of(kind), moment, func(values arrow.Array, i int) string {
		seconds, nanos := read(values, i)
		days, seconds := datetime.FloorDiv(seconds, 86400)
		date, bc := strings.CutSuffix(string(datetime.AppendDate(nil, days)), " BC")
		if bc {
			return date + " " + clockText(seconds, nanos) + zone + " BC"
		}
		return date + " " + clockText(seconds, nanos) + zone
	})
}

func clockText(seconds, nanos int64) string {
	clock := string(datetime.AppendTime(nil, seconds*datetime.Second))
	if nanos == 0 {
		return clock
	}
	return clock + strings.TrimRight(fmt.Sprintf(".%09d", nanos), "0")
}

func (s *shape) cell(values arrow.Array, i int) cell {
	switch d, isDictionary := values.(*array.Dictionary); {
	case values.IsNull(i) || values.DataType().ID() == arrow.NULL:
		return cell{}
	case isDictionary:
		return s.cell(d.Dictionary(), d.GetValueIndex(i))
	case s.leaf != nil:
		return s.leaf(values, i)
	}
	var out []byte
	if fields, ok := values.(*array.Struct); ok {
		for f := range s.parts {
			out = append(jsontree.AppendString(append(out, ','), s.t.Fields[f].Name), ':')
			out = appendJSON(out, s.parts[f].cell(fields.Field(f), i))
		}
		return enclosed("{", out, "}")
	}
	list := values.(array.ListLike)
	start, end := list.ValueOffsets(i)
	for at := int(start); at < int(end); at++ {
		out = append(out, ',')
		if pairs, ok := values.(*array.Map); ok {
			out = append(jsontree.AppendString(out, s.parts[0].cell(pairs.Keys(), at).printable()), ':')
			out = appendJSON(out, s.parts[1].cell(pairs.Items(), at))
		} else {
			out = appendJSON(out, s.parts[0].cell(list.ListValues(), at))
		}
	}
	if s.t.Kind == types.Map {
		return enclosed("{", out, "}")
	}
	return enclosed("[", out, "]")
}

// enclosed takes items that each follow a comma.
func enclosed(open string, items []byte, shut string) cell {
	return cell{open + string(items[min(1, len(items)):]) + shut, nested}
}

func (c cell) printable() string {
	if c.kind == blob {
		return `\x` + hex.EncodeToString([]byte(c.text))
	}
	return c.text
}

func appendJSON(dst []byte, c cell) []byte {
	switch {
	case c.kind == nullCell:
		return append(dst, "null"...)
	case c.kind == boolean, c.kind == nested, c.kind == number && !notFinite(c.text):
		return append(dst, c.text...)
	}
	return jsontree.AppendString(dst, c.printable())
}

// describeTyped takes the names and types of a typed file's columns.
func (c *content) describeTyped(names []string, shapes []shape) {
	c.labels, c.width, c.declared = nil, len(shapes), []types.Type{}
	for i, s := range shapes {
		c.declared = append(c.declared, s.t)
		// Hive often leaves the names to its catalog.
		if names[i] != "_col"+strconv.Itoa(i) {
			c.labels = names
		}
	}
}

// guard turns a library's panic over a damaged file into an error.
func (c *content) guard(err *error) {
	if p := recover(); p != nil {
		*err = c.unreadable(fmt.Errorf("%v", p))
	}
}

// typedCursor yields the rows of the batches that read gives, which must add up to total.
func (c *content) typedCursor(p *pass, shapes []shape, total int64, read func() (types.Batch, error)) cursor {
	var batch types.Batch
	at, rec := 0, record{cells: make([]cell, len(shapes))}
	return func() (_ record, err error) {
		defer c.guard(&err)
		if rec.line == total {
			return rec, io.EOF
		}
		for at == batch.Rows {
			if batch, err = read(); err != nil || c.ctx.Err() != nil {
				return rec, c.unreadable(err)
			}
			at, p.done = 0, float64(rec.line)/float64(total)
		}
		for i := range shapes {
			rec.cells[i] = shapes[i].cell(batch.Columns[i], at)
		}
		at++
		rec.line++
		return rec, c.checkLoss()
	}
}

// checkLoss fails if a value has been changed in a way that the options do not accept.
func (c *content) checkLoss() error {
	lost := c.lost &^ c.accepted
	if lost == 0 {
		return nil
	}
	err := sqlerr.New(sqlerr.DataException, "%s has %s", c.file.Name, lost.Cause())
	if lost&datafile.UnknownCalendar != 0 {
		return err.WithHint("Use %s for a file of Spark 2, or of Hive before 3.1, and otherwise %s.", c.flag("calendar", "julian"), c.flag("calendar", "gregorian"))
	}
	return err.WithHint("Use %s to accept the loss.", c.flag("accept-loss", (lost|c.accepted).String()))
}
