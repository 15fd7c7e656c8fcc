package scan

import (
	"cmp"
	"context"
	"sync"

	"github.com/apache/arrow/go/v15/arrow"

	"acidgate/acid/catalog"
	"acidgate/acid/memtable"
	"acidgate/acid/table/manifest"
	"acidgate/sql/types"
	"acidgate/storage/arena"
)

// memtableSegment is the segment that is the memtable.
type memtableSegment struct {
	memtable.View
	// dropped marks the rows that a scan leaves out.
	dropped manifest.RowMask
}

func (s *Scan) addMemtable() (err error) {
	if s.memtable, err = s.Memtable.View(); err != nil {
		return err
	}
	s.memtableDeletes = sync.OnceValue(s.memtable.FileDeletes)
	m := &memtableSegment{s.memtable, s.memtable.Dead()}
	partitions := partitionTest{table: s.Table, predicates: s.predicates, replaced: s.WriteSet.Replaced}
	if s.Table.PartitionColumns > 0 || len(partitions.replaced) > 0 || !s.ownDeletes.Empty() {
		for number := range m.Len() {
			if id := m.RowID(number); !partitions.passes(id.Partition) || s.ownDeletes.Contains(id) {
				m.dropped.Drop(number)
			}
		}
	}
	if m.mayMatch(s) {
		s.segments, s.rows = append(s.segments, m), s.rows+int64(m.dropped.Left())
	}
	return partitions.err
}

// partitionTest tests the partitions of rows in memory, which mostly come many to a partition.
type partitionTest struct {
	table      *catalog.Table
	predicates predicates
	replaced   map[string]bool
	verdicts   map[string]bool
	// err is the first that a name gave.
	err error
}

// admits reports whether a partition passes the filters.
func (t *partitionTest) admits(name string) bool {
	if len(t.predicates.partition) == 0 {
		return true
	}
	wanted, known := t.verdicts[name]
	if !known {
		var err error
		if wanted, err = t.predicates.admitPartition(t.table, name); t.verdicts == nil {
			t.verdicts = map[string]bool{}
		}
		t.verdicts[name], t.err = wanted, cmp.Or(t.err, err)
	}
	return wanted
}

// passes reports whether the committed rows of a partition count.
func (t *partitionTest) passes(name string) bool { return !t.replaced[name] && t.admits(name) }

func (m *memtableSegment) mayMatch(*Scan) bool { return m.dropped.Left() > 0 }

func (m *memtableSegment) shape(*Scan) catalog.Shape { return m.Shape(0) }

func (m *memtableSegment) chunks() int {
	return (m.Len() + memtable.ChunkRows - 1) / memtable.ChunkRows
}

func (m *memtableSegment) digits(s *Scan, column int) (int, bool) {
	c := &s.Table.Columns[column]
	bounds := manifest.Range{Column: c.ID, Order: manifest.OrderName(c.Type), OnlyNulls: true}
	for chunk := range m.chunks() {
		values, err := m.Chunk(s.Table, chunk, column)
		if err != nil {
			return 0, false
		}
		bounds.Widen(&c.Type, values)
	}
	return (&manifest.File{Ranges: []manifest.Range{bounds}}).Digits(c)
}

func (m *memtableSegment) run(context.Context, *pass, *arena.Arena) (_ Chunk, chunks []task, _ error) {
	for number := range m.chunks() {
		chunks = append(chunks, memtableChunk{m, number})
	}
	return Chunk{}, chunks, nil
}

type memtableChunk struct {
	m      *memtableSegment
	number int
}

func (c memtableChunk) run(_ context.Context, p *pass, memory *arena.Arena) (Chunk, []task, error) {
	first := c.number * memtable.ChunkRows
	dropped := c.m.dropped.Slice(first, min(first+memtable.ChunkRows, c.m.Len()))
	return p.chunk(dropped.Rows, dropped.KeepIn(memory), memory, oneByOne(func(column int) (arrow.Array, error) {
		return c.m.Chunk(p.Table, c.number, column)
	}))
}

func (m *memtableSegment) find(q *Search) error {
	keys, err := m.Index(q.Table, q.places, q.ranges)
	if err != nil {
		return err
	}
	defer keys.Close()
	for i := 0; i < len(q.probes) && !q.overflowed; i++ {
		keys.Walk(q.probes[i].Interval, q.descending, func(key string, number int32) bool {
			id := m.RowID(int(number))
			if !q.partitions.passes(id.Partition) {
				return true
			}
			if q.ordered {
				q.nextKey = append(q.nextKey[:0], key...)
			}
			return q.addCommitted(hit{segment: m, row: int64(number), probe: int32(i)}, q.hides(id))
		})
		q.endWalk()
	}
	return nil
}

func (m *memtableSegment) read(q *Search, h *hit, into []types.Value) (err error) {
	for i, column := range q.columns {
		if into[i], err = m.Value(q.Table, int(h.row), column); err != nil {
			return err
		}
	}
	return nil
}
