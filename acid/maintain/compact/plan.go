package compact

import (
	"cmp"
	"slices"

	"acidgate/acid/catalog/policy"
	"acidgate/acid/meta"
	"acidgate/acid/state"
	"acidgate/acid/table/manifest"
	"acidgate/acid/table/write"
	"acidgate/acid/txn"
)

const (
	// The initiator's minor compactions leave an older range alone if it has
	// more than tierBytes, and tierRatio times the size of all after it.
	tierBytes = 64 << 10
	tierRatio = 4
)

// layout is what can be compacted in one partition: its files below the lowest
// open write id.
type layout struct {
	partition string
	// base has the base's files, or the original ones.
	base []*manifest.File
	// writes has the other files, by their range of write ids, in order.
	writes [][]*manifest.File
	// directories counts the deltas of both kinds.
	directories int
	// held says that an open write id keeps some files out.
	held bool
	// requested says that a user asked, so that original files alone are worth a base.
	requested bool
}

func (t *subject) layout(partition string) layout {
	l := layout{partition: partition}
	var deltas []*manifest.File
	for _, f := range t.data.Partitions.At(partition).Files {
		switch {
		case f.MaxWriteID >= t.open:
			l.held = true
		case isDelta(f):
			deltas = append(deltas, f)
		default:
			l.base = append(l.base, f)
		}
	}
	slices.SortFunc(deltas, func(a, b *manifest.File) int {
		return cmp.Or(cmp.Compare(a.MaxWriteID, b.MaxWriteID), cmp.Compare(a.Path, b.Path))
	})
	start := 0
	for i, f := range deltas {
		last := i == len(deltas)-1
		if last || deltas[i+1].MaxWriteID != f.MaxWriteID {
			l.writes, start = append(l.writes, deltas[start:i+1]), i+1
		}
		if last || deltas[i+1].MaxWriteID != f.MaxWriteID || deltas[i+1].Kind != f.Kind || deltas[i+1].Statement != f.Statement {
			l.directories++
		}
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

// skipTiers leaves out up to that many of the oldest ranges, where they dwarf
// what came after. Otherwise each minor compaction of a hot table would rewrite
// all that has changed since the base.
func (l *layout) skipTiers(most int) {
	for ; most > 0 && len(l.writes) > 2 && l.writes[0][0].Compacted; most-- {
		oldest, _ := measure(l.writes[0])
		if rest, _ := measure(l.writes[1:]...); oldest <= tierBytes || oldest <= tierRatio*rest {
			return
		}
		l.writes = l.writes[1:]
	}
}

// part returns the plan of a compaction, and whether it would merge anything.
func (l *layout) part(kind Type) (meta.CompactionPart, bool) {
	part := meta.CompactionPart{Partition: l.partition}
	inputs := slices.Concat(l.writes...)
	worthwhile := len(l.writes) > 1 || slices.ContainsFunc(inputs, func(f *manifest.File) bool { return f.Statement != inputs[0].Statement })
	if kind == Major {
		worthwhile = len(inputs) > 0 || l.requested && len(l.base) > 0 && l.base[0].Kind == manifest.Original
		inputs = append(inputs, l.base...)
	}
	for _, f := range inputs {
		part.HighestWriteID = max(part.HighestWriteID, f.MaxWriteID)
	}
	if !worthwhile {
		return part, false
	}
	for _, f := range inputs {
		part.Inputs = append(part.Inputs, f.Dir())
	}
	slices.Sort(part.Inputs)
	part.Inputs, part.Buckets = slices.Compact(part.Inputs), write.MergeBuckets(inputs)
	return part, true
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

// narrow drops from a pending job the parts whose inputs are no longer current,
// and returns the inputs of the others.
func (s *Service) narrow(j *job, data state.Table) (inputs [][]*manifest.File) {
	var parts []meta.CompactionPart
	for _, part := range j.Parts {
		if files := inputsOf(part, data); files != nil {
			parts, inputs = append(parts, part), append(inputs, files)
		} else {
			s.releasePart(j, part.Partition)
		}
	}
	if len(parts) > 0 && len(parts) < len(j.Parts) {
		j.Parts = parts
		s.note(j)
	}
	return inputs
}

// rival returns the job that is to compact a partition, or nil. A plan that an
// overwrite has overtaken there makes way.
func (s *Service) rival(t *subject, partition string) *job {
	l := s.ledger(t.ID)
	j := l.pending[partition]
	if j == nil || j.attempt != nil {
		return j
	}
	if p, exists := t.data.Partitions.Get(partition); exists && p.Since <= j.checked && j.checked > 0 {
		return j
	}
	if j.checked = t.version; s.narrow(j, t.data) == nil {
		s.end(j, Refused, txn.ErrInputsReplaced)
	}
	return l.pending[partition]
}
