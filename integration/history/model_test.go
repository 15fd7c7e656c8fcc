package history

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"acidgate/integration/harness"
)

var seeds = flag.Int("seeds", 1, "how many histories to try for each kind of table; above 1, table_changes is asked for each pair of versions")

// variant is a kind of table.
type variant struct {
	name, layout, properties string
	// retains says that no version may be refused.
	retains bool
}

// auto is the variant that begins with most of its burst spent. It turns to the
// memtable early in its history, and back to directories at a restart.
const auto = "auto"

var variants = []variant{
	{"retained", "PARTITIONED BY (p int) CLUSTERED BY (k) INTO 2 BUCKETS", "'history.retention'='1 day'", true},
	{"buffered", "PARTITIONED BY (p int) CLUSTERED BY (k) INTO 2 BUCKETS", "'history.retention'='1 day', 'write.buffer'='true'", true},
	{"cleaned", "", "'history.retention'='none'", false},
	{auto, "PARTITIONED BY (p int) CLUSTERED BY (k) INTO 2 BUCKETS", "'history.retention'='1 day', 'write.buffer'='auto'", true},
}

// column is a column of the model. A row without a value for its id has initial.
type column struct {
	id            int
	name, initial string
	wide          bool
}

// The ids of the columns that never change.
const keyColumn, partitionColumn = 0, 1

// contents is a table at one version: its columns, and by key each row's values.
type contents struct {
	columns []column
	rows    map[int]map[int]string
}

func (c contents) clone() contents {
	rows := map[int]map[int]string{}
	for k, row := range c.rows {
		rows[k] = maps.Clone(row)
	}
	return contents{slices.Clone(c.columns), rows}
}

func namesOf(columns []column) (names []string) {
	for _, c := range columns {
		names = append(names, c.name)
	}
	return names
}

// in returns the rows in some columns, sorted.
func (c contents) in(columns []column) (lines []string) {
	for _, row := range c.rows {
		cells := make([]string, len(columns))
		for i, col := range columns {
			var stored bool
			if cells[i], stored = row[col.id]; !stored {
				cells[i] = col.initial
			}
		}
		lines = append(lines, strings.Join(cells, "|"))
	}
	slices.Sort(lines)
	return lines
}

// story is a table's history, as it is made and as the model has it.
type story struct {
	client
	variant
	server *harness.Server
	random *rand.Rand
	table  string
	// serial numbers keys, columns and names.
	serial int
	now    contents
	// versions has the contents from version first on.
	first    int
	versions []contents
	// quiet has the versions that compacted, moved or changed columns, and so must give no change.
	quiet []int
	// buffered says that the server has been seen to buffer.
	buffered bool
}

func (s *story) next() int { s.serial++; return s.serial }

func (s *story) last() int { return s.first + len(s.versions) - 1 }

// note records that the table has its present contents from a version on, or
// with 0 from the latest.
func (s *story) note(from int) {
	latest := s.latest(s.table)
	for s.last() < latest {
		if next := s.last() + 1; next == latest || from > 0 && next >= from {
			s.versions = append(s.versions, s.now.clone())
		} else {
			s.versions = append(s.versions, s.versions[len(s.versions)-1])
		}
	}
}

// write runs statements that may change rows.
func (s *story) write(statements ...string) {
	s.t.Helper()
	s.t.Log(statements)
	s.run(strings.Join(statements, "; "))
	last := s.run("SELECT coalesce(max(version), 0) FROM sys.timeline WHERE action = 'deltacommit' AND table_name = '" + s.table + "'")
	s.note(s.number(last[0]))
}

func (s *story) alter(change string, args ...any) {
	s.t.Helper()
	s.t.Logf(change, args...)
	s.run("ALTER TABLE " + s.table + " " + fmt.Sprintf(change, args...))
	before := s.last()
	s.note(0)
	for v := before + 1; v <= s.last(); v++ {
		s.quiet = append(s.quiet, v)
	}
}

// values adds rows to the model, in a partition or with -1 in any.
func (s *story) values(partition int) string {
	var tuples []string
	for range 1 + s.random.IntN(6) {
		k, row := s.next(), map[int]string{}
		var cells []string
		for _, c := range s.now.columns {
			v := s.random.IntN(100)
			switch {
			case c.id == keyColumn:
				v = k
			case c.id == partitionColumn && partition >= 0:
				v = partition
			case c.id == partitionColumn:
				v %= 3
			case c.wide:
				v += 1 << 40
			}
			row[c.id], cells = strconv.Itoa(v), append(cells, strconv.Itoa(v))
		}
		s.now.rows[k], tuples = row, append(tuples, "("+strings.Join(cells, ", ")+")")
	}
	return " VALUES " + strings.Join(tuples, ", ")
}

// plain returns the place of a column that can change.
func (s *story) plain() int {
	for {
		if i := s.random.IntN(len(s.now.columns)); s.now.columns[i].id > partitionColumn {
			return i
		}
	}
}

func (s *story) removeWhere(doomed func(k int, row map[int]string) bool) {
	maps.DeleteFunc(s.now.rows, doomed)
}

// statement returns an INSERT, UPDATE or DELETE, and applies it to the model.
func (s *story) statement() string {
	switch rest := s.random.IntN(4); s.random.IntN(5) {
	case 0:
		s.removeWhere(func(k int, _ map[int]string) bool { return k%4 == rest })
		return fmt.Sprintf("DELETE FROM %s WHERE k %% 4 = %d", s.table, rest)
	case 1, 2:
		c, v := s.now.columns[s.plain()], s.next()
		for k, row := range s.now.rows {
			if k%4 == rest {
				row[c.id] = strconv.Itoa(v)
			}
		}
		return fmt.Sprintf("UPDATE %s SET %s = %d WHERE k %% 4 = %d", s.table, c.name, v, rest)
	}
	return "INSERT INTO " + s.table + s.values(-1)
}

func (s *story) transaction() {
	statements := []string{"BEGIN", s.statement(), s.statement(), "SAVEPOINT s"}
	kept := s.now.clone()
	statements = append(statements, s.statement(), "ROLLBACK TO s")
	s.now = kept
	s.write(append(statements, s.statement(), "COMMIT")...)
}

// emptyPartition empties a partition of the model, or without partitions all of it.
func (s *story) emptyPartition() int {
	p := s.random.IntN(3)
	s.removeWhere(func(_ int, row map[int]string) bool { return s.layout == "" || row[partitionColumn] == strconv.Itoa(p) })
	return p
}

func (s *story) overwrite() {
	s.write("INSERT OVERWRITE TABLE " + s.table + s.values(s.emptyPartition()))
}

func (s *story) truncate() {
	clear(s.now.rows)
	s.write("TRUNCATE " + s.table)
}

func (s *story) dropPartition() {
	if s.layout != "" {
		s.write(fmt.Sprintf("ALTER TABLE %s DROP IF EXISTS PARTITION (p = %d)", s.table, s.emptyPartition()))
	}
}

func (s *story) restore() {
	if s.retains {
		v := s.first + s.random.IntN(len(s.versions))
		s.now.rows = s.versions[v-s.first].clone().rows
		s.write(fmt.Sprintf("RESTORE TABLE %s TO VERSION %d", s.table, v))
	}
}

func (s *story) addColumn() {
	c := column{id: s.next(), name: "c"}
	// A name that was dropped comes back.
	for slices.Contains(namesOf(s.now.columns), c.name) {
		c.name += "c"
	}
	clause := ""
	if s.random.IntN(2) == 0 {
		c.initial = strconv.Itoa(c.id)
		clause = "DEFAULT " + c.initial
	}
	end := len(s.now.columns)
	if s.layout != "" {
		end--
	}
	s.now.columns = slices.Insert(s.now.columns, end, c)
	s.alter("ADD COLUMN %s int %s", c.name, clause)
}

func (s *story) dropColumn() {
	if i := s.plain(); len(s.now.columns) > 3 {
		name := s.now.columns[i].name
		s.now.columns = slices.Delete(s.now.columns, i, i+1)
		s.alter("DROP COLUMN %s", name)
	}
}

func (s *story) renameColumn() {
	c := &s.now.columns[s.plain()]
	old := c.name
	c.name = fmt.Sprint("n", s.next())
	s.alter("RENAME COLUMN %s TO %s", old, c.name)
}

func (s *story) widenColumn() {
	c := &s.now.columns[s.plain()]
	c.wide = true
	s.alter("ALTER COLUMN %s TYPE bigint", c.name)
}

func (s *story) rename() {
	old := s.table
	s.table = fmt.Sprint("t", s.next())
	s.run("ALTER TABLE " + old + " RENAME TO " + s.table)
	s.note(0)
}

// restart is clean, or comes after a kill.
func (s *story) restart(kill bool) {
	if s.name == auto && !s.buffered {
		s.bufferOne()
	}
	if kill {
		s.server.Kill()
	}
	s.server.Restart()
	s.Conn = s.server.Connect()
}

// bufferOne sees to it that the history has a buffered commit, however slowly it was made.
func (s *story) bufferOne() {
	harness.Eventually(s.t, "the table to buffer", func() bool {
		if s.buffered = s.server.HasBuffered(); !s.buffered {
			s.write(s.statement())
		}
		return s.buffered
	})
}

// play makes a history that has each kind of event, with rows changing in between.
func (s *story) play() {
	minor, major := func() { s.alter("COMPACT 'minor' AND WAIT") }, func() { s.alter("COMPACT 'major' AND WAIT") }
	events := []func(){
		minor, minor, major, major, s.transaction, s.transaction, s.overwrite, s.truncate, s.dropPartition, s.restore, s.restore, s.rename,
		s.addColumn, s.addColumn, s.dropColumn, s.renameColumn, s.widenColumn,
		func() { s.alter("MOVE TO '%s'", filepath.Join(filepath.Dir(s.server.Dir), "elsewhere")) },
		func() { s.restart(false) }, func() { s.restart(true) },
	}
	s.random.Shuffle(len(events), func(i, j int) { events[i], events[j] = events[j], events[i] })
	for _, event := range events {
		s.write(s.statement())
		s.write(s.statement())
		event()
		// The cleaner may be at work on this very version.
		s.checkVersion(s.first + s.random.IntN(len(s.versions)))
	}
	// This one is sure to make a version, after whatever has been cleaned.
	s.write("INSERT INTO " + s.table + s.values(-1))
}

// refused reports whether a version has been cleaned, and fails the test on any other error.
func (s *story) refused(v int, err error) bool {
	s.t.Helper()
	if err == nil {
		return false
	}
	if oldest := s.named(err, "55000"); s.retains || oldest <= v || oldest > s.latest(s.table) {
		s.t.Fatalf("version %d: %v", v, err)
	}
	return true
}

func (s *story) checkVersion(v int) (readable bool) {
	s.t.Helper()
	names, got, err := s.try(fmt.Sprintf("SELECT * FROM %s FOR SYSTEM_VERSION AS OF %d", s.table, v))
	if s.refused(v, err) {
		return false
	}
	want := s.versions[v-s.first]
	if slices.Sort(got); names != strings.Join(namesOf(want.columns), "|") || !slices.Equal(got, want.in(want.columns)) {
		s.t.Fatalf("version %d\n got %s %q\nwant %s %q", v, names, got, namesOf(want.columns), want.in(want.columns))
	}
	return true
}

// checkReplay applies the changes between two versions to the rows of the first,
// and compares the outcome with each version on the way.
func (s *story) checkReplay(from, to int) {
	s.t.Helper()
	_, changes, err := s.try(fmt.Sprintf("SELECT _version, _change_type, * FROM table_changes('%s', %d, %d) ORDER BY 1, 2", s.table, from, to))
	if s.refused(from, err) {
		return
	}
	columns := s.versions[to-s.first].columns
	rows := s.versions[from-s.first].in(columns)
	for v := from + 1; v <= to; v++ {
		for ; len(changes) > 0 && strings.HasPrefix(changes[0], fmt.Sprint(v, "|")); changes = changes[1:] {
			cells := strings.Split(changes[0], "|")
			row := strings.Join(cells[2:len(cells)-2], "|")
			switch i, has := slices.BinarySearch(rows, row); {
			case slices.Contains(s.quiet, v):
				s.t.Fatalf("from %d to %d: %s is at a version that changed no row", from, to, changes[0])
			case cells[1] == "delete" && has:
				rows = slices.Delete(rows, i, i+1)
			case cells[1] == "insert" && !has:
				rows = slices.Insert(rows, i, row)
			default:
				s.t.Fatalf("from %d to %d: %s does not apply to %q", from, to, changes[0], rows)
			}
		}
		if want := s.versions[v-s.first].in(columns); !slices.Equal(rows, want) {
			s.t.Fatalf("from %d to %d, at %d\n got %q\nwant %q", from, to, v, rows, want)
		}
	}
	if len(changes) > 0 {
		s.t.Fatalf("from %d to %d: %q are outside", from, to, changes)
	}
}

// checkTimes reads the table as of the instant of each commit.
func (s *story) checkTimes() {
	for _, event := range s.run(fmt.Sprintf("SELECT version, instant FROM sys.timeline WHERE version >= %d AND table_name = '%s'", s.first, s.table)) {
		version, instant, _ := strings.Cut(event, "|")
		v := s.number(version)
		_, got, err := s.try(fmt.Sprintf("SELECT * FROM %s FOR SYSTEM_TIME AS OF '%s'", s.table, instant))
		want := s.versions[v-s.first]
		if slices.Sort(got); !s.refused(v, err) && !slices.Equal(got, want.in(want.columns)) {
			s.t.Fatalf("as of %s\n got %q\nwant %q", event, got, want.in(want.columns))
		}
	}
}

// check replays from each version through all later ones, and up to each version,
// in its own columns, from the oldest.
func (s *story) check() {
	var readable, oldest int
	for from := s.first; from <= s.last(); from++ {
		if !s.checkVersion(from) {
			continue
		}
		if readable++; readable == 1 {
			oldest = from
		}
		for to := from; to <= s.last(); to++ {
			if from == oldest || to == s.last() || *seeds > 1 {
				s.checkReplay(from, to)
			}
		}
	}
	s.checkReplay(s.first, s.last())
	s.checkTimes()
	// A request with nothing to merge succeeds too, so the timeline has to show that some did.
	if n := s.run("SELECT count(*) FROM sys.timeline WHERE action = 'compaction' AND state = 'COMPLETED'"); s.number(n[0]) < 2 {
		s.t.Fatalf("the history has only %s compactions", n[0])
	}
	if readable < 2 || !s.retains && readable == len(s.versions) {
		s.t.Fatalf("%d of %d versions can be read", readable, len(s.versions))
	}
}

func TestEveryVersionEqualsTheModel(t *testing.T) {
	for seed := range *seeds {
		for i, v := range variants {
			t.Run(fmt.Sprint(v.name, "/", seed), func(t *testing.T) {
				server := harness.Start(t, append([]string{"--set", "hive.compactor.initiator.on=false"}, harness.WithMetrics...)...)
				s := &story{
					client: client{server.Connect(), t}, variant: v, server: server, table: "t", serial: 9,
					random: rand.New(rand.NewPCG(uint64(seed), uint64(i))),
					now:    contents{[]column{{id: keyColumn, name: "k"}, {id: 2, name: "c"}, {id: partitionColumn, name: "p"}}, map[int]map[int]string{}},
				}
				columns := "k int PRIMARY KEY, c int"
				if v.layout == "" {
					columns += ", p int"
				}
				s.run(fmt.Sprintf("CREATE TABLE t (%s) %s TBLPROPERTIES (%s)", columns, v.layout, v.properties))
				for i := 0; v.name == auto && i < harness.Burst/2-1; i++ {
					s.run("INSERT INTO t VALUES (0, 0, 0)")
					s.run("DELETE FROM t")
				}
				s.first, s.versions = s.latest("t"), []contents{s.now.clone()}
				s.play()
				s.check()
			})
		}
	}
}
