package scan

import (
	"slices"
	"strings"

	"acidgate/acid/table/cache"
	"acidgate/acid/table/fileio"
	"acidgate/acid/table/index"
	"acidgate/acid/table/manifest"
	"acidgate/sql/types"
)

// blockRows says which rows of one block are dead, and what their identities are.
type blockRows struct {
	file   *scanFile
	number int
	block  *block
	// dead and runs are set once they are needed.
	dead    manifest.RowMask
	hasDead bool
	runs    *manifest.RunIndex
}

// rowsAt returns the block that has a row of a file, and the row's place in it.
func (q *Search) rowsAt(f *scanFile, row int64) (_ *blockRows, place int, err error) {
	r := &q.files.rows
	if r.file != f || row < r.block.first || row >= r.block.first+int64(r.block.rows()) {
		layout, err := q.layoutOf(f)
		if err != nil {
			return nil, 0, err
		}
		number := layout.blockOf(row)
		*r = blockRows{file: f, number: number, block: &layout.blocks[number]}
	}
	return r, int(row - r.block.first), nil
}

// withUnit runs work on a block, as a scan would.
func (q *Search) withUnit(r *blockRows, work func(*Scan, *fileio.Source, unit) error) error {
	if err := q.ctx.Err(); err != nil {
		return err
	}
	units, err := q.unitsOf(r.file)
	if err != nil {
		return err
	}
	s := q.scan()
	return fileio.WithSource(q.ctx, s.storeOf(r.file.File), r.file.File, func(src *fileio.Source) error { return work(s, src, units[r.number]) })
}

// isDead reports whether a delete delta removes a row of the block, or its write did not commit.
func (q *Search) isDead(r *blockRows, place int) (_ bool, err error) {
	f := r.file
	if f.deletes == nil && len(f.Aborted) == 0 {
		return false, nil
	}
	if held := r.block.masks.Get(); !r.hasDead && held != nil && f.deletes != nil {
		if best := held.best(f.deletes.digestsOf(q.Table, nil)); best != nil && best.files == len(f.deletes.files) {
			r.dead, r.hasDead = best.RowMask, true
		}
	}
	if !r.hasDead {
		err = q.withUnit(r, func(s *Scan, src *fileio.Source, u unit) (err error) {
			r.dead, err = s.deadRows(src, u)
			r.block.masks.Bind(s.Cache, s.maskKey(u))
			return err
		})
		r.hasDead = err == nil
	}
	return r.dead.Dropped(place), err
}

// rowID returns the identity of a row of the block.
func (q *Search) rowID(r *blockRows, place int) (id manifest.RowID, err error) {
	if f := r.file; f.Sequence != nil {
		return f.Series().RowID(uint64(f.Sequence.FirstRow + r.block.first + int64(place))), nil
	}
	if r.runs == nil {
		r.runs = r.block.runs.Get()
	}
	if r.runs == nil {
		err = q.withUnit(r, func(s *Scan, src *fileio.Source, u unit) (err error) {
			r.runs, err = s.runs(src, u)
			r.block.runs.Bind(s.Cache, u.partKey(cache.RunsPart))
			return err
		})
		if err != nil {
			return id, err
		}
	}
	return r.runs.At(place).In(r.file.Partition), nil
}

// walkFile finds the live rows in an index of a file's rows from first on.
func (q *Search) walkFile(f *scanFile, x *index.Sorted, first int64) (err error) {
	q.walk(x, q.Version, func(probe, row int) (verdict index.Verdict) {
		if err == nil {
			verdict, err = q.visit(hit{segment: f, row: first + int64(row), probe: int32(probe)}, f)
		}
		if err != nil {
			return index.Stop
		}
		return verdict
	})
	return err
}

// visit adds a row of a file to the hits, unless it is deleted.
func (q *Search) visit(h hit, f *scanFile) (index.Verdict, error) {
	r, place, err := q.rowsAt(f, h.row)
	if err != nil {
		return index.Stop, err
	}
	if dead, err := q.isDead(r, place); dead || err != nil {
		return index.Dead, err
	}
	hidden := false
	if q.memtable.DeletesFromFiles() || q.WriteSet.Deleted != nil {
		id, err := q.rowID(r, place)
		if err != nil || q.memtable.Deletes(id) {
			return index.Dead, err
		}
		hidden = q.hides(id)
	}
	if q.files.spilled && (hidden || q.add(h)) || !q.files.spilled && q.addCommitted(h, hidden) {
		return index.Next, nil
	}
	return index.Stop, nil
}

func (f *scanFile) read(q *Search, h *hit, into []types.Value) error {
	r, place, err := q.rowsAt(f, h.row)
	if err != nil {
		return err
	}
	var id manifest.RowID
	hasID := false
	for i, column := range q.columns {
		if column < 0 {
			if !hasID {
				if id, err = q.rowID(r, place); err != nil {
					return err
				}
			}
			into[i], hasID = id.Value(column), true
			continue
		}
		if v := q.knownValue(h, column); v != nil {
			if into[i] = *v; v.Str() != "" {
				into[i] = types.NewString(strings.Clone(v.Str()))
			}
			continue
		}
		values, at, err := q.columnAt(r, h, place, column)
		if err != nil {
			return err
		}
		into[i] = types.ValueAt(q.Table.Columns[column].Type, values, at)
	}
	return nil
}

// knownValue returns a column of a hit that its probe gives, or nil. That spares reading the key.
func (q *Search) knownValue(h *hit, column int) *types.Value {
	prefix := q.probes[h.probe].prefix
	i := slices.Index(q.places[:len(prefix)], column)
	if i < 0 {
		return nil
	}
	// In these types, values that are equal may yet differ.
	if t := q.types[i]; t.IsFloat() || t.IsNested() || t.Kind == types.Numeric || t.Kind == types.Char || t.Kind == types.JSONB {
		return nil
	}
	return &prefix[i]
}
