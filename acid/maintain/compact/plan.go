package compact

import (
	"cmp"
	"slices"

	"acidgate/acid/catalog/policy"
	"acidgate/acid/meta"
	"acidgate/acid/state"
	"acidgate/acid/table/manifest"
	"acidgate/acid/table/write"
)

const (
	// Deltas with less than both of these are tiny, and a base with largeRows is large.
	tinyRows  = 1000
	tinyBytes = 1 << 20
	largeRows = 64 << 10
	// The initiator's minor compactions leave an older range alone if it has
	// more than tierBytes, and is larger than all after it.
	tierBytes = 64 << 10
	// Such tiers leave tierRoom directories of the threshold to the output and to new deltas.
	tierRoom = 3
)

// run is the deltas of a partition between two open write ids, by their range of
// write ids, in order. One compaction can merge them.
type run [][]*manifest.File

func runOf(deltas []*manifest.File) (r run) {
	slices.SortFunc(deltas, func(a, b *manifest.File) int {
		return cmp.Or(cmp.Compare(a.MaxWriteID, b.MaxWriteID), cmp.Compare(a.Path, b.Path))
	})
	start := 0
	for i, f := range deltas {
		if i == len(deltas)-1 || deltas[i+1].MaxWriteID != f.MaxWriteID {
			r, start = append(r, deltas[start:i+1]), i+1
		}
	}
	return r
}

// directories counts the deltas of both kinds.
func (r run) directories() (n int) {
	for _, files := range r {
		for i, f := range files {
			if i == 0 || files[i-1].Kind != f.Kind || files[i-1].Statement != f.Statement {
				n++
			}
		}
	}
	return n
}

// deleted counts the delete events.
func (r run) deleted() (rows int64) {
	for _, f := range slices.Concat(r...) {
		if f.Kind == manifest.DeleteDelta {
			rows += f.Rows
		}
	}
	return rows
}

// withoutTiers leaves out the oldest ranges, up to that many directories, while each
// is larger than all that came after. So a row is rewritten only a few times, where
// otherwise each minor compaction would rewrite all that has changed since the base.
func (r run) withoutTiers(directories int) run {
	for ; len(r) > 2 && r[0][0].Compacted; r = r[1:] {
		oldest, _ := measure(r[0])
		rest, _ := measure(r[1:]...)
		if directories -= r[:1].directories(); directories < 0 || oldest <= max(tierBytes, rest) {
			break
		}
	}
	return r
}

// worthMerging reports whether a minor compaction would leave fewer directories.
func (r run) worthMerging() bool {
	return len(r) > 1 || len(r) == 1 && slices.ContainsFunc(r[0], func(f *manifest.File) bool { return f.Statement != r[0][0].Statement })
}

// layout is what can be compacted in one partition.
type layout struct {
	partition string
	// base has the base's files, or the original ones, and writes the other files
	// below the lowest open write id. later has the runs above it.
	base   []*manifest.File
	writes run
	later  []run
	// directories is that of writes.
	directories int
	// held says that an open write id keeps some files out of a major compaction.
	held bool
	// requested says that a user asked, so that original files alone are worth a base.
	requested bool
}

func (t *subject) layout(partition string) layout {
	l, deltas := layout{partition: partition}, make([][]*manifest.File, len(t.open))
	for _, f := range t.data.Partitions.At(partition).Files {
		// An id that was open may have committed since, and even have been merged into a range.
		i, wasOpen := slices.BinarySearch(t.open, f.MaxWriteID)
		l.held = l.held || i > 0 || wasOpen
		switch {
		case wasOpen || i == len(t.open):
		case !isDelta(f):
			if i == 0 {
				l.base = append(l.base, f)
			}
		case i == 0 || f.MinWriteID > t.open[i-1]:
			deltas[i] = append(deltas[i], f)
		}
	}
	l.writes = runOf(deltas[0])
	l.directories = l.writes.directories()
	for _, files := range deltas[1:] {
		l.later = append(l.later, runOf(files))
	}
	return l
}

func isDelta(f *manifest.File) bool {
	return f.Kind == manifest.Delta || f.Kind == manifest.DeleteDelta
}

func measure(groups ...[]*manifest.File) (bytes, rows int64) {
	for _, files := range groups {
		for _, f := range files {
			bytes, rows = bytes+f.Size, rows+f.Rows
		}
	}
	return bytes, rows
}

// outgrown is Hive's size rule, which needs a base.
func (l *layout) outgrown(ratio float64) bool {
	base, _ := measure(l.base)
	deltas, _ := measure(l.writes...)
	return base > 0 && float64(deltas)/float64(base) > ratio
}

// suited returns the type that the layout would gain more from.
func (l *layout) suited(limits policy.Thresholds) Type {
	if len(l.base) == 0 || l.outgrown(limits.Ratio) {
		return Major
	}
	return Minor
}

// due returns the compaction that Hive's rules call for, or "".
func (l *layout) due(limits policy.Thresholds, aborted int) Type {
	switch {
	case aborted > limits.Aborted || l.outgrown(limits.Ratio):
		return Major
	case l.directories > limits.Deltas:
		return l.suited(limits)
	}
	return ""
}

// pressure is what the initiator knows of a partition beside its files.
type pressure struct {
	aborted int
	// periodic says that the check interval has come round, busy that flushes keep
	// coming, and baseRests that the base has not rested for long enough.
	periodic, busy, baseRests bool
}

// choose returns the compaction that the initiator is to make now, or "", and whether it puts a major one off.
func (l *layout) choose(limits policy.Thresholds, p pressure) (kind Type, putOff bool) {
	kind = l.due(limits, p.aborted)
	if kind == "" || p.aborted > limits.Aborted {
		return kind, false
	}
	crowded := l.directories > limits.Deltas
	if bytes, rows := measure(l.writes...); !p.periodic && !crowded && bytes < tinyBytes && rows < tinyRows {
		return "", false
	}
	// Readers gain from a new base when it drops rows. Inserted ones read as well from a few deltas.
	_, baseRows := measure(l.base)
	pays := !p.baseRests && (p.periodic || float64(l.writes.deleted()) > limits.Ratio*float64(baseRows))
	switch {
	case kind != Major || !p.busy || baseRows < largeRows || pays:
		return kind, false
	case crowded:
		return Minor, true
	}
	return "", true
}

// parts returns the plan of a compaction, or nil if it would merge nothing. A minor one has a part for each run.
func (l *layout) parts(kind Type) []meta.CompactionPart {
	if kind == Minor {
		return l.minorParts(append([]run{l.writes}, l.later...), 0)
	}
	if len(l.writes) == 0 && (!l.requested || len(l.base) == 0 || l.base[0].Kind != manifest.Original) {
		return nil
	}
	return []meta.CompactionPart{l.part(append(slices.Concat(l.writes...), l.base...))}
}

// initiatorsParts is parts below the lowest open write id, but for the older tiers.
func (l *layout) initiatorsParts(kind Type, threshold int) []meta.CompactionPart {
	if kind == Minor {
		return l.minorParts([]run{l.writes}, threshold-tierRoom)
	}
	return l.parts(kind)
}

// crowdedRuns plans the merging of those runs above an open write id that have too many directories.
func (l *layout) crowdedRuns(threshold int) []meta.CompactionPart {
	return l.minorParts(slices.DeleteFunc(slices.Clone(l.later), func(r run) bool { return r.directories() <= threshold }), threshold-tierRoom)
}

func (l *layout) minorParts(runs []run, tierDirectories int) (parts []meta.CompactionPart) {
	for _, r := range runs {
		if r = r.withoutTiers(tierDirectories); r.worthMerging() {
			parts = append(parts, l.part(slices.Concat(r...)))
		}
	}
	return parts
}

func (l *layout) part(inputs []*manifest.File) meta.CompactionPart {
	part := meta.CompactionPart{Partition: l.partition, Buckets: write.MergeBuckets(inputs)}
	for _, f := range inputs {
		part.HighestWriteID, part.Inputs = max(part.HighestWriteID, f.MaxWriteID), append(part.Inputs, f.Dir())
	}
	slices.Sort(part.Inputs)
	part.Inputs = slices.Compact(part.Inputs)
	return part
}

// emptyPart is the record of a request that had nothing to merge.
func (l *layout) emptyPart(kind Type) meta.CompactionPart {
	seen := slices.Concat(l.writes...)
	if kind == Major {
		seen = append(seen, l.base...)
	}
	return meta.CompactionPart{Partition: l.partition, HighestWriteID: l.part(seen).HighestWriteID}
}

// inputsOf returns the files of a plan's part, or nil unless all are current.
func inputsOf(part meta.CompactionPart, data state.Table) (files []*manifest.File) {
	found := map[string]bool{}
	for _, f := range data.Partitions.At(part.Partition).Files {
		if _, planned := slices.BinarySearch(part.Inputs, f.Dir()); planned {
			files, found[f.Dir()] = append(files, f), true
		}
	}
	if len(found) < len(part.Inputs) {
		return nil
	}
	return files
}
