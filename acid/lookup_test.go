package acid

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"acidgate/acid/catalog"
	"acidgate/acid/maintain/compact"
	"acidgate/acid/table/scan"
	"acidgate/acid/table/schema"
	"acidgate/acid/txn"
	"acidgate/sql/types"
)

// keyTypes has values of each type in PostgreSQL's order. Those between two bars are equal.
var keyTypes = []struct {
	of     types.Type
	values []string
}{
	{types.Of(types.Bool), []string{"f", "t"}},
	{types.Of(types.Int2), []string{"-32768", "-1", "0", "255", "256", "32767"}},
	{types.Of(types.Int8), []string{"-9223372036854775808", "-256", "0", "1", "4294967296", "9223372036854775807"}},
	{types.Of(types.Float4), []string{"-Infinity", "-1.5", "-0|0", "1e-30", "Infinity", "NaN"}},
	{types.Of(types.Float8), []string{"-Infinity", "-1e300", "-1", "0|-0", "0.1", "Infinity", "NaN"}},
	{types.Decimal(10, 2), []string{"-100", "-10.5", "-10.05", "-0.01", "0", "0.01", "1", "1.1", "10", "99999999.99"}},
	{types.Decimal(35, 5), []string{"-100000000000000000000000000", "-2", "0", "0.00001", "2", "100000000000000000000000000.5"}},
	{types.ForColumn(types.Of(types.Numeric)), []string{"-1.5", "0|0.0", "0.00000000000000000001", "1|1.00", "1.00000000000000000001", "12"}},
	{types.Of(types.Text), []string{"", " ", "a", "a ", "abcdefgh", "abcdefghi", strings.Repeat("z", 70), strings.Repeat("z", 70) + "a", "é"}},
	{types.Type{Kind: types.Char, Length: 4, Declared: true}, []string{"| ", "a|a  ", "a\t", "ab", "b"}},
	{types.Of(types.Bytea), []string{`\x`, `\x00`, `\x0000`, `\x0001`, `\x01`, `\xff`, `\xffff`}},
	{types.Of(types.Date), []string{"0001-01-01", "1969-12-31", "1970-01-01", "2024-02-29"}},
	{types.Of(types.Time), []string{"00:00", "00:00:00.5", "12:00", "23:59:59"}},
	{types.Of(types.TimestampTZ), []string{"1900-01-01 00:00+00", "2000-01-01 00:00+00|2000-01-01 01:00+01", "2000-01-01 00:00:00.000001+00"}},
	{types.Of(types.UUID), []string{
		"00000000-0000-0000-0000-000000000000", "00000000-0000-0000-0000-00000000000a", "9fffffff-ffff-ffff-ffff-ffffffffffff",
		"a0000000-0000-0000-0000-000000000000|A0000000-0000-0000-0000-000000000000", "ffffffff-ffff-ffff-ffff-ffffffffffff",
	}},
	{types.Of(types.JSONB), []string{"null", `"a"`, "1|1.0", "2", "true", "[1]", `{"a": 1}`}},
	{types.ArrayOf(types.Of(types.Int4)), []string{"{}", "{-1}", "{1}", "{1,2}", "{1,NULL}", "{2}", "{NULL}"}},
}

// The model's columns. Each value of a row is a rank: a number, or for colKey a place in the type's values.
const (
	colID = iota
	colKey
	colGroup
	colLate
	modelColumns
	nullRank = 1 << 20
)

type rankedRows map[int][modelColumns]int

// lookupModel runs random changes on a table, and checks look-ups against a map of its rows.
type lookupModel struct {
	*site
	*rand.Rand
	spellings []string
	committed rankedRows
	nextID    int
	// manyRows is the size of a large insert.
	manyRows int
	readers  []modelReader
}

type modelReader struct {
	tx   *txn.Txn
	rows rankedRows
}

func TestLookupsAgainstModel(t *testing.T) {
	for seed, key := range keyTypes {
		t.Run(key.of.String(), func(t *testing.T) {
			opts := Options{CacheBytes: []int64{64 << 20, 0, 256 << 10}[seed%3], WriteSetBytes: 2 << 10, FlushDelay: time.Hour}
			m := &lookupModel{site: newSimulatedSite(t, opts), Rand: rand.New(rand.NewPCG(uint64(seed), 1)), spellings: key.values, committed: rankedRows{}}
			if m.manyRows = 100; seed%5 == 1 {
				// That makes several row groups.
				m.manyRows = 1200
			}
			m.ok(m.commit(create("t", func(t *catalog.Table) {
				t.Columns = []catalog.Column{
					{ID: 1, Name: "id", Type: types.Of(types.Int8), NotNull: true}, {ID: 2, Name: "key", Type: key.of}, {ID: 3, Name: "g", Type: types.Of(types.Int4)},
				}
				t.Keys = []catalog.Key{{Name: "pk", Kind: catalog.PrimaryKey, Columns: []catalog.ColumnID{1}}, plainIndex(2), plainIndex(3, 2)}
				t.Properties = catalog.Properties{catalog.BufferKey: "true", "orc.row.index.stride": "1000", "orc.stripe.size": "1024"}
				if seed%4 == 1 {
					t.Bucketing = &catalog.Bucketing{Columns: []catalog.ColumnID{1}, Count: 3, Version: 2}
				}
				if seed%5 < 2 {
					t.PartitionColumns = 1
				}
			})))
			for range 24 {
				m.step()
			}
			for _, r := range m.readers {
				r.tx.Rollback()
			}
		})
	}
}

func plainIndex(columns ...catalog.ColumnID) catalog.Key {
	return catalog.Key{
		Name: fmt.Sprint("by", columns), Kind: catalog.PlainIndex, Columns: columns, Index: &catalog.Index{Method: "btree", Elements: make([]string, len(columns))},
	}
}

func (m *lookupModel) step() {
	switch t := find(m.Catalog(), "t"); m.IntN(14) {
	case 0, 1:
		m.ok(m.Flush(ctx, t))
	case 2:
		request := compact.Request{Table: t, Type: []compact.Type{compact.Minor, compact.Major}[m.IntN(2)], User: "ann", Wait: true}
		if files := m.Files(t); len(files) > 0 {
			request.Partition = files[m.IntN(len(files))].Partition
			_, err := m.Compactor().Compact(ctx, request)
			m.ok(err)
		}
	case 3:
		if len(m.readers) < 2 {
			r := modelReader{m.begin(txn.RepeatableRead), maps.Clone(m.committed)}
			// The snapshot comes without a lock, so the definition can change beneath it.
			m.ok(run(r.tx, func(st *txn.Statement) error { st.Snapshot(); return nil }))
			m.readers = append(m.readers, r)
		}
	case 4:
		m.ok(m.commit(on("t", m.alter)))
	default:
		m.transaction()
	}
	for _, r := range m.readers {
		m.ok(r.tx.Savepoint("unlocked"))
		m.check(r.tx, r.rows)
		m.ok(r.tx.RollbackTo("unlocked"))
	}
	if len(m.readers) > 0 && m.IntN(8) == 0 {
		m.readers[0].tx.Rollback()
		m.readers = m.readers[1:]
	}
}

// alter adds a column with an initial value and an index, and later widens it.
func (m *lookupModel) alter(st *txn.Statement, old *catalog.Table) (err error) {
	t := *old
	t.Columns = slices.Clone(t.Columns)
	if place := t.ColumnIndex("late"); place >= 0 {
		err = schema.Widen(&t.Columns[place], types.Of(types.Int8))
	} else {
		t.Columns = slices.Insert(t.Columns, len(t.DataColumns()), catalog.Column{ID: 4, Name: "late", Type: types.Of(types.Int4), Initial: new("1")})
		t.LastColumnID, t.Keys = 4, append(slices.Clip(t.Keys), plainIndex(4, 1))
	}
	if err == nil {
		_, err = st.AlterTable(ctx, old, t)
	}
	return err
}

func (m *lookupModel) transaction() {
	tx, rows := m.begin(txn.ReadCommitted), maps.Clone(m.committed)
	defer tx.Rollback()
	var saved rankedRows
	for range 1 + m.IntN(6) {
		switch choice := m.IntN(12); {
		case choice == 0:
			saved = maps.Clone(rows)
			m.ok(tx.Savepoint("s"))
		case choice == 1 && saved != nil:
			rows = maps.Clone(saved)
			m.ok(tx.RollbackTo("s"))
		case choice < 5 || len(rows) == 0:
			n := 1 + m.IntN(4)
			if len(rows) < m.manyRows && m.IntN(4) == 0 {
				n = m.manyRows
			}
			ids := make([]int, n)
			for i := range ids {
				m.nextID++
				ids[i] = m.nextID
			}
			m.ok(run(tx, locked("t", txn.Write, func(st *txn.Statement, t *catalog.Table) error { return m.put(st, t, rows, ids) })))
		case choice < 8:
			// One row changes again and again.
			id := slices.Min(slices.Collect(maps.Keys(rows)))
			for range 20 {
				m.change(tx, rows, id, id, true)
			}
		default:
			id := m.IntN(m.nextID)
			m.change(tx, rows, id, id+m.IntN(60), m.IntN(2) == 0)
		}
		if m.IntN(2) == 0 {
			m.check(tx, rows)
		}
	}
	if m.IntN(8) > 0 {
		m.ok(tx.Commit(ctx))
		m.committed = rows
	}
}

func (m *lookupModel) rank(column int) int {
	return m.IntN([modelColumns]int{m.nextID + 2, len(m.spellings), 3, 3}[column])
}

func (m *lookupModel) value(t *catalog.Table, place, rank int) types.Value {
	c := &t.Columns[place]
	if rank == nullRank {
		return types.Null
	} else if c.ID != colKey+1 {
		return types.NewInt(int64(rank))
	}
	spellings, as := strings.Split(m.spellings[rank], "|"), c.Type
	if as.IsElastic() {
		as = types.Of(types.Numeric)
	}
	v, err := types.ParseText(as, spellings[m.IntN(len(spellings))], time.UTC)
	m.ok(err)
	return v
}

func (m *lookupModel) put(st *txn.Statement, t *catalog.Table, rows rankedRows, ids []int) error {
	for _, id := range ids {
		row := [modelColumns]int{id, m.rank(colKey), m.rank(colGroup), 1}
		if t.ColumnIndex("late") >= 0 {
			row[colLate] = m.rank(colLate)
		}
		if m.IntN(6) == 0 {
			row[colKey+m.IntN(2)] = nullRank
		}
		rows[id] = row
	}
	batch := types.Batch{Rows: len(ids)}
	for place, c := range t.Columns {
		b := types.NewInputBuilder(c.Type)
		for _, id := range ids {
			m.ok(b.Append(m.value(t, place, rows[id][c.ID-1])))
		}
		batch.Columns = append(batch.Columns, b.Finish())
	}
	return st.Insert(ctx, t, batch)
}

// change deletes or updates the rows with some ids. It finds them as an upsert does.
func (m *lookupModel) change(tx *txn.Txn, rows rankedRows, from, to int, update bool) {
	m.ok(run(tx, locked("t", txn.Write, func(st *txn.Statement, t *catalog.Table) error {
		set, before := scan.NewKeySet(t, t.PrimaryKey()), rankedRows(nil)
		if to > from {
			before = maps.Clone(rows)
		}
		var want []int
		for id := from; id <= to; id++ {
			set.Add(batchOf([]types.Kind{types.Int8}, [][]types.Value{{types.NewInt(int64(id))}}), 0)
			if _, ok := rows[id]; ok {
				want = append(want, id)
			}
		}
		// The model's inserts claim no key, so this makes the transaction's own rows count.
		m.ok(st.ClaimAllKeys(ctx, t, nil))
		found, err := st.FindKeys(ctx, t, []*scan.KeySet{set}, nil, txn.UpdateTaken)
		m.ok(err)
		var got []int
		for i, slot := range found[0].Slots {
			if got = append(got, from+int(slot)); types.ValueAt(t.Columns[0].Type, found[0].Rows.Columns[0], i).Int() != int64(got[i]) {
				m.t.Fatalf("the row of id %d has another", got[i])
			}
		}
		if slices.Sort(got); !slices.Equal(got, want) {
			m.t.Fatalf("the ids from %d to %d are %v, want %v", from, to, got, want)
		}
		if len(want) == 0 {
			return nil
		}
		_, err = st.Delete(ctx, t, found[0].Identities)
		for _, id := range want {
			delete(rows, id)
		}
		if update && err == nil {
			err = m.put(st, t, rows, want)
		}
		if err == nil && before != nil {
			// A statement does not see its own changes.
			m.checkLookups(st, t, before)
		}
		return err
	})))
}

func (m *lookupModel) check(tx *txn.Txn, rows rankedRows) {
	m.ok(run(tx, locked("t", txn.Read, func(st *txn.Statement, t *catalog.Table) error {
		m.checkLookups(st, t, rows)
		return nil
	})))
}

// scanned returns those columns of each row, by its id.
func (m *lookupModel) scanned(st *txn.Statement, t *catalog.Table, columns []int) map[int][]types.Value {
	s, err := st.Scan(t, nil)
	m.ok(err)
	rows := map[int][]types.Value{}
	for reader := s.Open(columns); ; {
		chunk, err := reader.Next(ctx)
		if errors.Is(err, io.EOF) {
			return rows
		}
		m.ok(err)
		batch := chunk.Kept()
		for i := range batch.Rows {
			row := make([]types.Value, len(columns))
			for c, column := range columns {
				row[c] = types.ValueAt(t.ColumnType(column), batch.Columns[c], i)
			}
			rows[int(row[0].Int())] = row
		}
	}
}

func (m *lookupModel) checkLookups(st *txn.Statement, t *catalog.Table, rows rankedRows) {
	columns := append(schema.DataPlaces(t), len(t.Columns)-1, catalog.ColPartition, catalog.ColWriteID, catalog.ColBucket, catalog.ColRowID)
	scanned := m.scanned(st, t, columns)
	if len(scanned) != len(rows) {
		m.t.Fatalf("a scan has %d rows, want %d", len(scanned), len(rows))
	}
	for range 6 {
		keys := t.LookupKeys()
		l := &catalog.Lookup{Key: keys[m.IntN(len(keys))], Columns: columns, Most: []int{5, 5000, 5000}[m.IntN(3)]}
		want, order := m.randomSpans(t, l, rows)
		values, n, err := st.Lookup(ctx, t, l, make([]types.Value, 1))
		if len(want) > l.Most {
			if !errors.Is(err, txn.ErrTooManyRows) {
				m.t.Fatalf("%+v gives %d rows of %d, and error %v", l, n, len(want), err)
			}
			continue
		}
		if m.ok(err); len(values) != 1+n*len(columns) {
			m.t.Fatalf("%d rows have %d values", n, len(values)-1)
		}
		var got []int
		for row := range slices.Chunk(values[1:], len(columns)) {
			id := int(row[0].Int())
			if got = append(got, id); !sameValues(row, scanned[id]) {
				m.t.Fatalf("%+v gives %v, and a scan %v", l, row, scanned[id])
			}
		}
		if l.First == 0 {
			slices.Sort(got)
		}
		distinct := len(slices.Compact(slices.Sorted(slices.Values(got))))
		if distinct != n || !slices.EqualFunc(got, want, func(a, b int) bool { return order(a, b) == 0 }) {
			m.t.Fatalf("%+v gives %v, want %v", l, got, want)
		}
	}
}

func sameValues(a, b []types.Value) bool {
	return slices.EqualFunc(a, b, func(x, y types.Value) bool {
		return slices.Equal(types.AppendPacked(nil, x), types.AppendPacked(nil, y))
	})
}

// randomSpans completes a look-up. It returns the ids of the rows that match, in an order.
func (m *lookupModel) randomSpans(t *catalog.Table, l *catalog.Lookup, rows rankedRows) (ids []int, order func(a, b int) int) {
	places, equal := t.Places(l.Key.Columns), m.IntN(len(l.Key.Columns)+1)
	columnAt := func(i int) int { return int(l.Key.Columns[i]) - 1 }
	prefixes := map[[2]int]bool{}
	low, high := -1, 2*nullRank
	for spans := 1 + m.IntN(2)*m.IntN(12); spans > 0; spans-- {
		var prefix [2]int
		var span catalog.Span
		for i := range equal {
			prefix[i] = m.rank(columnAt(i))
			span.Prefix = append(span.Prefix, m.value(t, places[i], prefix[i]))
		}
		if !prefixes[prefix] {
			prefixes[prefix], l.Spans = true, append(l.Spans, span)
		}
	}
	// Twice a rank is the value, and the odd numbers lie between values.
	bound := func(end *int, outside int) catalog.Bound {
		if equal == len(places) || m.IntN(3) == 0 {
			return catalog.Bound{}
		}
		rank, inclusive := m.rank(columnAt(equal)), m.IntN(2) == 0
		if high, *end = min(high, 2*nullRank-1), 2*rank; !inclusive {
			*end -= outside
		}
		return catalog.Bound{Value: m.value(t, places[equal], rank), Inclusive: inclusive}
	}
	from, to := bound(&low, -1), bound(&high, 1)
	for i := range l.Spans {
		l.Spans[i].Low, l.Spans[i].High = from, to
	}
	for id, row := range rows {
		var prefix [2]int
		for i := range equal {
			prefix[i] = row[columnAt(i)]
		}
		if prefixes[prefix] && (equal == len(places) || low <= 2*row[columnAt(equal)] && 2*row[columnAt(equal)] <= high) {
			ids = append(ids, id)
		}
	}
	if order = cmp.Compare[int]; len(l.Spans) == 1 && equal < len(places) && m.IntN(2) == 0 {
		matching := slices.Sorted(slices.Values(ids))
		l.First, l.Descending = 1+m.IntN(8), m.IntN(2) == 0
		order = func(a, b int) int {
			if _, matches := slices.BinarySearch(matching, a); !matches {
				return 1
			} else if l.Descending {
				a, b = b, a
			}
			return cmp.Compare(rows[a][columnAt(equal)], rows[b][columnAt(equal)])
		}
	}
	if slices.SortFunc(ids, order); l.First > 0 {
		ids = ids[:min(len(ids), l.First)]
	}
	return ids, order
}
