package state

import "acidgate/acid/table/manifest"

// Shape is how a table's current files divide into bases and deltas.
type Shape struct {
	Size
	Partitions int
	// Deltas counts the delta and delete delta directories, and Deepest those of the partition with the most.
	Deltas, Deepest int
	// Total is the sum of Buckets, which are by number and end at the last that has a file.
	Total   Layers
	Buckets []Layers
}

// Layers are the bytes in each kind of file. Original files count as Base.
type Layers struct{ Base, Delta, Delete int64 }

// Bytes is the sum.
func (l Layers) Bytes() int64 { return l.Base + l.Delta + l.Delete }

func (l *Layers) add(f *manifest.File) {
	switch f.Kind {
	case manifest.Delta:
		l.Delta += f.Size
	case manifest.DeleteDelta:
		l.Delete += f.Size
	default:
		l.Base += f.Size
	}
}

// Shape walks the table's files.
func (t Table) Shape() Shape {
	type directory struct {
		deletes   bool
		low, high manifest.WriteID
		statement int
	}
	s, directories := Shape{Partitions: t.Partitions.Len()}, map[directory]struct{}{}
	for _, p := range t.Partitions.All() {
		s.Add(p)
		clear(directories)
		var last directory
		for _, f := range p.Files {
			if more := f.Bucket + 1 - len(s.Buckets); more > 0 {
				s.Buckets = append(s.Buckets, make([]Layers, more)...)
			}
			s.Total.add(f)
			s.Buckets[f.Bucket].add(f)
			d := directory{f.Kind == manifest.DeleteDelta, f.MinWriteID, f.MaxWriteID, f.Statement}
			if (d.deletes || f.Kind == manifest.Delta) && d != last {
				directories[d], last = struct{}{}, d
			}
		}
		s.Deltas, s.Deepest = s.Deltas+len(directories), max(s.Deepest, len(directories))
	}
	return s
}
