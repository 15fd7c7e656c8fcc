package orc

import (
	"fmt"
	"io"
	"math/rand/v2"
	"testing"
)

type counting struct {
	io.ReaderAt
	bytes int
}

func (c *counting) ReadAt(b []byte, offset int64) (int, error) {
	c.bytes += len(b)
	return c.ReaderAt.ReadAt(b, offset)
}

func TestOneStringCostsOnlyItsChunks(t *testing.T) {
	const rows, stride, block = 3000, 1000, 1 << 10
	r, values := rand.New(rand.NewPCG(1, 2)), make([]any, rows)
	for i := range values {
		if r.IntN(10) > 0 {
			values[i] = fmt.Sprintf("%064x", r.Uint64())
		}
	}
	for _, compression := range []Compression{None, Snappy, Zstd} {
		schema := &Type{Kind: String}
		f := open(t, writeRows(t, schema, WriterOptions{Compression: compression, Stride: stride, BlockSize: block}, values))
		stripe := f.stripe(t, 0)
		opened := stripe.MemorySize()
		for _, known := range []bool{false, true} {
			for _, row := range r.Perm(rows) {
				file := &counting{ReaderAt: f.r}
				arrays, err := stripe.Read(file, Selection{First: row / stride, End: row/stride + 1, Skip: row % stride, Rows: 1, Columns: []int{0}})
				check(t, err)
				sameValues(t, fmt.Sprint("row ", row), valuesOf(schema, arrays[0]), values[row:row+1])
				// That is two chunks of strings, and the small streams of NULLs and lengths.
				if known && file.bytes > 3*block {
					t.Fatalf("%s: row %d takes %d bytes", compression, row, file.bytes)
				}
			}
		}
		if stripe.MemorySize() <= opened {
			t.Errorf("%s: the stripe does not count what it has loaded", compression)
		}
	}
}
