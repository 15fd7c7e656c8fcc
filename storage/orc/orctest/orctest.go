// Package orctest makes small ORC files that pass for those of other writers.
package orctest

import (
	"bytes"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/memory"

	"acidgate/storage/orc"
)

// Signature is the fields of a footer that name its writer, its calendar and its software.
type Signature string

// The signatures. None of those writers names a calendar.
const (
	// Java14 is that of ORC up to 1.4, and Java15 that of 1.5 before 1.5.9.
	Java14 Signature = ""
	Java15 Signature = "\x48\x00"
	CPP    Signature = "\x48\x01"

	own = "\x48\x9d\xd8\x02\x58\x02\x62\x08acidgate"
)

// Field is a column of a file.
type Field struct {
	Name   string
	Type   *orc.Type
	Values arrow.Array
}

// Column takes its values from a JSON array.
func Column(tb testing.TB, name string, kind orc.Kind, values string) Field {
	tb.Helper()
	t := &orc.Type{Kind: kind}
	parsed, _, err := array.FromJSON(memory.DefaultAllocator, t.Arrow(false), strings.NewReader(values))
	must(tb, err)
	return Field{name, t, parsed}
}

// Write returns a file. The options must not ask for compression.
func Write(tb testing.TB, options orc.WriterOptions, writer Signature, fields ...Field) []byte {
	tb.Helper()
	return WriteWith(tb, options, writer, nil, fields...)
}

// WriteWith is Write with user metadata.
func WriteWith(tb testing.TB, options orc.WriterOptions, writer Signature, metadata map[string]string, fields ...Field) []byte {
	tb.Helper()
	schema, columns := &orc.Type{Kind: orc.Struct}, []arrow.Array(nil)
	for _, f := range fields {
		schema.Names, schema.Children, columns = append(schema.Names, f.Name), append(schema.Children, f.Type), append(columns, f.Values)
	}
	var out bytes.Buffer
	w, err := orc.NewWriter(&out, schema, options)
	must(tb, err)
	must(tb, w.Write(columns))
	for key, value := range metadata {
		w.SetMetadata(key, []byte(value))
	}
	must(tb, w.Close())
	// A field that no reader knows keeps the footer at its length.
	spare := len(own) - len(writer) - 2
	signed := append(append([]byte(writer), 0x7a, byte(spare)), make([]byte, spare)...)
	if bytes.Count(out.Bytes(), []byte(own)) != 1 {
		tb.Fatal("the footer does not end as expected")
	}
	return bytes.Replace(out.Bytes(), []byte(own), signed, 1)
}

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}
