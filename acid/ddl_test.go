package acid

import (
	"os"
	"path/filepath"
	"testing"

	"acidgate/acid/catalog"
	"acidgate/acid/txn"
	"acidgate/sql/sqlerr"
)

func createDatabase(name, location string) step {
	return func(st *txn.Statement) error {
		_, err := st.CreateDatabase(ctx, catalog.Database{Catalog: st.Catalog().Catalog(catalog.DefaultCatalog).ID, Name: name, Location: location})
		return err
	}
}

func dropDatabase(name string, cascade bool) step {
	return func(st *txn.Statement) error { return st.DropDatabase(ctx, database(st.Catalog(), name), cascade) }
}

func createView(name, over string) step {
	return on(over, func(st *txn.Statement, read *catalog.Table) error {
		return create(name, func(t *catalog.Table) {
			t.Kind, t.View = catalog.ViewRelation, &catalog.View{Query: "TABLE " + over, Relations: map[string]catalog.ID{over: read.ID}}
		})(st)
	})
}

func rename(from, to string) step {
	return on(from, func(st *txn.Statement, t *catalog.Table) error {
		renamed := *t
		renamed.Name = to
		_, err := st.AlterTable(ctx, t, renamed)
		return err
	})
}

// The second waits for the first. It fails if that commits, and succeeds if not.
func TestDDLRaces(t *testing.T) {
	for name, race := range map[string]struct {
		first, second step
		want          sqlerr.Code
	}{
		"two tables of one name":     {create("u"), create("u"), sqlerr.DuplicateTable},
		"rename to a name":           {rename("t", "u"), create("u"), sqlerr.DuplicateTable},
		"two databases of one name":  {createDatabase("e", ""), createDatabase("e", ""), sqlerr.DuplicateSchema},
		"create in dropped database": {dropDatabase("d", false), create("d.u"), sqlerr.InvalidSchemaName},
		"drop database that gains":   {create("d.u"), dropDatabase("d", false), sqlerr.DependentObjectsStillExist},
		"view on dropped table":      {drop("t", false), createView("v", "t"), sqlerr.UndefinedTable},
		"drop table that gains view": {createView("v", "t"), drop("t", false), sqlerr.DependentObjectsStillExist},
		"insert into dropped table":  {drop("t", false), insert("t", rows{7: 7}), sqlerr.UndefinedTable},
		"two drops of one partition": {dropPartition("t", "p=1"), dropPartition("t", "p=1"), sqlerr.UndefinedObject},
	} {
		t.Run(name, func(t *testing.T) {
			s := twoRows(t, Options{}, partitioned)
			s.ok(s.commit(createDatabase("d", "")))
			for _, commits := range []bool{false, true} {
				a, b := s.begin(txn.ReadCommitted), s.begin(txn.ReadCommitted)
				s.ok(run(a, race.first))
				waiting := s.blocked(b, race.second)
				if commits {
					s.ok(a.Commit(ctx))
					s.fails(<-waiting, race.want)
				} else {
					a.Rollback()
					s.ok(<-waiting)
				}
				b.Rollback()
			}
		})
	}
}

func TestCascadeAndRestart(t *testing.T) {
	s := newSimulatedSite(t, Options{})
	s.ok(s.commit(createDatabase("d", ""), create("d.t"), insert("d.t", rows{1: 1}), createView("v", "d.t"), createView("w", "v")))
	s.restart()
	s.fails(s.commit(drop("d.t", false)), sqlerr.DependentObjectsStillExist)
	s.ok(s.commit(dropDatabase("d", true)))
	s.restart()
	if c := s.Catalog(); database(c, "d") != nil || find(c, "v") != nil || find(c, "w") != nil {
		t.Fatal("something outlived the cascade")
	}
	s.tidy()
}

func TestLocations(t *testing.T) {
	s := newSite(t, Options{ManualCleaning: true})
	outside := t.TempDir()
	s.ok(os.MkdirAll(outside+"/full/deep", 0o755))
	s.ok(os.WriteFile(outside+"/full/deep/data", nil, 0o644))
	s.ok(os.Symlink(s.dir+"/meta", outside+"/link"))
	s.ok(s.commit(createDatabase("d", s.dir+"/lake"), create("x", at("file://"+outside+"/x"))))
	for name, want := range map[string]string{
		"t": "warehouse/public.db/t", "_t": "warehouse/public.db/%5Ft", "../t": "warehouse/public.db/%2E%2E%2Ft", "d.t": "lake/t",
	} {
		if s.ok(s.commit(create(name))); find(s.Catalog(), name).Location != want {
			t.Errorf("%s lies at %s, want %s", name, find(s.Catalog(), name).Location, want)
		}
	}
	for _, location := range []string{
		s.dir, s.dir + "/meta/t", s.dir + "/warehouse", s.dir + "/warehouse/public.db/t/in", s.dir + "/lake",
		outside, outside + "/x", outside + "/full", outside + "/link/t",
	} {
		s.fails(s.commit(create("bad", at(location))), sqlerr.InvalidObjectDefinition)
	}

	s.ok(s.commit(insert("t", rows{1: 1})))
	first := s.Resolve(find(s.Catalog(), "t").Location)
	s.ok(s.commit(drop("t", false), create("t"), insert("t", rows{2: 2})))
	s.restart()
	s.fails(s.commit(create("early", at(first))), sqlerr.InvalidObjectDefinition)
	s.ok(s.Clean(ctx))
	if _, err := os.Stat(first); !os.IsNotExist(err) {
		t.Fatalf("the dropped table's directory: %v", err)
	}
	s.ok(s.commit(create("late", at(first))))
	s.holds("t", rows{2: 2})
}

func TestBackgroundCleanerSparesForeignFiles(t *testing.T) {
	s := newSite(t, Options{})
	s.ok(s.commit(create("t", partitioned), insert("t", rows{1: 1})))
	root := s.Resolve(find(s.Catalog(), "t").Location)
	s.ok(os.WriteFile(root+"/notes", nil, 0o644))
	id := find(s.Catalog(), "t").ID
	s.ok(s.commit(drop("t", false)))
	s.eventually(func() bool { return s.dirs.Dir(id) == nil })
	if left, err := os.ReadDir(root); err != nil || len(left) != 1 || left[0].Name() != "notes" {
		t.Fatalf("left: %v, %v", left, err)
	}
}

func TestMoveDataDirectory(t *testing.T) {
	s := newSite(t, Options{})
	s.ok(s.commit(create("t"), create("u", at(s.dir+"/own")), insert("t", rows{1: 1}), insert("u", rows{2: 2})))
	s.ok(s.Close())
	moved := filepath.Join(t.TempDir(), "moved")
	s.ok(os.Rename(s.dir, moved))
	s.dir = moved
	s.open()
	s.ok(s.commit(change("t", 1), change("u", 1)))
	s.holds("t", rows{1: 2})
	s.holds("u", rows{2: 3})
}
