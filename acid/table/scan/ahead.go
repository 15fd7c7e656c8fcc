package scan

// Reading ahead.
//
// A request to a remote store costs far more than its bytes. So a unit that needs a column fetches it
// for the later units of its stripe too, and the next files and stripes are planned and fetched while
// it is decoded. Nothing depends on this: a unit fetches what it does not find.

import (
	"context"
	"maps"
	"runtime"
	"slices"
	"sync"
	"time"

	"acidgate/acid/table/cache"
	"acidgate/acid/table/fileio"
	"acidgate/storage"
)

const (
	// firstFetchBytes is the most that a new pass fetches at a time. The bound grows with what it has
	// fetched, so that one that ends early has wasted little.
	firstFetchBytes, mostFetchBytes = 4 << 20, 32 << 20
	// filesAhead is the most files that a pass works on before their turn.
	filesAhead = 16
	quickUnits = 4
)

// readAhead is what one pass has fetched before it is needed. A nil one fetches nothing.
type readAhead struct {
	scan *Scan

	mu sync.Mutex
	// files are those of the pass in its order, and next is the first that has not been taken up.
	files  []*aheadFile
	byFile map[*scanFile]*aheadFile
	next   int
	// coming are stretches of planned files that have not been taken up.
	coming []*stretch
	// reached counts the files and units that the pass has come to, and early the files and stretches that
	// have been taken up before it has.
	reached, early int
	// units counts those begun, and needs says when each column was last needed from the store.
	units int
	needs map[int]need
	// fetched counts all bytes, and held those that are not yet released.
	fetched, held int64
	// slow says that the pass has let a fetch expire. It then fetches nothing ahead, until it begins
	// quickUnits within a second. quick counts those since quickSince.
	slow       bool
	quick      int
	quickSince time.Time
}

type need struct {
	unit int
	part cache.Part
	// usual says that a unit shortly before needed it too.
	usual bool
}

type aheadFile struct {
	*scanFile
	store        storage.Store
	taken, early bool
	// planning is held while the file is planned.
	planning sync.Mutex
	planned  bool
	units    []unit
}

// newReadAhead returns one for a pass over some tasks, and gives the units among them their stretches.
func (s *Scan) newReadAhead(tasks []task) *readAhead {
	if s.Ahead == nil || len(s.files) == 0 || !fileio.IsRemote(s.Store) {
		return nil
	}
	a := &readAhead{scan: s, byFile: map[*scanFile]*aheadFile{}, needs: map[int]need{}}
	for i, t := range tasks {
		switch t := t.(type) {
		case *scanFile:
			a.byFile[t] = &aheadFile{scanFile: t, store: s.storeOf(t.File)}
			a.files = append(a.files, a.byFile[t])
		case unitTask:
			tasks[i] = unitTask{a.join(&a.coming, t.u, s.storeOf(t.u.File))}
		case keptRows:
			if of, ok := t.task.(unitTask); ok {
				tasks[i] = keptRows{unitTask{a.join(&a.coming, of.u, s.storeOf(of.u.File))}, t.keep}
			}
		}
	}
	return a
}

// join adds a unit to the last of some stretches, or to a new one.
func (a *readAhead) join(all *[]*stretch, u unit, store storage.Store) unit {
	if n := len(*all); n == 0 || (*all)[n-1].units[0].stripe != u.stripe {
		*all = append(*all, &stretch{ahead: a, store: store})
	}
	st := (*all)[len(*all)-1]
	u.stretch, u.place = st, len(st.units)
	st.units, st.done = append(st.units, u), append(st.done, false)
	return u
}

// units plans a file, unless that has been done.
func (p *pass) units(ctx context.Context, f *scanFile) (units []unit, err error) {
	a := p.ahead
	if a == nil || a.byFile[f] == nil {
		return p.plan(ctx, f, &Tally{})
	}
	file := a.byFile[f]
	a.reach(&file.taken, &file.early)
	err = fileio.WithSource(ctx, file.store, f.File, func(src *fileio.Source) error {
		// What the cache lacks of one file, it is likely to lack of the next.
		src.Opening = func() { a.advance(ctx) }
		_, err := a.plan(src, file, false)
		return err
	})
	file.planning.Lock()
	defer file.planning.Unlock()
	units, file.units = file.units, nil
	return units, err
}

// plan plans a file once. To a caller that is fetching, it then returns the first stretch.
func (a *readAhead) plan(src *fileio.Source, f *aheadFile, fetching bool) (first *stretch, err error) {
	f.planning.Lock()
	defer f.planning.Unlock()
	if f.planned {
		return nil, nil
	}
	if f.units, err = a.scan.planFrom(src, f.scanFile, &Tally{}); err != nil {
		return nil, err
	}
	var all []*stretch
	for i, u := range f.units {
		f.units[i] = a.join(&all, u, f.store)
	}
	if f.planned = true; len(all) == 0 {
		return nil, nil
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if fetching {
		first, all = all[0], all[1:]
	}
	a.coming = append(a.coming, all...)
	return first, nil
}

// reach notes that the pass has come to a file or a stretch.
func (a *readAhead) reach(taken, early *bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if *early {
		a.early--
	}
	a.reached, *taken, *early = a.reached+1, true, false
	for len(a.coming) > 0 && a.coming[0].taken {
		pop(&a.coming)
	}
}

// advance starts on what comes next, in the background, once the pass is beyond its first file and unit.
// Errors are left for the pass to meet.
func (a *readAhead) advance(ctx context.Context) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for a.early < min(filesAhead, a.reached-2) && a.held <= mostFetchBytes && !a.slow {
		var st *stretch
		var file *aheadFile
		switch {
		case len(a.coming) > 0 && len(a.needs) > 0:
			if st = pop(&a.coming); st.taken {
				continue
			}
			st.taken, st.early, file = true, true, &aheadFile{scanFile: st.units[0].scanFile, store: st.store}
		case a.next < len(a.files):
			if file, a.next = a.files[a.next], a.next+1; file.taken {
				continue
			}
			file.taken, file.early = true, true
		default:
			return
		}
		a.early++
		go func() {
			_ = fileio.WithSource(ctx, file.store, file.File, func(src *fileio.Source) (err error) {
				defer recovered(&err)
				needs := a.usual()
				if st == nil {
					if st, err = a.plan(src, file, len(needs) > 0); st == nil {
						return err
					}
				}
				return st.fetch(src, 0, needs, false)
			})
		}()
	}
}

// recent reports whether a unit is among the last that were begun.
func (a *readAhead) recent(unit int) bool { return a.units-unit <= runtime.GOMAXPROCS(0)+1 }

// usual returns the columns that the next units are likely to need from the store.
func (a *readAhead) usual() map[int]need {
	a.mu.Lock()
	defer a.mu.Unlock()
	needs := maps.Clone(a.needs)
	maps.DeleteFunc(needs, func(_ int, n need) bool { return !n.usual || !a.recent(n.unit) })
	return needs
}

// begin notes that the pass reads a unit, and returns what to call once it has.
func (u unit) begin() (end func()) {
	st := u.stretch
	if st == nil {
		return func() {}
	}
	st.dropExpired()
	a := st.ahead
	a.reach(&st.taken, &st.early)
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.units++; a.slow {
		if time.Since(a.quickSince) > time.Second {
			a.quick, a.quickSince = 0, time.Now()
		}
		if a.quick++; a.quick >= quickUnits {
			a.slow, a.reached, a.fetched = false, 0, 0
		}
	}
	return func() { st.finish(u.place) }
}

// count adds to the bytes, and returns how many the next fetch may have.
func (a *readAhead) count(fetched, held int64) (most int64) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.fetched, a.held = a.fetched+fetched, a.held+held
	return min(firstFetchBytes+a.fetched, mostFetchBytes)
}

// expired notes that so many bytes were not read in time.
func (a *readAhead) expired(bytes int64) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.held, a.slow = a.held-bytes, true
}

// ExpectAll says that the pass is going to be read to its end, so that it need not start slowly.
func (r *Reader) ExpectAll() {
	if a := r.pass.ahead; a != nil {
		a.mu.Lock()
		defer a.mu.Unlock()
		a.reached, a.fetched = a.reached+filesAhead, a.fetched+mostFetchBytes
	}
}

// prefetch is told that a unit is about to decode some columns.
func (u unit) prefetch(src *fileio.Source, kept, pooled []wantedColumn) error {
	if u.stretch == nil || len(kept)+len(pooled) == 0 {
		return nil
	}
	a, needs := u.stretch.ahead, map[int]need{}
	a.mu.Lock()
	for _, w := range slices.Concat(kept, pooled) {
		// A search for few rows needs most columns seldom, and then fetches no more than it needs.
		n := need{a.units, w.key.Part, a.recent(a.needs[w.place].unit) && !a.slow}
		if a.needs[w.place] = n; n.usual {
			needs[w.place] = n
		}
	}
	a.mu.Unlock()
	a.advance(src.Ctx)
	return u.stretch.fetch(src, u.place, needs, true)
}
