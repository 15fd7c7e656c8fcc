package acid

import (
	"context"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"acidgate/acid/catalog"
	"acidgate/acid/maintain/compact"
	"acidgate/acid/table/manifest"
	"acidgate/acid/txn"
	"acidgate/storage"
	"acidgate/storage/storetest"
)

// bench is a simulated site with a clock that stands still, where a test can
// step in before each change to a store.
type bench struct {
	*site
	clock atomic.Int64
	hook  atomic.Pointer[func(action, path string, do func() error) error]
	// beforeOpen, if set, is called before a file is opened.
	beforeOpen atomic.Pointer[func(context.Context)]
}

// newBench takes settings as "key=value", without "hive.compactor.". The
// initiator is off unless they turn it on.
func newBench(t testing.TB, opts Options, settings ...string) *bench {
	b, disk := new(bench), storetest.NewDisk()
	opts.Now = func() time.Time { return time.Unix(1_800_000_000, b.clock.Load()) }
	opts.ManualCleaning, opts.Compaction = true, new(compact.DefaultSettings())
	opts.Stores = map[string]storage.Opener{storage.LocalScheme: func(ctx context.Context, at storage.Location, p map[string]string) (storage.Store, error) {
		store, err := disk.Open(ctx, at, p)
		return hookedStore{store, b}, err
	}}
	configure(t, opts.Compaction, append([]string{"initiator.on=false"}, settings...)...)
	b.site = newSite(t, opts)
	b.disk = disk
	return b
}

func configure(t testing.TB, into *compact.Settings, settings ...string) {
	for _, setting := range settings {
		key, value, _ := strings.Cut(setting, "=")
		if known, err := into.Set("hive.compactor."+key, value); !known || err != nil {
			t.Fatalf("%s: %v", setting, err)
		}
	}
}

type hookedStore struct {
	storage.Store
	bench *bench
}

func (s hookedStore) change(action, path string, do func() error) error {
	if hook := s.bench.hook.Load(); hook != nil {
		return (*hook)(action, path, do)
	}
	return do()
}

func (s hookedStore) Open(ctx context.Context, name string) (storage.Reader, error) {
	if hook := s.bench.beforeOpen.Load(); hook != nil {
		(*hook)(ctx)
	}
	return s.Store.Open(ctx, name)
}

func (s hookedStore) Create(ctx context.Context, name string) (w storage.Writer, err error) {
	err = s.change("create", name, func() error { w, err = s.Store.Create(ctx, name); return err })
	return w, err
}

func (s hookedStore) Rename(ctx context.Context, from, to string) error {
	return s.change("rename", from, func() error { return s.Store.Rename(ctx, from, to) })
}

func (s hookedStore) Remove(ctx context.Context, names ...string) error {
	for _, name := range names {
		if err := s.change("remove", name, func() error { return s.Store.Remove(ctx, name) }); err != nil {
			return err
		}
	}
	return nil
}

func (s hookedStore) Sync(ctx context.Context, names []string) error {
	for _, name := range names {
		if err := s.change("sync", name, func() error { return s.Store.Sync(ctx, []string{name}) }); err != nil {
			return err
		}
	}
	return nil
}

func (s hookedStore) SyncRemoved(ctx context.Context, names []string) error {
	return s.change("sync removed", "", func() error { return s.Store.SyncRemoved(ctx, names) })
}

func (b *bench) onChange(hook func(action, path string, do func() error) error) { b.hook.Store(&hook) }

func staged(path string) bool { return strings.HasPrefix(path, "_compaction_") }

// pause holds compactions at their staged files: at "create" while they merge,
// or at "rename" while they publish.
func (b *bench) pause(at string) (reached <-chan struct{}, resume func()) {
	arrived, released := make(chan struct{}), make(chan struct{})
	arrive := sync.OnceFunc(func() { close(arrived) })
	b.onChange(func(action, path string, do func() error) error {
		if action == at && staged(path) {
			arrive()
			<-released
		}
		return do()
	})
	resume = sync.OnceFunc(func() { close(released) })
	b.t.Cleanup(resume)
	return arrived, resume
}

// holdUntilCancelled makes every read wait for the end of its context.
func (b *bench) holdUntilCancelled() (reached <-chan struct{}) {
	arrived := make(chan struct{})
	arrive := sync.OnceFunc(func() { close(arrived) })
	b.beforeOpen.Store(new(func(ctx context.Context) {
		arrive()
		<-ctx.Done()
	}))
	return arrived
}

// breakCompactions makes every compaction fail until the hook is replaced.
func (b *bench) breakCompactions() {
	b.failCompactions(func() error { return storetest.ErrInjected })
}

func (b *bench) failCompactions(cause func() error) {
	b.onChange(func(action, path string, do func() error) error {
		if action == "create" && staged(path) {
			return storage.Failure(action, path, cause())
		}
		return do()
	})
}

func properties(pairs ...string) func(*catalog.Table) {
	return func(t *catalog.Table) {
		t.Properties = catalog.Properties{}
		for _, pair := range pairs {
			key, value, _ := strings.Cut(pair, "=")
			t.Properties[key] = value
		}
	}
}

func twoBuckets(t *catalog.Table) {
	t.Bucketing = &catalog.Bucketing{Columns: []catalog.ColumnID{1}, Count: 2, Version: 1}
}

// each commits the steps one by one.
func (s *site) each(steps ...step) {
	s.t.Helper()
	for _, attempt := range steps {
		s.ok(s.commit(attempt))
	}
}

func (s *site) request(name string, kind compact.Type, wait bool) (compact.Result, error) {
	return s.Compactor().Compact(ctx, compact.Request{Table: find(s.Catalog(), name), Type: kind, User: "ann", Wait: wait})
}

func (s *site) compact(name string, kind compact.Type) compact.Result {
	s.t.Helper()
	result, err := s.request(name, kind, true)
	s.ok(err)
	return result
}

func (s *site) queue(name string, kind compact.Type) compact.Result {
	s.t.Helper()
	result, err := s.request(name, kind, false)
	s.ok(err)
	return result
}

// compactions returns those of one table, by id.
func (s *site) compactions(name string) []compact.Info {
	id := find(s.Catalog(), name).ID
	return slices.DeleteFunc(s.Compactor().Registry().List(), func(c compact.Info) bool { return c.Table != id })
}

func (s *site) states(name string) (states []compact.State) {
	for _, c := range s.compactions(name) {
		states = append(states, c.State)
	}
	return states
}

func (s *site) inStates(name string, want ...compact.State) {
	s.t.Helper()
	if got := s.states(name); !slices.Equal(got, want) {
		s.t.Fatalf("the compactions of %s are %+v, want %q", name, s.compactions(name), want)
	}
}

// quiet waits until no compaction is pending.
func (s *site) quiet() {
	s.t.Helper()
	s.eventually(func() bool {
		return !slices.ContainsFunc(s.Compactor().Registry().List(), func(c compact.Info) bool {
			return c.State == compact.Initiated || c.State == compact.Working
		})
	})
}

// directories returns the current ones, without the zeros that pad their numbers.
func (s *site) directories(name string) []string {
	dirs := map[string]bool{}
	for _, f := range s.Files(find(s.Catalog(), name)) {
		if !f.Obsolete {
			dirs[strings.NewReplacer("_000000", "_", "_00000", "_", "_0000", "_0").Replace(path.Dir(f.Path))] = true
		}
	}
	return slices.Sorted(maps.Keys(dirs))
}

func (s *site) laidOut(name string, want ...string) {
	s.t.Helper()
	if got := s.directories(name); !slices.Equal(got, want) {
		s.t.Fatalf("%s has the directories %q, want %q", name, got, want)
	}
}

func (s *site) identities(name string) (ids []manifest.RowID) {
	s.t.Helper()
	s.ok(s.commit(locked(name, txn.Read, func(st *txn.Statement, t *catalog.Table) error {
		_, batch, err := scanRows(st, t)
		ids = slices.Collect(manifest.RowSetOf(batch).All())
		return err
	})))
	return ids
}
