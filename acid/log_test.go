package acid

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"acidgate/acid/catalog"
	"acidgate/acid/maintain/backup"
	"acidgate/acid/maintain/compact"
	"acidgate/acid/meta"
	"acidgate/acid/state"
	"acidgate/acid/table/manifest"
	"acidgate/acid/txn"
)

// follower is a store that started empty, and gets only the encoded entries of a site's log.
type follower struct {
	*meta.Store
	site *site
	dir  string

	mu      sync.Mutex
	last    meta.Position
	pending []meta.Entry
}

func (f *follower) open() {
	var err error
	f.Store, err = meta.Open(f.dir, meta.Options{Follower: true})
	f.site.ok(err)
}

// subscribe comes after each start of the site.
func (f *follower) subscribe() {
	_, err := f.site.meta.Subscribe(f.last, func(e *meta.Entry) error {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.last, f.pending = e.Position, append(f.pending, meta.Entry{Position: e.Position, Encoded: slices.Clone(e.Encoded)})
		return nil
	})
	f.site.ok(err)
}

// compare catches up with a snapshot of the site, and returns the kinds of record that both have.
func (f *follower) compare() (spaces []string) {
	s := f.site
	s.t.Helper()
	snapshot, release, err := s.meta.Snapshot(ctx)
	s.ok(err)
	defer release()
	// The snapshot may have entries that are still on their way to the subscribers.
	s.ok(s.meta.Await(snapshot.Position()))
	f.mu.Lock()
	for len(f.pending) > 0 && f.pending[0].Position <= snapshot.Position() {
		s.ok(f.Replay(f.pending[0].Position, f.pending[0].Encoded))
		f.pending = f.pending[1:]
	}
	f.mu.Unlock()
	s.ok(f.Sync())

	same := func(what string, got, want map[string]string) {
		s.t.Helper()
		for _, key := range slices.Concat(slices.Collect(maps.Keys(got)), slices.Collect(maps.Keys(want))) {
			if got[key] != want[key] {
				s.t.Fatalf("%s differ at %q:\n got %q\nwant %q", what, key, got[key], want[key])
			}
		}
	}
	live := s.describe(s.txns.State())
	same("the states in memory", s.describe(f.Head()), live)
	loaded, err := f.LoadState()
	s.ok(err)
	same("the stored and the live state", s.describe(loaded), live)
	records := s.records(snapshot)
	same("the records", s.records(f.Store), records)
	for key := range records {
		space, _, _ := strings.Cut(key, "/")
		spaces = append(spaces, space)
	}
	return spaces
}

// describe leaves out the versions that do not outlive a process.
func (s *site) describe(of *state.State) map[string]string {
	all := map[string]string{}
	put := func(value any, key ...any) {
		content, err := json.Marshal(value)
		s.ok(err)
		all[fmt.Sprintln(key...)] = string(content)
	}
	put([]any{of.Version, of.Catalog.Catalogs(), of.Catalog.Roles(), of.Catalog.RecordedRights()}, "warehouse")
	for _, t := range of.Catalog.StoredTables() {
		put([]any{of.Catalog.DatabaseByID(t.Database), t}, "table", t.ID)
	}
	for id, data := range of.Tables.All() {
		for name, p := range data.Partitions.All() {
			put(len(p.Files), "partition", id, name)
			for i, f := range p.Files {
				put([]any{f, p.Added[i]}, "file", id, f.Path)
			}
		}
		for _, w := range data.Buffer.Writes() {
			put([]any{w.Version, w.Record, w.Partitions, w.Inserted, w.Deleted}, "buffered", id, w.ID)
		}
	}
	return all
}

// records returns those of a store. Where runs end depends on its checkpoints, so it gives their items.
func (s *site) records(store *meta.Store) map[string]string {
	all := map[string]string{}
	s.ok(store.Export(nil, func(chunk []byte) error {
		next := func() string {
			size, n := binary.Uvarint(chunk)
			part := chunk[n : n+int(size)]
			chunk = chunk[n+int(size):]
			return string(part)
		}
		for len(chunk) > 0 {
			key, value := next(), next()
			space, rest, _ := strings.Cut(key, "/")
			if space != "timeline" && space != "write" && space != "buffer" {
				all[key] = value
				continue
			}
			id := catalog.ID(binary.BigEndian.Uint64([]byte(rest)))
			events, err := store.LastEvents(id, 1<<30)
			s.ok(err)
			gaps, err := store.Uncommitted(id, manifest.WriteID(1<<40))
			s.ok(err)
			all[fmt.Sprint("timeline/", id)] = fmt.Sprint(events, gaps)
		}
		return nil
	}))
	return all
}

func TestTheLogOfARandomWorkloadGivesTheSameState(t *testing.T) {
	r := rand.New(rand.NewPCG(7, 0))
	s := newSimulatedSite(t, Options{WriteSetBytes: 400, FlushDelay: time.Hour})
	f := &follower{site: s, dir: t.TempDir()}
	f.open()
	defer func() { s.ok(f.Close()) }()
	f.subscribe()
	s.ok(s.commit(create("a", partitioned, retaining("1 hour")), create("b", buffered)))

	tables := model{"a": {}, "b": {}}
	var lastKey int64
	fresh := func() int64 { lastKey++; return lastKey }
	write := func() { s.ok(s.commit(randomStep(r, tables, fresh), randomStep(r, tables, fresh))) }
	name := func() string { return []string{"a", "b"}[r.IntN(2)] }
	actions := []func(){
		write, write, write, write, write, write,
		func() {
			tx := s.begin(txn.ReadCommitted)
			s.ok(run(tx, randomStep(r, tables.clone(), fresh)))
			s.ok(s.meta.Sync())
			tx.Rollback()
		},
		func() { s.ok(s.Checkpoint(ctx)) },
		func() { s.ok(s.Clean(ctx)) },
		func() { s.compact(name(), []compact.Type{compact.Minor, compact.Major}[r.IntN(2)]) },
		func() { s.ok(s.commit(retain("a", []string{"none", "1 hour"}[r.IntN(2)]))) },
		func() { s.ok(s.move("b", fmt.Sprint("/elsewhere/", fresh()))) },
		func() {
			if find(s.Catalog(), "c") == nil {
				s.ok(s.commit(create("c"), insert("c", rows{1: 1})))
			} else {
				s.ok(s.commit(drop("c", false)))
			}
		},
		func() {
			_, err := s.Counters().Create(1000, fresh())
			s.ok(err)
		},
		func() {
			for _, h := range s.Holds() {
				_, err := s.ReleaseHold(h.ID)
				s.ok(err)
			}
			_, err := s.Backup(ctx, backup.Request{Keep: time.Hour}, io.Discard)
			s.ok(err)
		},
		func() {
			l, err := s.askToList(name())
			s.ok(err)
			s.ok(s.Metastore().Abort(l.txn))
		},
		func() { s.restart(); f.subscribe() },
		func() { s.crash(); f.subscribe() },
		func() { s.ok(f.Close()); f.open() },
	}
	seen := map[string]bool{}
	for range 8 {
		for _, i := range r.Perm(len(actions)) {
			actions[i]()
			for _, space := range f.compare() {
				seen[space] = true
			}
		}
	}
	s.holds("a", tables["a"])
	s.holds("b", tables["b"])
	for _, space := range strings.Fields("table schema partition file obsolete retained oldest settled flushed timeline directory compaction counter hold outside") {
		if !seen[space] {
			t.Errorf("the workload made no %s record", space)
		}
	}
}
