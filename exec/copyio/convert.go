package copyio

import (
	"fmt"
	"math"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/apache/arrow/go/v15/arrow"

	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

// layout is what the data of one COPY FROM should look like. It does not change
// once the first block is read, so the goroutines that convert blocks share it.
type layout struct {
	Options
	table                   string
	columns                 []types.Field
	zone                    *time.Location
	now                     time.Time
	neverNull, nullIfQuoted []bool
	// headings are the fields of a header that is skipped.
	headings []string
}

// converter converts one block at a time. It is used again, for the sake of
// its memory.
type converter struct {
	*layout
	parser   fieldParser
	builders []*types.Builder
	sheet    sheet
	decoded  []byte
	// checked says that the whole block is known to be good UTF-8.
	checked bool
}

// convert sets the block's batch or its error.
func (l *layout) convert(b *block) {
	defer close(b.done)
	defer func() {
		if p := recover(); p != nil {
			b.err = sqlerr.New(sqlerr.InternalError, "internal error in COPY %s: %v", l.table, p)
		}
	}()
	if b.converter == nil {
		b.converter = l.newConverter()
	}
	if !b.converter.takeQuickly(b) {
		if b.err = b.converter.takeByRow(b); b.err != nil {
			return
		}
	}
	b.batch = types.Batch{Rows: len(b.records), Columns: make([]arrow.Array, len(l.columns))}
	if b.header {
		b.batch.Rows--
	}
	for i, builder := range b.converter.builders {
		// The memory of a long line is too much to keep for the next block.
		if len(b.data) > 4*blockBytes {
			b.batch.Columns[i] = builder.Finish()
		} else {
			b.batch.Columns[i] = builder.FinishCopy()
		}
	}
}

func (l *layout) newConverter() *converter {
	c := &converter{layout: l, parser: fieldParser{Options: l.Options, limit: math.MaxInt16}}
	for _, column := range l.columns {
		builder := types.NewInputBuilder(column.Type)
		builder.Now, c.builders = l.now, append(c.builders, builder)
	}
	return c
}

// takeQuickly appends a whole block and returns true, or else appends nothing.
func (c *converter) takeQuickly(b *block) bool {
	c.checked = c.Binary() || checkUTF8(b.data[:b.records[len(b.records)-1].end]) == nil
	if c.Binary() || len(c.columns) == 0 {
		return false
	}
	records := b.records
	if b.header {
		if first := records[0]; c.take(b.data[first.start:first.end], first.line, true) != nil {
			return false
		}
		records = records[1:]
	}
	if c.takeByColumn(b.data, records) {
		return true
	}
	*c = *c.newConverter()
	return false
}

// takeByRow appends a block's records in turn, and so finds the first error.
func (c *converter) takeByRow(b *block) error {
	for i, at := range b.records {
		line := b.data[at.start:at.end]
		if err := c.take(line, at.line, i == 0 && b.header); err != nil {
			return c.withLikelyCause(sqlerr.From(err), line, at.line)
		}
	}
	return nil
}

// take appends one record to the builders, or checks it as the header.
func (c *converter) take(line []byte, number int64, header bool) error {
	line, err := c.decode(line)
	if err != nil {
		return located(err, c.where(number))
	}
	if header && !c.matchHeader {
		return nil
	}
	fields, err := c.parser.parse(line)
	switch {
	case err != nil:
	case header:
		err = c.checkHeader(fields)
	case len(fields) > len(c.columns) && (len(c.columns) > 0 || len(line) > 0):
		err = badFormat("extra data after last expected column")
	default:
		return c.appendRow(fields, line, number)
	}
	if err != nil {
		return located(err, c.whereLine(number, line))
	}
	return nil
}

func (c *converter) decode(line []byte) (_ []byte, err error) {
	switch {
	case c.charset != nil && !c.Binary():
		c.decoded, err = c.charset.decode(c.decoded[:0], line)
		return c.decoded, err
	case c.checked:
		return line, nil
	}
	return line, checkUTF8(line)
}

func (c *converter) appendRow(fields []field, line []byte, number int64) error {
	for i, builder := range c.builders {
		if i == len(fields) {
			return located(badFormat(`missing data for column "%s"`, c.columns[i].Name), c.whereLine(number, line))
		}
		f := fields[i]
		var err error
		switch {
		case c.isNull(i, f):
			builder.AppendNull()
		case c.format == formatBinary:
			var v types.Value
			if v, err = types.ParseBinary(c.columns[i].Type, f.data); err == nil {
				err = builder.Append(v)
			}
		default:
			err = builder.AppendText(f.data, c.zone)
		}
		if err != nil {
			return located(err, c.where(number)+", column "+c.columns[i].Name+c.excerpt(f.data))
		}
	}
	return nil
}

func (l *layout) isNull(column int, f field) bool {
	return f.null && !l.neverNull[column] || !f.null && l.nullIfQuoted[column] && string(f.data) == l.null
}

func (c *converter) checkHeader(fields []field) error {
	if len(fields) != len(c.columns) {
		return badFormat("wrong number of fields in header line: got %d, expected %d", len(fields), len(c.columns))
	}
	for i, f := range fields {
		const mismatch = `column name mismatch in header line field %d: got %s, expected "%s"`
		switch name := c.columns[i].Name; {
		case f.null:
			return badFormat(mismatch, i+1, `null value ("`+c.null+`")`, name)
		case string(f.data) != name:
			return badFormat(mismatch, i+1, `"`+string(f.data)+`"`, name)
		}
	}
	return nil
}

func (l *layout) where(number int64) string { return fmt.Sprintf("COPY %s, line %d", l.table, number) }

func (l *layout) whereLine(number int64, line []byte) string {
	return l.where(number) + l.excerpt(line)
}

// excerpt quotes the start of some text for an error's context.
func (l *layout) excerpt(text []byte) string {
	const most = 100
	if l.Binary() {
		return ""
	}
	more := ""
	if len(text) > most {
		end := most
		for end > 0 && !utf8.RuneStart(text[end]) {
			end--
		}
		text, more = text[:end], "..."
	}
	return `: "` + strings.ToValidUTF8(string(text), "?") + more + `"`
}

// located returns err with a context.
func located(err error, where string) error {
	e := *sqlerr.From(err)
	e.Where = where
	return &e
}
