package acid

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"acidgate/acid/maintain/compact"
	"acidgate/acid/txn"
	"acidgate/sql/sqlerr"
)

// stillSite has a clock that stands still, so its tokens never age.
func stillSite(t *testing.T) *site {
	return newSite(t, Options{ManualCleaning: true, WriteSetBytes: 1, Now: func() time.Time { return time.Unix(1, 0) }})
}

// copied returns a site, not yet opened, on a copy of the data directory.
func (s *site) copied() *site {
	c := &site{t: s.t, dir: filepath.Join(s.t.TempDir(), "copy"), opts: s.opts}
	s.ok(os.CopyFS(c.dir, os.DirFS(s.dir)))
	s.t.Cleanup(func() {
		if c.Warehouse != nil {
			c.Close()
		}
	})
	return c
}

// contents reads all files under a directory.
func (s *site) contents(dir string) map[string]string {
	files := map[string]string{}
	s.ok(fs.WalkDir(os.DirFS(dir), ".", func(name string, e fs.DirEntry, err error) error {
		if err != nil || e.IsDir() {
			return err
		}
		data, err := os.ReadFile(filepath.Join(dir, name))
		files[name] = string(data)
		return err
	}))
	return files
}

func TestCopyOfDataDirectoryLeavesSharedTablesAlone(t *testing.T) {
	for _, live := range []bool{false, true} {
		s, shared := stillSite(t), t.TempDir()
		s.ok(s.commit(create("t", at(shared+"/t")), create("gone", at(shared+"/gone")), create("moved", at(shared+"/from")), create("inside"),
			insert("t", rows{1: 1}), insert("gone", rows{1: 1}), insert("moved", rows{1: 1}), insert("inside", rows{1: 1})))
		// Each of these leaves work for the cleaner.
		s.ok(s.commit(overwrite("t", rows{1: 7}), drop("gone", false)))
		s.ok(s.commit(change("t", -5)))
		s.ok(s.move("moved", shared+"/to"))
		if !live {
			s.ok(s.Close())
		}
		c := s.copied()
		if live {
			s.ok(s.commit(insert("t", rows{2: 2})))
		}

		before := s.contents(shared)
		c.open()
		c.ok(c.Clean(ctx))
		c.fails(c.commit(insert("t", rows{3: 3})), sqlerr.ObjectNotInPrerequisiteState)
		c.fails(c.commit(truncate("t")), sqlerr.ObjectNotInPrerequisiteState)
		c.fails(c.move("t", shared+"/elsewhere"), sqlerr.ObjectNotInPrerequisiteState)
		if _, err := c.request("t", compact.Major, true); err == nil || !strings.Contains(err.Error(), "read-only") {
			t.Fatalf("the copy's compaction ended with %v", err)
		}
		c.ok(c.commit(change("inside", 5)))
		c.holds("t", rows{1: 2})
		c.ok(c.commit(drop("t", false), drop("moved", false)))
		c.crash()
		c.ok(c.Clean(ctx))
		if !maps.Equal(s.contents(shared), before) {
			t.Fatalf("live %v: the copy changed the shared store", live)
		}

		if !live {
			s.open()
			s.ok(s.commit(insert("t", rows{2: 2})))
		}
		s.ok(s.commit(change("t", 1), change("moved", 1)))
		s.compact("t", compact.Major)
		s.ok(s.Clean(ctx))
		s.holds("t", rows{1: 3, 2: 3})
		s.holds("moved", rows{1: 2})
		s.holds("inside", rows{1: 1})
		s.ok(s.commit(drop("t", false), drop("moved", false)))
		s.ok(s.Clean(ctx))
		if left := s.contents(shared); len(left) > 0 {
			t.Fatalf("live %v: the original left %v", live, left)
		}
	}
}

func TestLinkedWarehouseIsShared(t *testing.T) {
	s := stillSite(t)
	s.ok(os.Symlink(t.TempDir(), filepath.Join(s.dir, "warehouse")))
	s.ok(s.commit(create("t"), insert("t", rows{1: 1})))
	c := s.copied()
	s.ok(s.commit(insert("t", rows{2: 2})))
	c.open()
	c.ok(c.Clean(ctx))
	c.fails(c.commit(insert("t", rows{3: 3})), sqlerr.ObjectNotInPrerequisiteState)
	s.holds("t", rows{1: 1, 2: 2})
}

func TestTakingOver(t *testing.T) {
	s, shared := stillSite(t), t.TempDir()
	names := []string{"quiet", "written", "cleaned", "renewed", "gone"}
	for _, name := range names {
		s.ok(s.commit(create(name, at(shared+"/"+name)), insert(name, rows{1: 1})))
	}
	// A record with the last token alone rides along with the next commit.
	s.ok(s.commit(create("other")))
	c, beforeCopy := s.copied(), s.Files(find(s.Catalog(), "written"))[0].Path
	s.ok(s.commit(insert("written", rows{2: 2}), overwrite("cleaned", rows{2: 2})))
	s.ok(s.Clean(ctx))
	s.restart()
	s.ok(s.commit(insert("renewed", rows{2: 2})))

	c.open()
	c.ok(c.commit(drop("gone", false)))
	taken, err := c.TakeOver(ctx)
	c.ok(err)
	if len(taken) != len(names) {
		t.Fatalf("the outcomes are %+v", taken)
	}
	var aside string
	for _, o := range taken {
		name := filepath.Base(o.Location)
		if (o.Err != nil) != (name == "cleaned" || name == "renewed") || o.Forgotten != (name == "gone") || (o.SetAside != "") != (name == "written") {
			t.Fatalf("the outcome is %+v", o)
		}
		if name == "written" {
			aside = strings.TrimPrefix(o.SetAside, "file://")
		}
	}
	c.crash()
	c.ok(c.commit(change("quiet", 1), change("written", 1)))
	c.ok(c.Clean(ctx))
	c.holds("quiet", rows{1: 2})
	c.holds("written", rows{1: 2})
	for _, f := range s.Files(find(s.Catalog(), "written")) {
		if _, ok := c.contents(aside)[f.Path]; ok == (f.Path == beforeCopy) {
			t.Fatalf("%s is set aside: %v", f.Path, ok)
		}
	}
	c.fails(c.commit(insert("renewed", rows{3: 3})), sqlerr.ObjectNotInPrerequisiteState)

	s.fails(s.commit(insert("quiet", rows{3: 3})), sqlerr.ObjectNotInPrerequisiteState)
	s.ok(s.commit(change("cleaned", 1), change("renewed", 1), change("gone", 1)))
	s.holds("renewed", rows{1: 2, 2: 3})
	s.holds("gone", rows{1: 2})
}

// A copy of the disk's blocks passes for the original, and only the token tells them apart.
func TestStaleCloneIsKeptOut(t *testing.T) {
	s := stillSite(t)
	s.ok(s.commit(create("t", at(t.TempDir())), insert("t", rows{1: 1})))
	c := s.copied()
	s.ok(os.Remove(filepath.Join(c.dir, "instance")))
	s.ok(os.Link(filepath.Join(s.dir, "instance"), filepath.Join(c.dir, "instance")))
	s.restart()
	s.ok(s.commit(insert("t", rows{2: 2})))

	c.open()
	c.fails(c.Clean(ctx), sqlerr.ObjectNotInPrerequisiteState)
	c.fails(c.commit(insert("t", rows{3: 3})), sqlerr.ObjectNotInPrerequisiteState)
	s.sees(s.begin(txn.ReadCommitted), "t", rows{1: 1, 2: 2})
}
