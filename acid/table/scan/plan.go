package scan

import (
	"context"
	"slices"
	"sync"

	"acidgate/acid/table/cache"
	"acidgate/acid/table/fileio"
	"acidgate/acid/table/format"
	"acidgate/acid/table/manifest"
	"acidgate/storage/datafile"
)

// unitRows is the most rows in a chunk, and in a unit of work unless a single
// row group has more.
const unitRows = 128 << 10

// unitBytes is about the most that a unit decodes to, with the same exception.
const unitBytes = 32 << 20

// rowBytes returns what an average row of a file decodes to.
func rowBytes(f *format.Footer) float64 {
	return max(1, float64(f.DecodedBytes)/float64(max(1, f.Rows)))
}

// groupsPerBlock returns how many of a file's row groups make a full unit.
func groupsPerBlock(f *format.Footer) int {
	rows := min(unitRows, unitBytes/rowBytes(f))
	return max(1, int(rows)/max(1, f.Stride))
}

// unit is a run of row groups that is decoded in one go. A stripe is cut into
// the same blocks whatever the filters, and a unit lies within one block, so a
// scan that skips can use what a full scan has cached.
type unit struct {
	*stripe
	groups, block span
	// stretch is set in a pass that reads ahead, and place is then the unit's in it.
	stretch *stretch
	place   int
}

// span is the row groups from first up to end.
type span struct{ first, end int }

// stripe is what the units of one stripe share.
type stripe struct {
	*scanFile
	key    cache.FileKey
	footer *footer
	number int

	// shared is from sharedStripes.
	shared *cache.Cache

	mu     sync.Mutex
	opened format.Stripe
}

func (s *stripe) open(src *fileio.Source) (_ format.Stripe, err error) {
	src.Known = true
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.opened == nil {
		s.opened, err = cache.Load(s.shared, s.cacheKey(), func() (format.Stripe, int64, error) {
			opened, err := s.footer.OpenStripe(src, s.number)
			if err != nil {
				return nil, 0, err
			}
			return opened, opened.MemorySize(), nil
		})
	}
	return s.opened, err
}

// sharedStripes returns where the stripes that a scan decodes are kept, or nil. Their dictionaries
// are worth room in the cache only if it takes requests to open them again.
func (s *Scan) sharedStripes() *cache.Cache {
	if s.Cache != nil && fileio.IsRemote(s.Store) {
		return s.Cache
	}
	return s.metadata
}

// use opens the stripe for some work, and then counts what that has loaded.
func (s *stripe) use(src *fileio.Source, work func(format.Stripe) error) error {
	opened, err := s.open(src)
	if err != nil {
		return err
	}
	size := opened.MemorySize()
	if err = work(opened); opened.MemorySize() != size {
		s.shared.Put(s.cacheKey(), opened, opened.MemorySize())
	}
	return err
}

func (s *stripe) cacheKey() cache.Key {
	return cache.Key{File: s.key, Part: cache.StripePart, Stripe: s.number, Variant: s.footer.variant}
}

// rows returns where row groups start in the file, and how many rows they have.
func (s *stripe) rows(groups span) (first int64, n int) {
	return s.footer.GroupRows(s.number, groups.first, groups.end)
}

// plan returns the units of a file that can hold a wanted row.
func (s *Scan) plan(ctx context.Context, f *scanFile, groups *Tally) (units []unit, err error) {
	err = fileio.WithSource(ctx, s.storeOf(f.File), f.File, func(src *fileio.Source) error {
		units, err = s.planFrom(src, f, groups)
		return err
	})
	return units, err
}

// eachUnit visits the units that plan returns, and opens the file once at most.
func (s *Scan) eachUnit(ctx context.Context, f *scanFile, visit func(*fileio.Source, unit) error) error {
	return fileio.WithSource(ctx, s.storeOf(f.File), f.File, func(src *fileio.Source) error {
		units, err := s.planFrom(src, f, &Tally{})
		for i := 0; i < len(units) && err == nil; i++ {
			err = visit(src, units[i])
		}
		return err
	})
}

func (s *Scan) planFrom(src *fileio.Source, f *scanFile, groups *Tally) (units []unit, _ error) {
	key := cache.FileKeyOf(s.Table.ID, f.File)
	footer, err := s.footer(src, key)
	if err != nil {
		return nil, err
	}
	var tests []datafile.Predicate
	if f.Kind != manifest.DeleteDelta {
		tests = s.predicates.forFile(f.File, footer)
	}
	perBlock, shared := groupsPerBlock(footer.Footer), s.sharedStripes()
	for i, info := range footer.Stripes {
		if info.Rows == 0 {
			continue
		}
		st := &stripe{scanFile: f, key: key, footer: footer, number: i, shared: shared}
		wanted, err := s.matchGroups(src, st, tests)
		if err != nil {
			return nil, err
		}
		for g := range info.Groups {
			switch start := g - g%perBlock; {
			case !groups.count(wanted == nil || wanted[g]):
			case g > start && (wanted == nil || wanted[g-1]):
				units[len(units)-1].groups.end++
			default:
				units = append(units, unit{stripe: st, groups: span{g, g + 1}, block: span{start, min(start+perBlock, info.Groups)}})
			}
		}
	}
	return units, nil
}

// matchGroups says which row groups of a stripe may pass; nil means all.
func (s *Scan) matchGroups(src *fileio.Source, st *stripe, tests []datafile.Predicate) ([]bool, error) {
	groups := st.footer.Stripes[st.number].Groups
	switch {
	case len(tests) == 0:
		return nil, nil
	case !st.footer.StripeMayMatch(st.number, tests):
		return make([]bool, groups), nil
	}
	var matches []bool
	err := s.withKeptStripe(src, st, func(opened format.Stripe) (err error) {
		matches, err = opened.MatchGroups(src, tests)
		return err
	})
	return matches, err
}

// withKeptStripe is for work that reads little, so that opening the stripe and loading its
// indexes would be most of its cost. The cache keeps the stripe, with all that it has loaded.
func (s *Scan) withKeptStripe(src *fileio.Source, st *stripe, work func(format.Stripe) error) (err error) {
	if s.Cache == nil {
		return st.use(src, work)
	}
	src.Known = true
	key, size := st.cacheKey(), int64(-1)
	opened, held := cache.Get[format.Stripe](s.Cache, key)
	if held {
		size = opened.MemorySize()
	} else if opened, err = st.footer.OpenStripe(src, st.number); err != nil {
		return err
	}
	if err = work(opened); opened.MemorySize() != size {
		s.Cache.Put(key, opened, opened.MemorySize())
	}
	return err
}

// forFile returns the tests of those columns that a file stores as they are
// read, and whose statistics can be trusted.
func (ps predicates) forFile(file *manifest.File, f *footer) (tests []datafile.Predicate) {
	for _, p := range ps.data {
		trusted := f.Own || file.Audited && !slices.Contains(file.Misindexed, p.column.ID)
		if stored := f.columns[p.column.ID]; stored != nil && trusted && p.maySkipIn(file) && stored.SharesStatistics(p.column.Type) {
			p.test.Column = stored.Column
			tests = append(tests, p.test)
		}
	}
	return tests
}
