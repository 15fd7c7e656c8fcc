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

	"acidgate/acid/table/cache"
	"acidgate/acid/table/fileio"
	"acidgate/acid/table/format"
	"acidgate/storage"
	"acidgate/storage/datafile"
)

const (
	// firstFetchBytes is the most that a new pass fetches at a time. The bound grows with what it has
	// fetched, so that one that ends early has wasted little.
	firstFetchBytes, mostFetchBytes = 4 << 20, 32 << 20
	// filesAhead is the most files that a pass works on before their turn.
	filesAhead = 16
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
	// early counts the files and stretches that have been taken up and that the pass has not reached.
	early int
	// units counts those begun, and needs says when each column was last needed from the store.
	units int
	needs map[int]need
	// fetched counts all bytes, and held those that are not yet released.
	fetched, held int64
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

// stretch is the units of one stripe that a pass reads.
type stretch struct {
	ahead *readAhead
	store storage.Store
	units []unit
	// taken and early are guarded by the readAhead.
	taken, early bool

	// mu is held during a fetch.
	mu      sync.Mutex
	done    []bool
	fetches []fetch
}

// fetch has some columns of the units from first up to end.
type fetch struct {
	*fileio.Held
	columns    []int
	first, end int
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
		if _, err := a.plan(src, file, false); err != nil || !src.Opened() {
			return err
		}
		a.advance(ctx)
		return nil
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
	*taken, *early = true, false
}

// advance starts on what comes next, in the background. Errors are left for the pass to meet.
func (a *readAhead) advance(ctx context.Context) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for a.early < min(filesAhead, 1+a.units/2+a.next/2) && a.held <= mostFetchBytes {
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
	a := st.ahead
	a.reach(&st.taken, &st.early)
	a.mu.Lock()
	defer a.mu.Unlock()
	a.units++
	return func() { st.finish(u.place) }
}

// finish releases the fetches that no unit needs any more.
func (st *stretch) finish(place int) {
	st.mu.Lock()
	defer st.mu.Unlock()
	st.done[place] = true
	st.fetches = slices.DeleteFunc(st.fetches, func(f fetch) bool {
		spent := !slices.Contains(st.done[f.first:f.end], false)
		if spent {
			f.Release()
			st.ahead.count(0, -f.Bytes)
		}
		return spent
	})
}

// count adds to the bytes, and returns how many the next fetch may have.
func (a *readAhead) count(fetched, held int64) (most int64) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.fetched, a.held = a.fetched+fetched, a.held+held
	return min(firstFetchBytes+a.fetched, mostFetchBytes)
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
		n := need{a.units, w.key.Part, a.recent(a.needs[w.place].unit)}
		if a.needs[w.place] = n; n.usual {
			needs[w.place] = n
		}
	}
	a.mu.Unlock()
	if err := u.stretch.fetch(src, u.place, needs, true); err != nil {
		return err
	}
	a.advance(src.Ctx)
	return nil
}

// fetch gets those of some columns that no fetch has for a unit, for as many units as there is room for.
// With use, src then reads from all that there is for the unit.
func (st *stretch) fetch(src *fileio.Source, place int, needs map[int]need, use bool) error {
	st.mu.Lock()
	defer st.mu.Unlock()
	if st.done[place] {
		return nil
	}
	for _, f := range st.fetches {
		if f.first <= place && place < f.end {
			for _, c := range f.columns {
				delete(needs, c)
			}
			if use {
				src.Use(f.Held)
			}
		}
	}
	s := st.ahead.scan
	lacks := func(u unit, c int) bool {
		key := s.unitColumnKey(u, c)
		key.Part = needs[c].part
		_, stored := s.storedColumn(u, c)
		return stored && !s.isCached(u, key)
	}
	next := fetch{first: place, end: place + 1}
	for c := range needs {
		if lacks(st.units[place], c) {
			next.columns = append(next.columns, c)
		}
	}
	if next.columns == nil {
		return nil
	}
	wants := func(i int) bool {
		return !st.done[i] && lacks(st.units[i], next.columns[0]) &&
			!slices.ContainsFunc(st.fetches, func(f fetch) bool { return f.first <= i && i < f.end && slices.Contains(f.columns, next.columns[0]) })
	}
	// An earlier unit may be at work on another core.
	for next.first > 0 && wants(next.first-1) {
		next.first--
	}
	for next.end < len(st.units) && wants(next.end) {
		next.end++
	}
	for most := st.ahead.count(0, 0); ; next.first, next.end = place, place+(next.end-place)/2 {
		if next.end <= place {
			return nil
		}
		var ranges []datafile.Range
		err := st.units[0].use(src, func(opened format.Stripe) (err error) {
			ranges, err = st.ranges(src, opened, next)
			return err
		})
		if err == nil {
			next.Held, err = src.Hold(ranges, most, s.Ahead)
		}
		if err != nil {
			return err
		} else if next.Held != nil {
			break
		}
	}
	st.ahead.count(next.Bytes, next.Bytes)
	if st.fetches = append(st.fetches, next); use {
		src.Use(next.Held)
	}
	return nil
}

// ranges returns the bytes that a fetch is to have.
func (st *stretch) ranges(src *fileio.Source, opened format.Stripe, f fetch) (all []datafile.Range, _ error) {
	units := st.units[f.first:f.end]
	ids := make([]int, len(f.columns))
	for i, c := range f.columns {
		ids[i], _ = st.ahead.scan.storedColumn(units[0], c)
	}
	for len(units) > 0 {
		groups := units[0].groups
		for units = units[1:]; len(units) > 0 && units[0].groups.first == groups.end; units = units[1:] {
			groups.end = units[0].groups.end
		}
		ranges, err := opened.Ranges(src, ids, groups.first, groups.end)
		if err != nil {
			return nil, err
		}
		all = append(all, ranges...)
	}
	return all, nil
}
