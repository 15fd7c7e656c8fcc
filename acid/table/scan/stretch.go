package scan

import (
	"slices"
	"sync"

	"acidgate/acid/table/fileio"
	"acidgate/acid/table/format"
	"acidgate/storage"
	"acidgate/storage/datafile"
)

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

// mostFetchUnits bounds the work of finding how many units there is room for.
const mostFetchUnits = 32

// fetch has some columns of the units from first up to end.
type fetch struct {
	*fileio.Held
	columns    []int
	first, end int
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
	for next.first > max(0, place-mostFetchUnits) && wants(next.first-1) {
		next.first--
	}
	for next.end < min(len(st.units), place+mostFetchUnits) && wants(next.end) {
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

func (st *stretch) dropExpired() {
	st.mu.Lock()
	defer st.mu.Unlock()
	st.fetches = slices.DeleteFunc(st.fetches, func(f fetch) bool {
		expired := f.Expired()
		if expired {
			st.ahead.expired(f.Bytes)
		}
		return expired
	})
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
