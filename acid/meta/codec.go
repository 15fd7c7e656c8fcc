package meta

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"time"
)

// In the binary forms of edits and runs, a number is an unsigned varint of its 64
// bits. Text, bytes and JSON follow their length, and a list the count of its items.

var errShort = errors.New("it is cut short")

// encoder keeps its last error.
type encoder struct {
	data []byte
	err  error
}

func (e *encoder) byte(b byte)    { e.data = append(e.data, b) }
func (e *encoder) number(n int64) { e.data = binary.AppendUvarint(e.data, uint64(n)) }
func (e *encoder) count(n int)    { e.number(int64(n)) }

func (e *encoder) text(s string) {
	e.count(len(s))
	e.data = append(e.data, s...)
}

func (e *encoder) bytes(b []byte) {
	e.count(len(b))
	e.data = append(e.data, b...)
}

func (e *encoder) instant(t time.Time) {
	e.number(t.Unix())
	e.count(t.Nanosecond())
}

// json returns the size of what it has added.
func (e *encoder) json(record any) int {
	content, err := json.Marshal(record)
	if e.bytes(content); err != nil {
		e.err = err
	}
	return len(content)
}

// decoder keeps its first error, and gives zeros from then on.
type decoder struct {
	data []byte
	err  error
}

func (d *decoder) fail(err error) {
	if d.data = nil; d.err == nil {
		d.err = err
	}
}

func (d *decoder) take(n int) (b []byte) {
	if n > len(d.data) {
		d.fail(errShort)
		return make([]byte, n)
	}
	b, d.data = d.data[:n:n], d.data[n:]
	return b
}

func (d *decoder) byte() byte { return d.take(1)[0] }

func (d *decoder) number() int64 {
	n, size := binary.Uvarint(d.data)
	if size <= 0 {
		d.fail(errShort)
		return 0
	}
	d.data = d.data[size:]
	return int64(n)
}

// count is for items that take at least a byte each.
func (d *decoder) count() int {
	n := d.number()
	if n < 0 || n > int64(len(d.data)) {
		d.fail(errShort)
		return 0
	}
	return int(n)
}

// bytes returns a part of the input.
func (d *decoder) bytes() []byte { return d.take(d.count()) }
func (d *decoder) text() string  { return string(d.bytes()) }

func (d *decoder) instant() time.Time { return time.Unix(d.number(), d.number()).UTC() }

func (d *decoder) json(record any) {
	if err := json.Unmarshal(d.bytes(), record); err != nil {
		d.fail(err)
	}
}

// decodeList returns nil for an empty list.
func decodeList[T any](d *decoder, item func() T) (list []T) {
	for range d.count() {
		list = append(list, item())
	}
	return list
}
