package manifest

import (
	"encoding/binary"
	"iter"
	"slices"
)

// Flushed reports whether a flush of the memtable wrote the file.
func (f *File) Flushed() bool { return len(f.Commits) > 0 }

// Writes yields the write id and the version of each commit that has events in a
// flushed file, oldest first.
func (f *File) Writes() iter.Seq2[WriteID, int64] {
	return func(yield func(WriteID, int64) bool) {
		var id WriteID
		var version int64
		for rest := f.Commits; len(rest) > 0; {
			var steps [2]uint64
			for i := range steps {
				step, size := binary.Uvarint(rest)
				if size <= 0 {
					return
				}
				steps[i], rest = step, rest[size:]
			}
			if id, version = id+WriteID(steps[0]), version+int64(steps[1]); !yield(id, version) {
				return
			}
		}
	}
}

// ValidAt returns the Spec.Valid for the files that a table had at a version.
// It hides the later commits in flushed ones, and is nil if there are none.
func ValidAt(files []*File, version int64) *ValidWriteIDs {
	var valid ValidWriteIDs
	for _, f := range files {
		if !f.Flushed() {
			valid.HighWatermark = max(valid.HighWatermark, f.MaxWriteID)
		}
		for id, v := range f.Writes() {
			if v > version {
				valid.Open = append(valid.Open, id)
			} else {
				valid.HighWatermark = max(valid.HighWatermark, id)
			}
		}
	}
	if valid.Open == nil {
		return nil
	}
	valid.Open = slices.DeleteFunc(valid.Open, func(id WriteID) bool { return id > valid.HighWatermark })
	slices.Sort(valid.Open)
	valid.Open = slices.Compact(valid.Open)
	return &valid
}
