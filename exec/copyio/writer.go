package copyio

import (
	"encoding/binary"
	"io"
	"slices"
	"time"

	"acidgate/sql/types"
)

// Writer turns batches into the data of a COPY TO. Each row is one Write to
// the destination, since clients expect one message per row.
type Writer struct {
	Options
	dst     io.Writer
	columns []types.Field
	zone    *time.Location
	quoted  []bool
	// escapes holds, for each byte that is special in a value, the byte that stands for it after a backslash.
	escapes [256]byte
	started bool

	row, value, encoded []byte
}

// NewWriter returns a writer of rows with those columns.
func NewWriter(dst io.Writer, columns []types.Field, o Options, zone *time.Location) *Writer {
	w := &Writer{Options: o, dst: dst, columns: columns, zone: zone, quoted: marked(columns, o.forceQuote)}
	w.escapes[o.delimiter] = o.delimiter
	if o.format == formatCSV {
		w.escapes['\n'], w.escapes['\r'], w.escapes[o.quote] = 'n', 'r', o.quote
		return w
	}
	w.escapes['\\'] = '\\'
	for letter, b := range controls {
		if b != 0 {
			w.escapes[b] = byte(letter)
		}
	}
	return w
}

// Write writes the rows of a batch.
func (w *Writer) Write(batch types.Batch) error {
	if err := w.start(); err != nil {
		return err
	}
	for i, c := range w.columns {
		if !w.Binary() {
			break
		} else if err := types.CheckBinary(c.Type, batch.Columns[i]); err != nil {
			return err
		}
	}
	for row := range batch.Rows {
		if w.Binary() {
			w.appendTuple(batch, row)
		} else {
			w.appendLine(batch, row)
		}
		if err := w.send(); err != nil {
			return err
		}
	}
	return nil
}

// Close ends the data. It leaves the destination open.
func (w *Writer) Close() error {
	if err := w.start(); err != nil || !w.Binary() {
		return err
	}
	w.row = append(w.row, binaryTrailer...)
	return w.send()
}

// start writes the header once. The binary one travels with the first row.
func (w *Writer) start() error {
	if w.started {
		return nil
	}
	w.started = true
	if w.Binary() {
		w.row = append(w.row, binaryHeader...)
	}
	if !w.header {
		return nil
	}
	for i, c := range w.columns {
		if i > 0 {
			w.row = append(w.row, w.delimiter)
		}
		w.appendText([]byte(c.Name), false)
	}
	w.row = append(w.row, '\n')
	return w.send()
}

func (w *Writer) send() (err error) {
	data := w.row
	w.row = w.row[:0]
	if w.charset != nil && !w.Binary() {
		if w.encoded, err = w.charset.encode(w.encoded[:0], data); err != nil {
			return err
		}
		data = w.encoded
	}
	_, err = w.dst.Write(data)
	return err
}

func (w *Writer) appendTuple(batch types.Batch, row int) {
	w.row = binary.BigEndian.AppendUint16(w.row, uint16(len(w.columns)))
	for i, c := range w.columns {
		w.row = append(w.row, 0xff, 0xff, 0xff, 0xff)
		if v := types.ValueAt(c.Type, batch.Columns[i], row); !v.IsNull() {
			start := len(w.row)
			w.row = types.AppendBinary(w.row, c.Type, v)
			binary.BigEndian.PutUint32(w.row[start-4:], uint32(len(w.row)-start))
		}
	}
}

func (w *Writer) appendLine(batch types.Batch, row int) {
	for i := range w.columns {
		if i > 0 {
			w.row = append(w.row, w.delimiter)
		}
		t := w.columns[i].Type
		v := types.ValueAt(t, batch.Columns[i], row)
		if v.IsNull() {
			w.row = append(w.row, w.null...)
			continue
		}
		w.value = types.AppendText(w.value[:0], t, v, w.zone)
		w.appendText(w.value, w.forceQuoteAll || w.quoted[i])
	}
	w.row = append(w.row, '\n')
}

func (w *Writer) appendText(text []byte, quote bool) {
	special := slices.ContainsFunc(text, func(b byte) bool { return w.escapes[b] != 0 })
	switch {
	case w.format == formatCSV && (quote || special || string(text) == w.null || len(w.columns) == 1 && string(text) == `\.`):
		w.row = append(w.row, w.quote)
		for _, b := range text {
			if b == w.quote || b == w.escape {
				w.row = append(w.row, w.escape)
			}
			w.row = append(w.row, b)
		}
		w.row = append(w.row, w.quote)
	case special:
		for _, b := range text {
			if letter := w.escapes[b]; letter != 0 {
				w.row = append(w.row, '\\', letter)
			} else {
				w.row = append(w.row, b)
			}
		}
	default:
		w.row = append(w.row, text...)
	}
}
