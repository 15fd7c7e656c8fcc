package load

import (
	"bytes"
	"context"
	"flag"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/memory"
	"github.com/apache/arrow/go/v15/parquet"
	"github.com/apache/arrow/go/v15/parquet/compress"
	"github.com/apache/arrow/go/v15/parquet/pqarrow"
)

var stride = flag.Int("stride", 17, "damage every so many bytes of a Parquet file")

// Without checksums a changed byte may change a value. It must not end the process, or lose a row.
func TestDamagedParquet(t *testing.T) {
	schema := arrow.NewSchema([]arrow.Field{
		{Name: "id", Type: arrow.PrimitiveTypes.Int64},
		{Name: "point", Type: arrow.StructOf(arrow.Field{Name: "s", Type: arrow.BinaryTypes.String, Nullable: true}), Nullable: true},
		{Name: "pairs", Type: arrow.MapOf(arrow.BinaryTypes.String, arrow.PrimitiveTypes.Int64), Nullable: true},
	}, nil)
	table, err := array.TableFromJSON(memory.DefaultAllocator, schema, []string{
		`[{"id": 1, "point": {"s": "a"}, "pairs": [{"key": "k", "value": 1}]}, {"id": 2}, {"id": 3, "point": {"s": "b"}, "pairs": [{"key": "l", "value": 2}]}]`,
	})
	if err != nil {
		t.Fatal(err)
	}
	var sound bytes.Buffer
	properties := parquet.NewWriterProperties(parquet.WithCompression(compress.Codecs.Snappy), parquet.WithStats(false))
	if err := pqarrow.WriteTable(table, &sound, 2, properties, pqarrow.DefaultWriterProps()); err != nil {
		t.Fatal(err)
	}
	read := func(data []byte) (string, error) {
		file := fileOf("f.parquet", string(data))
		columns, err := Infer(context.Background(), []*File{file}, new(Options), func(int, float64) {})
		if err != nil {
			return "", err
		}
		return readAll(file, &Target{Columns: columns}, new(Options))
	}
	if got, err := read(sound.Bytes()); err != nil || got != `1|(a)|{"k":1};2|~|~;3|(b)|{"l":2}` {
		t.Fatalf("the sound file gave %s, %v", got, err)
	}
	// In the footer, this is the count of rows before the list of their groups.
	fewer := bytes.Replace(sound.Bytes(), []byte("\x16\x06\x19\x2c"), []byte("\x16\x04\x19\x2c"), 1)
	if got, err := read(fewer); err == nil || !strings.Contains(err.Error(), "should have 2 rows") {
		t.Errorf("a footer that counts too few rows gave %s, %v", got, err)
	}
	unstated := bytes.Replace(sound.Bytes(), []byte("\x16\x06\x19\x2c"), []byte("\x16\x00\x19\x2c"), 1)
	if got, err := read(unstated); err != nil || strings.Count(got, ";") != 2 {
		t.Errorf("a footer without a count gave %s, %v", got, err)
	}
	for at := len("PAR1"); at < sound.Len(); at += *stride {
		for _, bits := range []byte{0x02, 0xff} {
			data := bytes.Clone(sound.Bytes())
			data[at] ^= bits
			if got, err := read(data); err == nil && strings.Count(got, ";") != 2 {
				t.Errorf("byte %d ^ %#x: got the rows %s", at, bits, got)
			} else if err != nil && !strings.HasPrefix(err.Error(), "f.parquet") {
				t.Errorf("byte %d ^ %#x: the error does not name the file: %v", at, bits, err)
			}
		}
	}
}
