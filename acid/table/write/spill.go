package write

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sort"

	"acidgate/acid/table/fileio"
	"acidgate/acid/table/hive"
	"acidgate/acid/table/manifest"
)

// spill is the rows numbered from up to to, in staged files.
type spill struct {
	from, to int64
	writeID  manifest.WriteID
	// files are deltas but for their paths. Laid end to end, files[i] begins
	// at row starts[i].
	files  []*manifest.File
	starts []int32
	// places gives, for each row by its number, its place among those. It is
	// nil if nothing can refer to a row by its number.
	places []int32
	// dropped is the rows that were rolled back, or nil. The set is never changed.
	dropped *manifest.RowSet
}

// identity returns the final identity of the row with that number.
func (s *spill) identity(row int64) manifest.RowID {
	place := s.places[row-s.from]
	i := sort.Search(len(s.starts), func(i int) bool { return s.starts[i] > place }) - 1
	return s.files[i].Series().RowID(uint64(s.files[i].Sequence.FirstRow + int64(place-s.starts[i])))
}

// collect adds to a set those of the rows numbered from up to to that lie in
// the spill and in a wanted partition.
func (s *spill) collect(into *manifest.RowSet, from, to int64, wanted func(partition string) bool) {
	if from <= s.from && to >= s.to {
		for _, f := range s.files {
			if wanted(f.Partition) {
				into.AddFile(f)
			}
		}
		return
	}
	for row := max(from, s.from); row < min(to, s.to); row++ {
		if id := s.identity(row); wanted(id.Partition) {
			into.Add(id)
		}
	}
}

// settled returns a set in which the rows that have been spilled have their final identities.
func (p *Set) settled(rows *manifest.RowSet) *manifest.RowSet {
	if len(p.spills) == 0 || !rows.Any(manifest.Series.IsProvisional) {
		return rows
	}
	settled := rows.Where(func(key manifest.Series) bool { return !key.IsProvisional() })
	for id := range rows.Where(manifest.Series.IsProvisional).All() {
		if i := sort.Search(len(p.spills), func(i int) bool { return p.spills[i].to > id.Row }); i < len(p.spills) {
			id = p.spills[i].identity(id.Row)
		}
		settled.Add(id)
	}
	return settled
}

// setSpills leaves the views that have been given out as they are.
func (p *Set) setSpills(spills []*spill) {
	p.spills, p.spilled, p.dropped, p.view = spills, nil, nil, nil
	for _, s := range spills {
		if p.spilled = append(p.spilled, s.files...); s.dropped != nil {
			p.dropped = append(p.dropped, s.dropped)
		}
	}
}

// nextDeltas returns the entries of the next delta files of a write, in those
// slots. Statement numbers and row ids count on from the write's spills.
func (p *Set) nextDeltas(w manifest.WriteID, slots []manifest.Slot) []*manifest.File {
	statements, rowIDs := map[string]int{}, map[manifest.Slot]int64{}
	for _, f := range p.spilled {
		if f.MaxWriteID == w {
			statements[f.Partition] = f.Statement + 1
			rowIDs[manifest.Slot{Partition: f.Partition, Bucket: f.Bucket}] = f.Sequence.FirstRow + f.Rows
		}
	}
	files := make([]*manifest.File, len(slots))
	for i, s := range slots {
		files[i] = newFile(manifest.Delta, w, s, statements[s.Partition])
		files[i].Sequence.FirstRow = rowIDs[s]
	}
	return files
}

// newFile returns the entry of a file that is yet to be written.
func newFile(kind manifest.Kind, w manifest.WriteID, s manifest.Slot, statement int) *manifest.File {
	f := &manifest.File{
		Partition: s.Partition, Kind: kind, Bucket: s.Bucket, MinWriteID: w, MaxWriteID: w,
		Statement: statement, Plain: kind == manifest.Original,
	}
	if kind != manifest.DeleteDelta {
		f.Sequence = &manifest.Sequence{Bucket: hive.BucketField(s.Bucket, 0)}
	}
	f.Path = hive.FinalPath(f)
	return f
}

// Spill moves the rows that are in memory to files in StagingDir(w). They keep
// that write id, so it must be above any base in their partitions, and must
// commit together with WriteFiles's. On an error the rows stay in memory.
func (p *Set) Spill(ctx context.Context, w manifest.WriteID) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.batches) == 0 {
		return nil
	}
	if err := p.checkWriteID(w); err != nil {
		return err
	}
	// Deleted rows are written too, since a rollback may bring them back.
	arranged, err := p.arrange(nil)
	if err != nil {
		return err
	}
	slots := slices.SortedFunc(maps.Keys(arranged.rows), manifest.CompareSlots)
	s := &spill{from: p.batches[0].First, to: p.next, writeID: w, files: p.nextDeltas(w, slots)}
	jobs := make([]fileio.Job, len(slots))
	for i, f := range s.files {
		f.Path = fmt.Sprintf("%s/%06d", hive.StagingDir(w), len(p.staged))
		p.staged = append(p.staged, f.Path)
		jobs[i] = p.writeJob(f, func(_ context.Context, w *fileWriter) error { return arranged.writeTo(w, slots[i]) })
	}
	if err := fileio.RunJobs(ctx, jobs); err != nil {
		return err
	}

	if p.observed {
		s.places = make([]int32, s.to-s.from)
	}
	var start int32
	for _, key := range slots {
		s.starts = append(s.starts, start)
		if p.observed {
			for i, row := range arranged.rows[key] {
				s.places[row] = start + int32(i)
			}
		}
		start += int32(len(arranged.rows[key]))
	}
	p.setSpills(append(p.spills, s))
	p.replaceBatches(0, nil)
	p.bytes, p.observed = 0, false
	p.deleted, p.log = *p.settled(&p.deleted), slices.Clone(p.log)
	for i := range p.log {
		p.log[i].deleted = p.settled(p.log[i].deleted)
	}
	p.edits++
	return nil
}

// SpillEmpty gives each of the partitions a delta with no rows, as a spill of
// that write. Nothing may have been inserted.
func (p *Set) SpillEmpty(ctx context.Context, w manifest.WriteID, partitions []string) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	// It takes up a row number, so that it counts as a change.
	s := &spill{from: p.next, to: p.next + 1, writeID: w}
	var jobs []fileio.Job
	for _, name := range partitions {
		f := newFile(manifest.Delta, w, manifest.Slot{Partition: name, Bucket: 0}, 0)
		f.Path = fmt.Sprintf("%s/%06d", hive.StagingDir(w), len(p.staged))
		p.staged, s.files = append(p.staged, f.Path), append(s.files, f)
		jobs = append(jobs, p.writeJob(f, func(context.Context, *fileWriter) error { return nil }))
	}
	if err := fileio.RunJobs(ctx, jobs); err != nil {
		return err
	}
	p.setSpills(append(p.spills, s))
	p.next = s.to
	return nil
}
