package wire

import (
	"encoding/binary"
	"io"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/jackc/pgproto3/v2"

	"acidgate/planner/plan"
	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

const (
	// flushBytes is how much output is gathered before it is sent unasked.
	flushBytes = 64 << 10
	// maxRowBytes is the largest DataRow; clients take no more.
	maxRowBytes = 1<<30 - 1
)

// output gathers messages to a client. Its first failure is final: it is
// reported to broken, and whatever is sent later is dropped.
type output struct {
	dst    io.Writer
	broken func(error)
	buffer []byte
	err    error
}

func (o *output) send(msg pgproto3.BackendMessage) {
	encoded, err := msg.Encode(o.buffer)
	if err != nil {
		o.fail(err)
		return
	}
	o.buffer = encoded
	o.flushIfFull()
}

func (o *output) flushIfFull() {
	if len(o.buffer) >= flushBytes {
		o.flush()
	}
}

func (o *output) flush() {
	if o.err == nil && len(o.buffer) > 0 {
		if _, err := o.dst.Write(o.buffer); err != nil {
			o.fail(err)
		}
	}
	if o.buffer = o.buffer[:0]; cap(o.buffer) > 4*flushBytes {
		o.buffer = nil
	}
}

func (o *output) fail(err error) {
	if o.err == nil {
		o.err = err
		o.broken(err)
	}
}

// formatCodes are the formats of some values: none for all text, one for all alike, or one each.
type formatCodes []int16

func (f formatCodes) of(i int) int16 {
	switch len(f) {
	case 0:
		return pgproto3.TextFormat
	case 1:
		return f[0]
	}
	return f[i]
}

func (f formatCodes) check() error {
	for _, code := range f {
		if code != pgproto3.TextFormat && code != pgproto3.BinaryFormat {
			return sqlerr.New(sqlerr.InvalidParameterValue, "unsupported format code: %d", code)
		}
	}
	return nil
}

func (o *output) sendColumns(columns []plan.Column, formats formatCodes) {
	fields := make([]pgproto3.FieldDescription, len(columns))
	for i, c := range columns {
		fields[i] = pgproto3.FieldDescription{
			Name: []byte(cString(c.Name)), TableOID: c.Table.OID(), TableAttributeNumber: uint16(c.Number),
			DataTypeOID: c.Type.OID(), DataTypeSize: c.Type.Size(), TypeModifier: c.Type.Modifier(), Format: formats.of(i),
		}
	}
	o.send(&pgproto3.RowDescription{Fields: fields})
}

// sendRows encodes a batch straight into the buffer.
func (o *output) sendRows(batch types.Batch, columns []plan.Column, formats formatCodes, zone *time.Location) error {
	type encoder struct {
		append types.Appender
		// nullable is the column, if it may have a NULL.
		nullable arrow.Array
	}
	encoders := make([]encoder, len(columns))
	for i := range encoders {
		values := batch.Columns[i]
		if formats.of(i) == pgproto3.BinaryFormat {
			if err := types.CheckBinary(columns[i].Type, values); err != nil {
				return err
			}
			encoders[i].append = types.BinaryAppender(columns[i].Type, values)
		} else {
			encoders[i].append = types.TextAppender(columns[i].Type, values, zone)
		}
		if len(values.NullBitmapBytes()) > 0 {
			encoders[i].nullable = values
		}
	}
	for row := 0; row < batch.Rows && o.err == nil; row++ {
		start := len(o.buffer)
		b := binary.BigEndian.AppendUint16(append(o.buffer, 'D', 0, 0, 0, 0), uint16(len(columns)))
		for _, e := range encoders {
			b = append(b, 0xff, 0xff, 0xff, 0xff)
			if e.nullable != nil && e.nullable.IsNull(row) {
				continue
			}
			at := len(b)
			b = e.append(b, row)
			binary.BigEndian.PutUint32(b[at-4:], uint32(len(b)-at))
		}
		if len(b)-start > maxRowBytes {
			return sqlerr.New(sqlerr.ProgramLimitExceeded, "a row of the result is larger than %d bytes", maxRowBytes)
		}
		binary.BigEndian.PutUint32(b[start+1:], uint32(len(b)-start-1))
		o.buffer = b
		o.flushIfFull()
	}
	return o.err
}

// response puts an error or notice about the statement text into its wire form.
func response(severity string, e *sqlerr.Error, text string) *pgproto3.ErrorResponse {
	r := &pgproto3.ErrorResponse{
		Severity: severity, SeverityUnlocalized: severity, Code: string(e.Code),
		Message: cString(e.Message), Detail: cString(e.Detail), Hint: cString(e.Hint), Where: cString(e.Where),
		SchemaName: cString(e.Schema), TableName: cString(e.Table),
		ColumnName: cString(e.Column), ConstraintName: cString(e.Constraint), Routine: e.Routine,
	}
	if e.Position > 0 && e.Position <= len(text)+1 {
		r.Position = int32(utf8.RuneCountInString(text[:e.Position-1]) + 1)
	}
	return r
}

// cString makes text safe in a field that a zero byte ends, and that clients decode as UTF-8.
func cString(text string) string {
	return strings.ToValidUTF8(strings.ReplaceAll(text, "\x00", `\0`), "\uFFFD")
}
