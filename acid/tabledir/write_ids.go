package tabledir

// Write ids.
//
// An id is open from Dir.NewWriteID until its commit is visible, or Aborted. Ids
// come from a lease, which costs one sync for leaseSize of them.
// The directory's record lists as unsettled the open ids, the aborted ones that have not
// been swept, and the rest of the lease. After a crash, those of them that no commit
// record names are aborted, and the cleaner sweeps the directory for their
// files. One id of each lease is never used, so a crash always leads to a sweep.

import (
	"iter"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"acidgate/acid/meta"
	"acidgate/acid/state"
	"acidgate/acid/table/manifest"
)

const leaseSize = 256

// WriteIDs hands out a table's write ids, and knows what has become of each.
type WriteIDs struct {
	at     *placement
	record *record
	// inherited is the last id that an earlier process may have used.
	inherited manifest.WriteID
	// unwritten says that the table was adopted, and has had no write id since.
	unwritten atomic.Bool

	mu sync.Mutex
	// last is the last id handed out.
	last, leased manifest.WriteID
	// leaseAt is where the log has the lease, unless that was deferred.
	leaseAt       meta.Position
	leaseDeferred bool
	// open are for writes to files, and buffered for buffered writes that are being committed.
	open, buffered []manifest.WriteID
	aborted        []meta.WriteRange
	// run is the latest consecutive ids that NewBuffered has given.
	run meta.WriteRange
	// clients has the ids under which a metastore client has written, and whether it still may.
	clients map[manifest.WriteID]bool
}

// load takes a record whose unsettled ids have all aborted.
func (ids *WriteIDs) load(record meta.Directory) {
	ids.last, ids.leased, ids.inherited, ids.aborted = record.Leased, record.Leased, record.Leased, slices.Clone(record.Unsettled)
	ids.unwritten.Store(record.Unwritten)
	ids.at.mark(abortedWrites, len(ids.aborted) > 0)
}

// lease returns the change that records the ids as they stand, with a lease up to one.
func (ids *WriteIDs) lease(leased manifest.WriteID) func(*meta.Directory) {
	unsettled := slices.Clone(ids.aborted)
	for _, w := range slices.Concat(ids.open, ids.buffered) {
		unsettled = append(unsettled, meta.WriteRange{First: w, Last: w})
	}
	if ids.last < leased {
		unsettled = append(unsettled, meta.WriteRange{First: ids.last + 1, Last: leased})
	}
	return func(r *meta.Directory) { r.Leased, r.Unsettled, r.Unwritten = leased, unsettled, ids.unwritten.Load() }
}

func (ids *WriteIDs) appendLease(leased manifest.WriteID) error {
	p, err := ids.record.append(ids.lease(leased))
	if err == nil {
		ids.leased, ids.leaseAt, ids.leaseDeferred = leased, p, false
	}
	return err
}

// next opens an id above all earlier ones, for a write to files.
func (ids *WriteIDs) next() (manifest.WriteID, error) {
	ids.mu.Lock()
	if ids.unwritten.Store(false); ids.last+1 >= ids.leased || ids.leaseDeferred {
		if err := ids.appendLease(ids.last + leaseSize); err != nil {
			ids.mu.Unlock()
			return 0, err
		}
	}
	ids.last++
	w, leaseAt := ids.last, ids.leaseAt
	ids.open = append(ids.open, w)
	ids.mu.Unlock()
	if err := ids.record.await(leaseAt); err != nil {
		ids.Unused(w)
		return 0, err
	}
	ids.at.registry.notes.add(ids.at.writeNote(w))
	return w, nil
}

// NewBuffered opens an id above all earlier ones, for a commit that is the next
// to be appended to the log. A new lease rides along with that.
func (ids *WriteIDs) NewBuffered() (manifest.WriteID, error) {
	ids.mu.Lock()
	defer ids.mu.Unlock()
	if ids.last+1 >= ids.leased {
		if err := ids.record.put(ids.lease(ids.last + leaseSize)); err != nil {
			return 0, err
		}
		ids.leased, ids.leaseDeferred = ids.last+leaseSize, true
	}
	ids.run = meta.WriteRange{First: ids.lastDirect() + 1, Last: ids.last + 1}
	ids.last++
	ids.buffered = append(ids.buffered, ids.last)
	return ids.last, nil
}

// continueAfter makes the ids of a table that is being adopted start above one.
func (ids *WriteIDs) continueAfter(highest manifest.WriteID) {
	ids.mu.Lock()
	defer ids.mu.Unlock()
	ids.last, ids.leased = highest, highest
	ids.unwritten.Store(true)
	ids.record.set(ids.lease(highest))
}

// skipTo durably passes over the ids up to one that files of others have.
func (ids *WriteIDs) skipTo(highest manifest.WriteID) error {
	ids.mu.Lock()
	var err error
	if ids.last = max(ids.last, highest); ids.last > ids.leased {
		err = ids.appendLease(ids.last)
	}
	leaseAt := ids.leaseAt
	ids.mu.Unlock()
	if err != nil {
		return err
	}
	return ids.record.await(leaseAt)
}

// endLease gives back the ids that were not handed out.
func (ids *WriteIDs) endLease() error {
	ids.mu.Lock()
	defer ids.mu.Unlock()
	if ids.last == ids.leased {
		return nil
	}
	ids.leased = ids.last
	_, err := ids.record.update(ids.lease(ids.leased))
	return err
}

func (ids *WriteIDs) close(ended []manifest.WriteID) {
	closed := func(w manifest.WriteID) bool { return slices.Contains(ended, w) }
	ids.open, ids.buffered = slices.DeleteFunc(ids.open, closed), slices.DeleteFunc(ids.buffered, closed)
}

func (ids *WriteIDs) committed(valid []manifest.WriteID) {
	ids.mu.Lock()
	defer ids.mu.Unlock()
	ids.close(valid)
	for _, w := range valid {
		delete(ids.clients, w)
	}
}

// swept forgets the first aborted ids, whose files are gone.
func (ids *WriteIDs) swept(ranges []meta.WriteRange) error {
	if len(ranges) == 0 {
		return nil
	}
	for w := range idsIn(ranges) {
		if err := ids.at.removeWriteNotes(w); err != nil {
			return err
		}
	}
	ids.mu.Lock()
	defer ids.mu.Unlock()
	maps.DeleteFunc(ids.clients, func(w manifest.WriteID, writing bool) bool { return !writing && inRanges(ranges, w) })
	ids.aborted = ids.aborted[len(ranges):]
	ids.at.mark(abortedWrites, len(ids.aborted) > 0)
	return ids.record.put(ids.lease(ids.leased))
}

// Settle returns a write id up to which each has committed, or has aborted and
// been swept. Their records may go after this call: under an older record of the
// directory, recovery would take an id that has none for aborted.
func (ids *WriteIDs) Settle() (manifest.WriteID, error) {
	ids.mu.Lock()
	defer ids.mu.Unlock()
	if ids.at.retired() {
		return 0, nil
	}
	lowest := slices.Min(slices.Concat(ids.open, ids.buffered, []manifest.WriteID{ids.last + 1}))
	for _, r := range ids.aborted {
		lowest = min(lowest, r.First)
	}
	if stored, err := ids.record.update(ids.lease(ids.leased)); !stored || err != nil {
		return 0, err
	}
	return lowest - 1, nil
}

// writesToFiles are the ids that may have files and no commit, at one moment.
type writesToFiles struct {
	last    manifest.WriteID
	open    []manifest.WriteID
	aborted []meta.WriteRange
}

func (ids *WriteIDs) now() writesToFiles {
	ids.mu.Lock()
	defer ids.mu.Unlock()
	return writesToFiles{ids.last, slices.Clone(ids.open), slices.Clone(ids.aborted)}
}

// covers reports whether an id was unsettled at some moment or has been handed out since,
// or a metastore client may still write under it.
func (ids *WriteIDs) covers(w manifest.WriteID, since writesToFiles) bool {
	ids.mu.Lock()
	defer ids.mu.Unlock()
	return since.last < w && w <= ids.last || slices.Contains(since.open, w) || inRanges(since.aborted, w) || ids.clients[w]
}

func (ids *WriteIDs) isClients(w manifest.WriteID) bool {
	ids.mu.Lock()
	defer ids.mu.Unlock()
	_, found := ids.clients[w]
	return found
}

// Valid returns the write ids by which a reader that lists the directory
// sees exactly the state that latest returns, once its buffer has been flushed.
//
// The watermark is never the id of a buffered write that the state lacks, so no
// later flush makes a range across it. Trino would read all of such a range.
func (ids *WriteIDs) Valid(latest func() *state.State) manifest.ValidWriteIDs {
	ids.mu.Lock()
	valid := manifest.ValidWriteIDs{Open: slices.Clone(ids.open)}
	valid.Aborted = slices.Collect(idsIn(ids.aborted))
	data := latest().Tables.At(ids.at.id)
	valid.HighWatermark = max(ids.lastDirect(), data.Buffer.Last())
	var committing []manifest.WriteID
	for _, w := range ids.buffered {
		if data.Buffer.Last() < w && w < valid.HighWatermark {
			committing = append(committing, w)
		}
	}
	ids.mu.Unlock()
	valid.Open = slices.Sorted(slices.Values(append(valid.Open, committing...)))
	// An id stays open for a moment after its commit is visible, and by then a
	// later commit may have built on it. Nothing can replace its files meanwhile.
	for _, p := range data.Partitions.All() {
		for _, f := range p.Files {
			if len(valid.Open) == 0 {
				return valid
			}
			if i, open := slices.BinarySearch(valid.Open, f.MaxWriteID); open {
				valid.Open = slices.Delete(valid.Open, i, i+1)
			}
		}
	}
	return valid
}

// Unswept reports whether writes that aborted may have left files.
func (ids *WriteIDs) Unswept() bool {
	ids.mu.Lock()
	defer ids.mu.Unlock()
	return len(ids.aborted) > 0
}

// ByClient says that the files of a write id are a metastore client's, and whether
// more may come. Until it says that none will, they never count as foreign.
func (ids *WriteIDs) ByClient(w manifest.WriteID, writing bool) {
	ids.mu.Lock()
	defer ids.mu.Unlock()
	ids.clients[w] = writing
}

// Reopen takes back a write id that Load has counted as aborted, since its
// transaction goes on. It comes before the cleaner starts.
func (ids *WriteIDs) Reopen(w manifest.WriteID) {
	ids.mu.Lock()
	defer ids.mu.Unlock()
	var aborted []meta.WriteRange
	for _, r := range ids.aborted {
		for _, part := range []meta.WriteRange{{First: r.First, Last: min(r.Last, w-1)}, {First: max(r.First, w+1), Last: r.Last}} {
			if part.First <= part.Last {
				aborted = append(aborted, part)
			}
		}
	}
	ids.aborted, ids.open = aborted, append(ids.open, w)
	slices.Sort(ids.open)
	ids.at.mark(abortedWrites, len(ids.aborted) > 0)
}

// Unsettled reports whether a write id is open, or has aborted and may still have files.
func (ids *WriteIDs) Unsettled(w manifest.WriteID) bool {
	ids.mu.Lock()
	defer ids.mu.Unlock()
	return inRanges(ids.aborted, w) || slices.Contains(ids.open, w)
}

// Open returns the open write ids in order, and then the next that will be
// handed out. Any other below that has aborted, or has committed and is visible.
func (ids *WriteIDs) Open() []manifest.WriteID {
	ids.mu.Lock()
	defer ids.mu.Unlock()
	return append(slices.Sorted(slices.Values(slices.Concat(ids.open, ids.buffered))), ids.last+1)
}

// lastDirect returns the last id that may belong to a write that was not buffered.
func (ids *WriteIDs) lastDirect() manifest.WriteID {
	if ids.last > 0 && ids.last == ids.run.Last {
		return ids.run.First - 1
	}
	return ids.last
}

// Unused gives back an id under which nothing was written or appended.
func (ids *WriteIDs) Unused(id manifest.WriteID) {
	ids.mu.Lock()
	defer ids.mu.Unlock()
	ids.close([]manifest.WriteID{id})
}

// Aborted says that open write ids will never commit.
func (ids *WriteIDs) Aborted(ended []manifest.WriteID) {
	ids.mu.Lock()
	defer ids.mu.Unlock()
	ids.close(ended)
	for _, w := range ended {
		ids.aborted = append(ids.aborted, meta.WriteRange{First: w, Last: w})
	}
	ids.at.mark(abortedWrites, len(ids.aborted) > 0)
}

func inRanges(ranges []meta.WriteRange, w manifest.WriteID) bool {
	return slices.ContainsFunc(ranges, func(r meta.WriteRange) bool { return r.First <= w && w <= r.Last })
}

func idsIn(ranges []meta.WriteRange) iter.Seq[manifest.WriteID] {
	return func(yield func(manifest.WriteID) bool) {
		for _, r := range ranges {
			for w := r.First; w <= r.Last; w++ {
				if !yield(w) {
					return
				}
			}
		}
	}
}
