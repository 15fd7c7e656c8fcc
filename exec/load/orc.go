package load

import (
	"encoding/binary"
	"errors"
	"io"
	"strings"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"

	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
	"acidgate/storage/datafile"
	"acidgate/storage/orc"
)

func (c *content) openORC() error {
	footer, err := orc.ReadFooter(c.data, c.data.Size())
	if errors.Is(err, datafile.ErrUnsupported) {
		return sqlerr.New(sqlerr.FeatureNotSupported, "%s: %v", c.file.Name, err)
	} else if err != nil {
		return c.unreadable(err)
	}
	columns, names := footer.Schema.Children, footer.Schema.Names
	if footer.Schema.Kind != orc.Struct {
		columns, names = []*orc.Type{footer.Schema}, []string{"_col0"}
	}
	if strings.EqualFold(strings.Join(names, ","), "operation,originalTransaction,bucket,rowId,currentTransaction,row") {
		return c.malformed(0, "the file belongs to a transactional table, and may hold rows that were deleted or never committed").
			WithHint("Create a table on that table's directory with 'adopt'='true', or export its rows with a query.")
	}
	var shapes []shape
	selection := orc.Selection{ExactTimestamps: true, Calendar: c.calendar, Lost: &c.lost}
	for _, column := range columns {
		shapes, selection.Columns = append(shapes, orcShape(column)), append(selection.Columns, column.ID)
	}
	c.describeTyped(names, shapes)
	c.start = func(p *pass) (cursor, error) {
		var open *orc.Stripe
		at, stripe := selection, 0
		return c.typedCursor(p, shapes, footer.Rows, func() (batch types.Batch, err error) {
			for stripe < len(footer.Stripes) && at.End == footer.Stripes[stripe].Groups {
				stripe, at.End, open = stripe+1, 0, nil
			}
			if stripe == len(footer.Stripes) {
				return batch, io.ErrUnexpectedEOF
			}
			if open == nil {
				if open, err = footer.OpenStripe(c.data, stripe); err != nil {
					return batch, err
				}
			}
			at.First, at.End = at.End, at.End+1
			_, rows := footer.GroupRows(stripe, at.First, at.End)
			batch.Rows = int(rows)
			batch.Columns, err = open.Read(c.data, at)
			return batch, err
		}), nil
	}
	return nil
}

func orcShape(t *orc.Type) shape {
	var parts []shape
	for _, child := range t.Children {
		parts = append(parts, orcShape(child))
	}
	switch t.Kind {
	case orc.List:
		return nestedShape(types.Array, nil, parts)
	case orc.Map:
		return nestedShape(types.Map, nil, parts)
	case orc.Struct:
		return nestedShape(types.Struct, t.Names, parts)
	case orc.Union:
		var names []string
		for _, field := range t.Arrow(true).(*arrow.StructType).Fields() {
			names = append(names, field.Name)
		}
		return nestedShape(types.Struct, names, append([]shape{plainShapes[arrow.INT8]}, parts...))
	case orc.Decimal:
		return decimalShape(t.Precision, t.Scale)
	case orc.Timestamp, orc.TimestampInstant:
		return stampShape(t.Kind == orc.TimestampInstant, func(values arrow.Array, i int) (seconds, nanos int64) {
			exact := values.(*array.FixedSizeBinary).Value(i)
			return int64(binary.LittleEndian.Uint64(exact)), int64(binary.LittleEndian.Uint64(exact[8:]))
		})
	}
	return plainShapes[t.Arrow(true).ID()]
}
