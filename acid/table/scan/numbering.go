package scan

import (
	"context"
	"encoding/binary"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"

	"acidgate/acid/internal/arrays"
	"acidgate/acid/table/cache"
	"acidgate/acid/table/fileio"
	"acidgate/acid/table/format"
	"acidgate/sql/types"
	"acidgate/storage/arena"
)

// Numbering gives each combination of values that some columns of strings have a number. It is safe for concurrent use.
type Numbering struct {
	// Columns are places in the table.
	Columns []int
	// Bytes estimates the most memory that it comes to take.
	Bytes int64

	mu      sync.RWMutex
	numbers map[string]int32
	// keys has, for each number, each value's length plus one, or 0 for NULL, and then its bytes.
	keys []string
}

// MayNumber reports whether a Numbering takes a column of that type.
func MayNumber(t types.Type) bool { return isText(t) }

// maxCombinations is the most combinations of entries in small dictionaries for which a chunk gets a table.
const maxCombinations = 4096

// Numbering returns one for some columns, or nil unless it is known to be quick and small. Rows whose strings lie
// in small dictionaries cost next to nothing. Of the others, which are looked up one by one, there may be at most so many.
func (s *Scan) Numbering(ctx context.Context, columns []int, most int64) (*Numbering, error) {
	const perNumber, leastRoom, mostInMemory = 64, 4 << 20, 16 << 10
	var rows, bytes, all atomic.Int64
	err := sideBySide(ctx, len(s.files), max(s.filesAtOnce(), coresFor(s.rows)), func(i int) error {
		f := &s.files[i]
		all.Add(f.Rows)
		return fileio.WithSource(ctx, s.storeOf(f.File), f.File, func(src *fileio.Source) error {
			key := cache.FileKeyOf(s.Table.ID, f.File)
			footer, err := s.footer(src, key)
			for number := 0; err == nil && number < len(footer.Stripes); number++ {
				distinct, combinations := footer.Stripes[number].Rows, int64(0)
				if f.Rows > maxBundledFileRows {
					combinations, err = s.combinations(src, &stripe{scanFile: f, key: key, footer: footer, number: number, shared: s.sharedStripes()}, columns)
				}
				if combinations > 0 {
					distinct = min(distinct, combinations)
				}
				rows.Add(distinct)
				bytes.Add(distinct * (perNumber + footer.DecodedBytes/max(footer.Rows, 1)))
			}
			return err
		})
	})
	// Of a scan that has been sifted, only a part is left.
	share := min(1, float64(s.rows)/float64(max(all.Load(), 1)))
	if err != nil || s.memoryRows > mostInMemory || share*float64(rows.Load()) > float64(most) || bytes.Load() > max(s.Cache.Limit()/8, leastRoom) {
		return nil, outdated(s.Table, err)
	}
	return &Numbering{Columns: columns, Bytes: bytes.Load(), numbers: map[string]int32{}}, nil
}

// combinations returns how many the small dictionaries of some columns allow in a stripe, or 0 if there are none.
func (s *Scan) combinations(src *fileio.Source, st *stripe, columns []int) (n int64, err error) {
	err = s.withKeptStripe(src, st, func(opened format.Stripe) error {
		n = 1
		for _, c := range columns {
			entries := 0
			if stored := st.footer.columns[s.Table.Columns[c].ID]; stored != nil && stored.Holds(s.Table.Columns[c].Type) {
				entries = opened.IndexedEntries(stored.Column)
			}
			if n *= int64(entries + 1); entries == 0 || n > maxCombinations {
				n = 0
			}
		}
		return nil
	})
	return n, err
}

// Of returns the numbers of a chunk's rows, given its Columns. Rows that do not count get any number.
func (n *Numbering) Of(chunk PooledChunk, columns []arrow.Array) arrow.Array {
	numbers, values := arena.Borrow[int32](chunk.memory, chunk.Rows), make([]func(int) string, len(columns))
	for i, column := range columns {
		values[i] = stringsOf(column)
	}
	var key []byte
	numberOf := func(row int) int32 {
		key = key[:0]
		for i, column := range columns {
			if column.IsNull(row) {
				key = append(key, 0)
			} else {
				value := values[i](row)
				key = append(binary.AppendUvarint(key, uint64(len(value))+1), value...)
			}
		}
		return n.number(key)
	}
	combinations := combine(numbers, columns)
	if combinations == 0 {
		for i := range chunk.Count() {
			numbers[chunk.row(i)] = numberOf(int(chunk.row(i)))
		}
		return arrays.Int32(numbers)
	}
	known := slices.Repeat([]int32{-1}, combinations)
	for i := range chunk.Count() {
		row := chunk.row(i)
		number := &known[numbers[row]]
		if *number < 0 {
			*number = numberOf(int(row))
		}
		numbers[row] = *number
	}
	return arrays.Int32(numbers)
}

// combine writes each row's combination of dictionary entries, and returns how many there can be.
// It returns 0 if they are too many, or a column has no dictionary.
func combine(into []int32, columns []arrow.Array) (combinations int) {
	clear(into)
	combinations = 1
	for _, column := range columns {
		indexed, ok := column.(*array.Dictionary)
		if !ok {
			return 0
		}
		step, null := int32(combinations), int32(indexed.Data().Dictionary().Len())
		if combinations *= int(null) + 1; combinations > maxCombinations {
			return 0
		}
		indices := indexed.Indices().(*array.Uint8).Uint8Values()[:len(into)]
		for row, index := range indices {
			into[row] += step * int32(index)
		}
		for row := 0; indexed.NullN() > 0 && row < len(into); row++ {
			if indexed.IsNull(row) {
				into[row] += step * (null - int32(indices[row]))
			}
		}
	}
	return combinations
}

func (n *Numbering) number(key []byte) int32 {
	n.mu.Lock()
	defer n.mu.Unlock()
	number, known := n.numbers[string(key)]
	if !known {
		number, n.keys = int32(len(n.keys)), append(n.keys, string(key))
		n.numbers[n.keys[number]] = number
	}
	return number
}

// Value returns what a number stands for in one of the Columns.
func (n *Numbering) Value(number int32, column int) types.Value {
	n.mu.RLock()
	key := n.keys[number]
	n.mu.RUnlock()
	for {
		length, size := binary.Uvarint([]byte(key[:min(len(key), binary.MaxVarintLen32)]))
		end := size + max(int(length)-1, 0)
		switch {
		case column > 0:
			key, column = key[end:], column-1
		case length == 0:
			return types.Null
		default:
			return types.NewString(key[size:end])
		}
	}
}
