package define

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"acidgate/acid/catalog"
	"acidgate/acid/catalog/auth"
	"acidgate/planner"
	"acidgate/planner/builtin"
	"acidgate/sql"
	"acidgate/sql/sqlerr"
)

// world is a catalog in memory, to which run adds what it defines.
type world struct {
	set  *catalog.Set
	db   *catalog.Database
	last catalog.ID
}

func newWorld() *world {
	w := &world{db: &catalog.Database{ID: 2, Catalog: 1, Name: catalog.DefaultDatabase}, last: 2}
	w.set = new(catalog.Set).Apply(catalog.Change{Catalog: &catalog.Catalog{ID: 1, Name: catalog.DefaultCatalog}}, catalog.Change{Database: w.db})
	return w
}

// run returns the definition that the last statement makes.
func (w *world) run(text string) (d *Definition, err error) {
	statements, err := sql.Parse(text)
	for _, statement := range statements {
		env := &planner.Env{Catalog: w.set, Subject: auth.As(w.set, catalog.Admin), Session: &builtin.Env{
			Zone: time.UTC, Catalog: catalog.DefaultCatalog, SearchPath: []string{w.db.Name},
		}}
		switch s := statement.(type) {
		case *sql.CreateDatabase:
			_, _, err = Database(env, s)
			return nil, err
		case *sql.CreateTable:
			d, err = Table(env, w.db, s)
		case *sql.CreateView:
			d, err = View(env, w.db, s, w.set.Table(w.db.ID, s.View.Name))
		case *sql.AlterProperties:
			d, err = AlterProperties(w.set.Table(w.db.ID, s.Table.Name), s)
		}
		if err != nil {
			return nil, err
		}
		if d.Table.ID == 0 {
			w.last++
			d.Table.ID = w.last
		}
		w.set = w.set.Apply(catalog.Change{Table: &d.Table})
	}
	return d, err
}

func columnList(n int) string {
	columns := make([]string, n)
	for i := range columns {
		columns[i] = fmt.Sprint("c", i, " int")
	}
	return strings.Join(columns, ",")
}

func TestRefusals(t *testing.T) {
	const table = "CREATE TABLE t (a int, j json) "
	for text, want := range map[string]sqlerr.Code{
		"CREATE TABLE t ()":                                                                             "42P16",
		"CREATE TABLE t (a)":                                                                            "42601",
		"CREATE TABLE t (a array<interval>)":                                                            "0A000",
		"CREATE TABLE t (a int) AS SELECT 1":                                                            "42601",
		"CREATE TABLE t AS SELECT $1::int":                                                              "0A000",
		"CREATE TABLE t PARTITIONED BY (a) AS SELECT 1 AS a":                                            "42P16",
		"CREATE TABLE t PARTITIONED BY (k int) AS SELECT 1":                                             "42601",
		"CREATE TABLE t (" + columnList(1601) + ")":                                                     "54011",
		"CREATE TABLE t (" + columnList(1600) + ") PARTITIONED BY (k int)":                              "54011",
		table + "PARTITIONED BY (a int)":                                                                "42701",
		table + "PARTITIONED BY (a, a)":                                                                 "42701",
		table + "PARTITIONED BY (k)":                                                                    "42703",
		table + "CLUSTERED BY (a) INTO 0 BUCKETS":                                                       "22023",
		table + "CLUSTERED BY (a) INTO 4097 BUCKETS":                                                    "22023",
		table + "CLUSTERED BY (a, a) INTO 2 BUCKETS":                                                    "42701",
		table + "CLUSTERED BY (b) INTO 2 BUCKETS":                                                       "42703",
		table + "CLUSTERED BY (a) SORTED BY (j) INTO 2 BUCKETS":                                         "0A000",
		table + "PARTITIONED BY (k int) CLUSTERED BY (k) INTO 2 BUCKETS":                                "42P16",
		table + "WITH (transactional=maybe)":                                                            "22023",
		table + "WITH (transactional=true, 'TRANSACTIONAL'=false)":                                      "22023",
		table + "WITH (bucketing_version=3)":                                                            "22023",
		table + "WITH (''=1)":                                                                           "22023",
		table + "WITH (transactional_properties=insert_only)":                                           "0A000",
		table + "WITH ('EXTERNAL'='TRUE', transactional=true)":                                          "0A000",
		table + "WITH (external, adopt)":                                                                "42P16",
		table + "WITH (adopt.aborted.write.ids='5')":                                                    "42P16",
		table + "WITH (adopt, adopt.aborted.write.ids='5;9')":                                           "22023",
		table + "WITH (adopt, adopt.aborted='5')":                                                       "22023",
		table + "WITH (write.buffer=true, transactional=false)":                                         "0A000",
		table + "WITH (history.retention='7')":                                                          "22023",
		table + "WITH (hoodie.compact.inline=maybe)":                                                    "22023",
		table + "WITH (format='PARQUET')":                                                               "0A000",
		table + "WITH (bucket_count=3)":                                                                 "0A000",
		table + "WITH (fs.s3a.secret.kye=hunter2)":                                                      "22023",
		table + "; ALTER TABLE t SET (transactional=false)":                                             "0A000",
		table + "; ALTER TABLE t SET (bucketing_version=1)":                                             "0A000",
		table + "; ALTER TABLE t RESET (transactional)":                                                 "0A000",
		table + "; ALTER TABLE t UNSET TBLPROPERTIES (absent)":                                          "42704",
		"CREATE TRANSACTIONAL TABLE t (a int) WITH (transactional=false)":                               "42P16",
		"CREATE DATABASE sys":                                                                           "42939",
		"CREATE DATABASE lake.d":                                                                        "3D000",
		"CREATE DATABASE d WITH (fs.s3a.secret.kye=hunter2)":                                            "22023",
		"CREATE VIEW v AS SELECT 1 AS a; CREATE OR REPLACE VIEW v AS TABLE v":                           "42P17",
		"CREATE VIEW v AS SELECT 1 AS a; CREATE VIEW w AS TABLE v; CREATE OR REPLACE VIEW v AS TABLE w": "42P17",
	} {
		_, err := newWorld().run(text)
		if !sqlerr.Is(err, want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%.100s: got %v, want %s", text, err, want)
		}
	}
}

func TestLayout(t *testing.T) {
	w := newWorld()
	d, err := w.run(`CREATE TABLE t (k date, a int, b string) PARTITIONED BY (k, j int)
		CLUSTERED BY (b, a) SORTED BY (a DESC) INTO 4096 BUCKETS WITH ('Transactional'='FALSE', bucketing_version=1, 'Mine'='X')`)
	if err != nil {
		t.Fatal(err)
	}
	var names []string
	for _, c := range d.Table.Columns {
		names = append(names, fmt.Sprint(c.ID, c.Name))
	}
	if got := strings.Join(names, " "); got != "1a 2b 3k 4j" || d.Table.PartitionColumns != 2 || d.Table.LastColumnID != 4 || len(d.Notices) != 1 {
		t.Errorf("columns %s in %+v", got, d)
	}
	bucketing := &catalog.Bucketing{
		Columns: []catalog.ColumnID{2, 1}, Count: 4096, Version: 1, SortedBy: []catalog.SortColumn{{Column: 1, Descending: true}},
	}
	properties := catalog.Properties{"transactional": "false", "bucketing_version": "1", "Mine": "X"}
	if !reflect.DeepEqual(d.Table.Bucketing, bucketing) || !reflect.DeepEqual(d.Table.Properties, properties) || d.Table.Transactional {
		t.Errorf("got %+v with %+v", d.Table, d.Table.Bucketing)
	}

	like, err := w.run("CREATE TABLE u LIKE t")
	if err != nil {
		t.Fatal(err)
	}
	want := d.Table
	want.ID, want.Name = like.Table.ID, "u"
	if !reflect.DeepEqual(like.Table, want) {
		t.Errorf("LIKE gave %+v, want %+v", like.Table, want)
	}

	if _, err := w.run("ALTER TABLE t SET TBLPROPERTIES ('Mine'='Y', transactional=false)"); err != nil || d.Table.Properties["Mine"] != "X" {
		t.Errorf("error %v; the old definition has %v", err, d.Table.Properties)
	}
}

func TestWidestTable(t *testing.T) {
	d, err := newWorld().run("CREATE TABLE t (" + columnList(1600) + ") CLUSTERED BY (c0) INTO 1 BUCKETS")
	if err != nil || len(d.Table.Columns) != 1600 || !d.Table.Transactional || d.Table.Bucketing.Version != 2 {
		t.Fatalf("error %v", err)
	}
}
