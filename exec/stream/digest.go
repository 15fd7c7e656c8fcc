package stream

import (
	"hash/maphash"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"

	"acidgate/sql/types"
)

var digestSeed = maphash.MakeSeed()

// Digest hashes a sequence of rows, whatever batches they come in. The zero Digest has seen none.
type Digest struct {
	rows    int64
	columns []columnDigest
}

// columnDigest has the bytes of a column's values, and apart from them its shape: the places of NULLs, and lengths.
type columnDigest struct {
	bytes          maphash.Hash
	seen           int
	nulls, lengths uint64
	parts          []columnDigest
}

func newColumnDigests(n int) []columnDigest {
	digests := make([]columnDigest, n)
	for i := range digests {
		digests[i].bytes.SetSeed(digestSeed)
	}
	return digests
}

// Add appends a batch.
func (d *Digest) Add(batch types.Batch) {
	if d.columns == nil {
		d.columns = newColumnDigests(len(batch.Columns))
	}
	d.rows += int64(batch.Rows)
	for i, column := range batch.Columns {
		d.columns[i].add(column, 0, batch.Rows)
	}
}

// Rows returns how many have been added.
func (d *Digest) Rows() int64 { return d.rows }

// Sum returns the hash, which holds only within this process.
func (d *Digest) Sum() uint64 { return sumOf(d.columns) }

func mix(sum, n uint64) uint64 { return (sum<<23 | sum>>41 + n + 1) * 0x9e3779b97f4a7c15 }

func sumOf(columns []columnDigest) (sum uint64) {
	for i := range columns {
		c := &columns[i]
		sum = mix(mix(mix(mix(sum, c.bytes.Sum64()), c.nulls), c.lengths), sumOf(c.parts))
	}
	return sum
}

// add takes some rows of a column. What a NULL holds does not count.
func (c *columnDigest) add(column arrow.Array, start, end int) {
	from := start
	for row := start; row < end && column.NullN() > 0; row++ {
		if column.IsNull(row) {
			c.addValues(column, from, row)
			c.nulls, from = mix(c.nulls, uint64(c.seen+row-start)), row+1
		}
	}
	c.addValues(column, from, end)
	c.seen += end - start
}

func (c *columnDigest) addValues(column arrow.Array, start, end int) {
	if start == end {
		return
	}
	data := column.Data()
	switch column := column.(type) {
	case *array.Boolean:
		for row := start; row < end; row++ {
			if c.lengths = mix(c.lengths, 0); column.Value(row) {
				c.lengths++
			}
		}
	case *array.Struct:
		for i := range column.NumField() {
			c.part(i, column.NumField()).add(column.Field(i), start, end)
		}
	case array.ListLike:
		if from, to := c.addLengths(data, start, end); from < to {
			c.part(0, 1).add(column.ListValues(), from, to)
		}
	case *array.String, *array.Binary:
		if from, to := c.addLengths(data, start, end); from < to {
			_, _ = c.bytes.Write(data.Buffers()[2].Bytes()[from:to])
		}
	default:
		width := data.DataType().(arrow.FixedWidthDataType).BitWidth() / 8
		_, _ = c.bytes.Write(data.Buffers()[1].Bytes()[(data.Offset()+start)*width : (data.Offset()+end)*width])
	}
}

// addLengths returns where the rows' bytes or elements lie.
func (c *columnDigest) addLengths(data arrow.ArrayData, start, end int) (from, to int) {
	offsets := arrow.Int32Traits.CastFromBytes(data.Buffers()[1].Bytes())[data.Offset():]
	for row := start; row < end; row++ {
		c.lengths = mix(c.lengths, uint64(offsets[row+1]-offsets[row]))
	}
	return int(offsets[start]), int(offsets[end])
}

func (c *columnDigest) part(i, of int) *columnDigest {
	if c.parts == nil {
		c.parts = newColumnDigests(of)
	}
	return &c.parts[i]
}
