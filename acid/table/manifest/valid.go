package manifest

import "slices"

// ValidWriteIDs is Hive's snapshot of a table: a write counts if it is at or
// below the high watermark, and neither open nor aborted.
type ValidWriteIDs struct {
	HighWatermark WriteID
	Open, Aborted []WriteID
}

// Count returns how many ids from low to high are valid. Nil holds all.
func (v *ValidWriteIDs) Count(low, high WriteID) int64 {
	if v == nil {
		return int64(max(high-low+1, 0))
	}
	high = min(high, v.HighWatermark)
	invalid := slices.DeleteFunc(slices.Concat(v.Open, v.Aborted), func(w WriteID) bool { return w < low || w > high })
	slices.Sort(invalid)
	return int64(max(high-low+1, 0)) - int64(len(slices.Compact(invalid)))
}

// Has reports whether a write counts.
func (v *ValidWriteIDs) Has(w WriteID) bool {
	return v == nil || w <= v.HighWatermark && !slices.Contains(v.Open, w) && !slices.Contains(v.Aborted, w)
}

// HasAll reports whether every event of a file counts.
func (v *ValidWriteIDs) HasAll(f *File) bool {
	return v.Count(f.MinWriteID, f.MaxWriteID) == int64(f.MaxWriteID-f.MinWriteID+1)
}

// DropInvalid drops the events whose writes do not count, or are among those aborted.
func (v *ValidWriteIDs) DropInvalid(mask *RowMask, writers []int64, aborted []WriteID) {
	valid := true
	for i, w := range writers {
		if i == 0 || w != writers[i-1] {
			valid = v.Has(WriteID(w)) && !slices.Contains(aborted, WriteID(w))
		}
		if !valid {
			mask.Drop(i)
		}
	}
}
