package table

import (
	"encoding/json"
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"acidgate/acid/catalog"
	"acidgate/acid/table/cache"
	"acidgate/acid/table/fileio"
	"acidgate/acid/table/manifest"
	"acidgate/acid/table/scan"
	"acidgate/acid/table/write"
	"acidgate/storage"
	"acidgate/storage/storetest"
)

// model drives transactions on a table, and keeps the rows that it should have.
type model struct {
	table   *catalog.Table
	disk    *storetest.Disk
	store   storage.Store
	cache   *cache.Cache
	files   []*manifest.File
	valid   manifest.ValidWriteIDs
	pending *write.Set
	rows    []string
	saves   []savepoint
	serial  int
	spillID manifest.WriteID
}

type savepoint struct {
	mark write.Mark
	rows []string
}

var modelPartitions = map[string]string{"a": "p=a", "b/c": "p=b%2Fc", null: "p=__HIVE_DEFAULT_PARTITION__"}

func (m *model) spec() scan.Spec {
	spec := specOf(m.table, m.store, m.files)
	spec.Cache, spec.WriteSet = m.cache, m.pending.View()
	return spec
}

func (m *model) begin() {
	m.pending, m.spillID = write.NewSet(m.table, m.store), 0
	m.saves = []savepoint{{rows: slices.Clone(m.rows)}}
}

func (m *model) nextID() manifest.WriteID {
	m.valid.HighWatermark++
	return m.valid.HighWatermark
}

func (m *model) insert(t *rapid.T) {
	for range rapid.SampledFrom([]int{1, 1, 1, 2, 40}).Draw(t, "batches") {
		var rows []string
		for range rapid.IntRange(1, 5).Draw(t, "rows") {
			m.serial++
			rows = append(rows, fmt.Sprintf("%d|%d|%s", m.serial, m.serial*7%11, []string{"a", "b/c", null}[m.serial*m.serial/3%3]))
		}
		must(m.pending.Insert(batchOf(m.table, rows...)))
		m.rows = append(m.rows, rows...)
	}
	if rapid.IntRange(0, 2).Draw(t, "spill") == 0 {
		if m.spillID == 0 || rapid.Bool().Draw(t, "fresh id") {
			m.spillID = m.nextID()
		}
		check(m.pending.Spill(background, m.spillID))
	}
}

// update deletes by identities that were read before an insert, or a spill.
func (m *model) update(t *rapid.T) {
	spec, before := m.spec(), slices.Clone(m.rows)
	rows, ids, err := read(spec)
	check(err)
	if rapid.Bool().Draw(t, "insert") {
		m.insert(t)
	}
	victims, step := &manifest.RowSet{}, rapid.IntRange(1, 5).Draw(t, "step")
	for i := step - 1; i < len(rows) && m.table.Transactional; i += step {
		victims.Add(ids[i])
		m.rows = slices.DeleteFunc(m.rows, func(row string) bool { return row == rows[i] })
	}
	m.pending.Delete(victims)
	sameRows(t, "older view", rowsOf(spec), before)
}

func (m *model) overwrite(t *rapid.T) {
	text := rapid.SampledFrom([]string{"a", "b/c", null}).Draw(t, "partition")
	since := m.pending.Mark()
	m.rows = slices.DeleteFunc(m.rows, func(row string) bool {
		return m.table.PartitionColumns == 0 || strings.HasSuffix(row, "|"+text)
	})
	if rapid.Bool().Draw(t, "insert") {
		m.insert(t)
	}
	if m.table.PartitionColumns == 0 {
		text = ""
	}
	m.pending.Replace([]string{modelPartitions[text]}, since)
}

func (m *model) commit(t *rapid.T) {
	w := m.spillID
	if w == 0 || rapid.Bool().Draw(t, "fresh id") {
		w = m.nextID()
	}
	var added []*manifest.File
	check(json.Unmarshal(must(json.Marshal(must(m.pending.WriteFiles(background, w)))), &added))
	var obsolete []*manifest.File
	for _, f := range m.files {
		if slices.Contains(m.pending.Replaced(), f.Partition) {
			obsolete = append(obsolete, f)
		} else {
			added = append(added, f)
		}
	}
	if !m.table.Transactional || rapid.Bool().Draw(t, "clean") {
		check(fileio.RemoveFiles(background, m.store, obsolete))
	}
	m.files = added
	m.disk.Crash()
	m.begin()
	sameRows(t, "by listing", rowsOf(listedSpec(m.table, m.store, m.valid)), m.rows)
}

func (m *model) verify(t *rapid.T) {
	spec := m.spec()
	rows, ids, err := read(spec)
	check(err)
	sameRows(t, "scan", rows, m.rows)
	if n := setOf(ids...).Len(); n != int64(len(rows)) || m.disk.OpenFiles() != 0 {
		t.Fatalf("%d identities for %d rows, %d open files", n, len(rows), m.disk.OpenFiles())
	}
	if len(rows) > 0 {
		row := rapid.SampledFrom(slices.Sorted(slices.Values(rows))).Draw(t, "wanted")
		for c, text := range strings.Split(row, "|") {
			f := filter(m.table, c, catalog.IsNull)
			if text != null {
				f = filter(m.table, c, rapid.SampledFrom([]catalog.FilterOp{catalog.In, catalog.LessEqual, catalog.GreaterEqual}).Draw(t, "op"), text)
			}
			spec.Filters = append(spec.Filters, f)
		}
		if !slices.Contains(rowsOf(spec), row) {
			t.Fatalf("filters %v lose %s", spec.Filters, row)
		}
	}
}

func TestAgainstModel(t *testing.T) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "40"} {
		if f := flag.Lookup(name); f.Value.String() == f.DefValue {
			check(f.Value.Set(value))
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		m := &model{disk: storetest.NewDisk(), cache: cache.New(rapid.SampledFrom([]int64{0, 20 << 10, 1 << 30}).Draw(t, "cache"))}
		m.store = m.disk.Store("/t")
		m.table = define("id bigint, v int, p text", rapid.IntRange(0, 1).Draw(t, "levels"), rapid.IntRange(0, 3).Draw(t, "buckets"))
		m.table.Transactional = rapid.IntRange(0, 4).Draw(t, "kind") < 4
		if !m.table.Transactional {
			m.table.FileFormat = rapid.SampledFrom([]string{"memory", ""}).Draw(t, "format")
		}
		if m.table.Bucketing != nil && rapid.Bool().Draw(t, "sorted") {
			m.table.Bucketing.SortedBy = []catalog.SortColumn{{Column: 2, Descending: true}}
		}
		m.begin()
		t.Repeat(map[string]func(*rapid.T){
			"insert": m.insert, "update": m.update, "overwrite": m.overwrite, "commit": m.commit, "scan": m.verify,
			"savepoint": func(*rapid.T) { m.saves = append(m.saves, savepoint{m.pending.Mark(), slices.Clone(m.rows)}) },
			"rollback to": func(t *rapid.T) {
				m.saves = m.saves[:len(m.saves)-rapid.IntRange(0, len(m.saves)-1).Draw(t, "back")]
				last := m.saves[len(m.saves)-1]
				m.pending.RollbackTo(last.mark)
				m.rows = slices.Clone(last.rows)
			},
		})
		m.commit(t)
		m.verify(t)
	})
}
