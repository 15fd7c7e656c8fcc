package oracle

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"acidgate/integration/harness"
	"acidgate/integration/peer"
)

// A variant is one way for the gateway to run a workload. None may change a result.
type variant struct {
	buffer, settings string
	indexes          bool
	// layout follows the columns of the table of items.
	layout string
}

var variants = []variant{
	{buffer: "auto", indexes: true},
	{buffer: "true", indexes: true, settings: "SET plan_cache_mode = force_custom_plan", layout: " CLUSTERED BY (id) INTO 2 BUCKETS"},
	{buffer: "false", indexes: true, layout: " PARTITIONED BY (kind)"},
	{buffer: "true", settings: "SET enable_indexscan = off"},
	{buffer: "auto", settings: "SET enable_direct_executor = off; SET plan_cache_mode = force_custom_plan"},
	{buffer: "true", indexes: true, settings: "SET enable_direct_executor = off", layout: " PARTITIONED BY (kind)"},
}

const (
	itemColumns  = "(id int PRIMARY KEY, owner bigint, name text, code char(3), price numeric(8,2) CHECK (price < 5000), total numeric, weight float8, at timestamptz, kind int NOT NULL DEFAULT 0)"
	ownerColumns = "(id bigint PRIMARY KEY, tag uuid UNIQUE, region varchar(4), day date, level smallint, UNIQUE (region, level))"
	allIndexes   = "CREATE INDEX ON items (owner, at); CREATE INDEX ON items (name); CREATE INDEX ON items (code); " +
		"CREATE INDEX ON items (price); CREATE INDEX ON items (total); CREATE INDEX ON items (weight); CREATE INDEX ON owners (day)"
)

// workloadValues gives a value for each mark, as text. An empty one is NULL.
var workloadValues = map[string]func(*rand.Rand) string{
	"#id":    func(r *rand.Rand) string { return fmt.Sprint(r.IntN(70) - 5) },
	"#owner": func(r *rand.Rand) string { return fmt.Sprint(r.IntN(12)) },
	"#small": func(r *rand.Rand) string { return fmt.Sprint(r.IntN(4)) },
	"#price": func(r *rand.Rand) string {
		return pick(r, []string{"0", "1.5", "1.50", "-2.345", "17", "99.99", "1234.5", "4999.996", ""})
	},
	"#float": func(r *rand.Rand) string {
		return pick(r, []string{"'0'", "'-1.25'", "'0.5'", "'1024'", "'NaN'", "'Infinity'", ""})
	},
	"#name": func(r *rand.Rand) string {
		return pick(r, []string{"''", "'a'", "'a '", "'ab'", "'b'", "'it''s'", "'é'", "'zebra'", ""})
	},
	"#code": func(r *rand.Rand) string { return pick(r, []string{"'a'", "'a  '", "'ab'", "'xyz'", "''", ""}) },
	"#day":  func(r *rand.Rand) string { return fmt.Sprintf("'2026-03-%02d'", 26+r.IntN(6)) },
	"#tag":  func(r *rand.Rand) string { return fmt.Sprintf("'%032x'", r.IntN(20)<<40) },
	"#ids": func(r *rand.Rand) string {
		return "'{" + strings.Join([]string{fmt.Sprint(r.IntN(60)), "7", fmt.Sprint(r.IntN(60)), "NULL"}[:r.IntN(5)], ",") + "}'"
	},
}

const newItem = "(#id, #owner, #name, #code, #price, #price, #float, #day, #small)"

var workloadReads = strings.Split(`SELECT * FROM items WHERE id = #id
SELECT id, price * 3, total / 7, code || '|', at::date, length(name) FROM items WHERE id IN (#id, #id, #id) AND price IS NOT NULL
SELECT id FROM items WHERE id = ANY (#ids) OR id = #id
SELECT id, name FROM items WHERE id BETWEEN #id AND #id ORDER BY name DESC, id
SELECT id FROM items WHERE id > #id AND weight <> #float ORDER BY id LIMIT #small OFFSET #small
SELECT id FROM items WHERE kind = #small ORDER BY id DESC LIMIT 3
SELECT at FROM items WHERE owner = #owner ORDER BY at DESC LIMIT 2
SELECT name FROM items ORDER BY name LIMIT 40
SELECT max(price) FROM items WHERE kind <> #small
SELECT min(name) FROM items
SELECT max(at) FROM items WHERE owner = #owner
SELECT id FROM items WHERE owner IN (#owner, #owner) AND at >= #day AND at < #day::date + 2
SELECT id FROM items WHERE name = #name
SELECT id FROM items WHERE name > #name AND name <= #name
SELECT id, code FROM items WHERE code = #code
SELECT id FROM items WHERE price = #price
SELECT id FROM items WHERE total >= #price AND total < #price
SELECT id FROM items WHERE weight = #float
SELECT id FROM items WHERE weight > #float
SELECT count(*), count(DISTINCT name), sum(id), sum(owner), sum(price), avg(price), avg(kind), min(code), max(weight), bool_and(kind > 0) FROM items WHERE id < #id
SELECT kind, string_agg(name, ',' ORDER BY id), array_agg(price ORDER BY id DESC), sum(total) FILTER (WHERE id > #id) FROM items WHERE id >= #id GROUP BY kind HAVING count(*) > #small
SELECT DISTINCT name FROM items WHERE id <= #id ORDER BY name NULLS FIRST
SELECT DISTINCT ON (owner) owner, id FROM items WHERE id > #id ORDER BY owner, price DESC, id
SELECT i.id, o.region FROM items i JOIN owners o ON o.id = i.owner WHERE i.id < #id
SELECT o.id, i.id FROM owners o LEFT JOIN items i ON i.owner = o.id AND i.kind = #small WHERE o.id IN (#owner, #owner)
SELECT o.id FROM owners o LEFT JOIN items i ON i.id = o.id WHERE o.id < #owner AND i.id IS NULL
SELECT id, (SELECT max(price) FROM items WHERE owner = o.id), EXISTS (SELECT FROM items WHERE id = o.level) FROM owners o WHERE day = #day
SELECT id, owner IN (SELECT level FROM owners WHERE id < #owner) FROM items WHERE id = #id
SELECT * FROM owners WHERE tag = #tag
SELECT * FROM owners WHERE region = #name AND level >= #small
SELECT * FROM cheap WHERE id = #id
SELECT i.id FROM (SELECT 1) one LEFT JOIN items i ON i.kind = #small ORDER BY i.id LIMIT 2
SELECT id FROM items WHERE id = #id AND #small IN (#small, 1)
SELECT id FROM items WHERE id < #id AND owner IN (SELECT id FROM owners WHERE day = #day)
SELECT CASE WHEN price > #price THEN price ELSE total END, coalesce(name, #name), greatest(id, owner, #id), 10 / kind FROM items WHERE id = #id
SELECT count(*), sum(price) FROM items`, "\n")

var workloadWrites = strings.Split(strings.ReplaceAll(`INSERT INTO items VALUES #item
INSERT INTO items VALUES #item, #item ON CONFLICT DO NOTHING
INSERT INTO items VALUES #item ON CONFLICT (id) DO UPDATE SET price = excluded.price, total = items.total + 1 WHERE items.owner <> #owner RETURNING id, price, total
INSERT INTO items (id, name) SELECT id + 1, name FROM items WHERE id = #id ON CONFLICT DO NOTHING RETURNING *
INSERT INTO owners VALUES (#owner, #tag, #code, #day, #small)
INSERT INTO owners VALUES (#owner, #tag, NULL, #day, #small) ON CONFLICT (id) DO UPDATE SET day = excluded.day
UPDATE items SET price = price + #price, total = #price WHERE id = #id RETURNING price, total
UPDATE items SET name = #name, code = #code, weight = #float WHERE id = ANY (#ids)
UPDATE items SET owner = #owner, at = at + interval '1 day' WHERE owner = #owner AND at < #day
UPDATE items SET owner = v.o FROM (VALUES (#id::int, #owner::int)) v (i, o) WHERE id = v.i
UPDATE owners SET tag = #tag, level = #small WHERE id = #owner
DELETE FROM items WHERE id = #id RETURNING name
DELETE FROM items WHERE name = #name AND id > #id + 30
DELETE FROM owners WHERE tag = #tag
MERGE INTO items USING (VALUES (#id::int)) v (i) ON id = i WHEN MATCHED THEN UPDATE SET price = #price WHEN NOT MATCHED THEN INSERT (id) VALUES (i)
SELECT id, price FROM items WHERE id = #id FOR UPDATE`, "#item", newItem), "\n")

// side is a database that gets the workload: a connection that writes, and one that keeps old snapshots.
type side struct {
	name           string
	writer, reader *pgconn.PgConn
	// prepared has the name of each text that a connection has prepared.
	prepared map[string]string
}

// TestMetamorphic gives random workloads on keyed tables to PostgreSQL, and to the gateway in each variant.
// All must agree with PostgreSQL, and the variants also with each other in every digit.
func TestMetamorphic(t *testing.T) {
	t.Parallel()
	url, server := peer.Postgres(t), harness.Start(t)
	for seed := *firstSeed; seed < *firstSeed+uint64(*seeds); seed++ {
		sides := []*side{newSide(t, fmt.Sprint("postgres", seed), url, variant{}, "")}
		for i, v := range variants {
			sides = append(sides, newSide(t, fmt.Sprintf("variant%d_%d", i, seed), server.URL(), v, " TBLPROPERTIES ('write.buffer'='"+v.buffer+"')"))
		}
		w := &workload{t: t, random: rand.New(rand.NewPCG(seed, 14)), sides: sides}
		for w.step = 0; w.step < 900; w.step++ {
			w.next()
		}
		w.all(false, "COMMIT")
		w.all(false, "SELECT * FROM items")
		w.all(false, "SELECT * FROM owners")
		if 4*w.withRows < w.step {
			t.Errorf("seed %d: only %d statements found rows", seed, w.withRows)
		}
	}
}

func newSide(t *testing.T, name, url string, v variant, properties string) *side {
	s := &side{name: name, writer: harness.Connect(t, url).PgConn(), reader: harness.Connect(t, url).PgConn(), prepared: map[string]string{}}
	settings := "SET search_path = " + name + "; SET client_min_messages = error; " + v.settings
	definitions := "CREATE TABLE items " + itemColumns + v.layout + properties + "; CREATE TABLE owners " + ownerColumns + properties +
		"; CREATE VIEW cheap AS SELECT id, price - 1 AS less FROM items WHERE price < 100"
	if v.indexes {
		definitions += "; " + allIndexes
	}
	for conn, text := range map[*pgconn.PgConn]string{s.writer: "CREATE SCHEMA " + name + "; " + settings + "; " + definitions, s.reader: settings} {
		if _, err := conn.Exec(t.Context(), text).ReadAll(); err != nil {
			t.Fatalf("%s: %v", text, err)
		}
	}
	return s
}

type workload struct {
	t              *testing.T
	random         *rand.Rand
	sides          []*side
	step, withRows int
}

func (w *workload) next() {
	r, status := w.random, w.sides[0].writer.TxStatus()
	switch n := r.IntN(100); {
	case w.sides[0].reader.TxStatus() == 'E':
		w.all(true, "ROLLBACK")
	case status == 'E':
		w.all(false, pick(r, []string{"ROLLBACK TO s", "ROLLBACK TO s", "ROLLBACK"}))
	case n < 2 && status == 'I':
		w.all(false, "BEGIN")
		w.all(false, "SAVEPOINT s")
	case n < 10 && status == 'T':
		w.all(false, pick(r, []string{"SAVEPOINT s", "ROLLBACK TO s", "COMMIT", "COMMIT", "COMMIT", "ROLLBACK"}))
	case n < 4:
		w.maintain(pick(r, []string{"CHECKPOINT", "ALTER TABLE owners COMPACT 'minor' AND WAIT", "CALL run_compaction(op => 'scheduleandexecute', table => 'items')", "ALTER TABLE owners COMPACT 'major' AND WAIT"}))
	case n < 5:
		w.all(false, pick(r, []string{"SET timezone = 'Europe/Berlin'", "SET timezone = 'UTC'"}))
	case n < 7:
		w.all(true, "COMMIT")
		w.all(true, "BEGIN ISOLATION LEVEL REPEATABLE READ")
	case n < 50:
		w.all(false, pick(r, workloadWrites))
	default:
		w.all(n < 65, pick(r, workloadReads))
	}
}

// maintain runs a statement that changes files and no row.
func (w *workload) maintain(text string) {
	for _, s := range w.sides[1:] {
		if _, err := s.writer.Exec(w.t.Context(), text).ReadAll(); err != nil {
			w.t.Fatalf("%s: %s: %v", s.name, text, err)
		}
	}
}

var workloadMarks = regexp.MustCompile(`#[a-z]+`)

// all fills a pattern in, with literals or else with parameters, and gives it to each side.
func (w *workload) all(toReader bool, pattern string) {
	var args [][]byte
	withParameters := w.random.IntN(2) == 0
	text := workloadMarks.ReplaceAllStringFunc(pattern, func(mark string) string {
		value := workloadValues[mark](w.random)
		if !withParameters {
			return map[bool]string{false: value, true: "NULL"}[value == ""]
		}
		var arg []byte
		if value != "" {
			arg = []byte(strings.ReplaceAll(strings.Trim(value, "'"), "''", "'"))
		}
		args = append(args, arg)
		return fmt.Sprint("$", len(args))
	})
	var want string
	var exact outcome
	for i, s := range w.sides {
		got := s.run(w.t, toReader, text, args, withParameters)
		switch {
		case i == 0:
			want, w.withRows = rounded(text, got), w.withRows+min(len(got.rows), 1)
		case rounded(text, got) != want:
			w.t.Fatalf("step %d: %s %q\nPostgreSQL: %s\n%s: %s", w.step, text, args, want, s.name, got)
		case i == 1:
			exact = got
		case got.String() != exact.String():
			w.t.Fatalf("step %d: %s %q\n%s: %s\n%s: %s", w.step, text, args, w.sides[1].name, exact, s.name, got)
		}
	}
}

func (s *side) run(t *testing.T, onReader bool, text string, args [][]byte, withParameters bool) (o outcome) {
	conn, lenient := s.writer, leniency{position: true}
	if onReader {
		conn = s.reader
	}
	if !withParameters {
		results := conn.Exec(t.Context(), text)
		if results.NextResult() {
			o, _ = outcomeOf(t, text, results.ResultReader(), lenient)
		}
		if err := results.Close(); err != nil {
			o, _ = failureOf(t, text, err, lenient)
		}
		return o
	}
	key := fmt.Sprint(onReader, text)
	if s.prepared[key] == "" {
		name := fmt.Sprint("s", len(s.prepared))
		if _, err := conn.Prepare(t.Context(), name, text, nil); err != nil {
			t.Fatalf("%s: %s: %v", s.name, text, err)
		}
		s.prepared[key] = name
	}
	o, _ = outcomeOf(t, text, conn.ExecPrepared(t.Context(), s.prepared[key], args, nil, nil), lenient)
	return o
}

// rounded spells an outcome without the scales of its numerics, which PostgreSQL chooses otherwise.
func rounded(text string, o outcome) string {
	rows := strings.Split(withoutScales(strings.Join(o.rows, "\n")), "\n")
	if !sorts.MatchString(text) {
		slices.Sort(rows)
	}
	return outcome{o.head, rows}.String()
}
