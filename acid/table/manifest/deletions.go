package manifest

import (
	"math"
	"slices"
)

// Deletions are the rows that one delete delta names, in a form that is quick to apply to a file.
// Small commits delete a row or two of each write, which a list holds best, and large ones delete
// many, which a bitmap does.
type Deletions struct {
	partition string
	scattered []Identity
	dense     RowSet
	// oldest and newest bound the write ids of the rows.
	oldest, newest WriteID
}

// NewDeletions returns none of the rows of a partition. Finish comes after the last Add.
func NewDeletions(partition string) *Deletions {
	return &Deletions{partition: partition, oldest: math.MaxInt64, newest: math.MinInt64}
}

// Add adds the rows of an index, but for those that a mask drops.
func (d *Deletions) Add(x *RunIndex, mask RowMask) {
	for _, g := range x.groups {
		d.oldest, d.newest = min(d.oldest, g.writeID), max(d.newest, g.writeID)
		runs := x.runs[g.from:g.to]
		last := runs[len(runs)-1]
		few := last.at+last.n-runs[0].at <= maxListedRows
		for _, r := range runs {
			if !few && r.n > 1 && mask.Words == nil {
				d.dense.grow(x.series(g)).AddRange(uint64(r.first), uint64(r.end()))
				continue
			}
			for i := range r.n {
				switch row := r.first + int64(i); {
				case mask.Dropped(int(r.at + i)):
				case few:
					d.scattered = append(d.scattered, Identity{int64(g.writeID), g.bucket, row})
				default:
					d.dense.grow(x.series(g)).Add(uint64(row))
				}
			}
		}
	}
}

// Finish makes the deletions ready for use, and returns the memory that they take.
func (d *Deletions) Finish() (bytes int64) {
	slices.SortFunc(d.scattered, Identity.Compare)
	return int64(24*cap(d.scattered)) + d.dense.memoryBytes()
}

// Reach reports whether a row of a file may be among them.
func (d *Deletions) Reach(f *File) bool { return d.oldest <= f.MaxWriteID && d.newest >= f.MinWriteID }

// Drop marks the rows of an index that are among them.
func (d *Deletions) Drop(mask *RowMask, x *RunIndex) {
	x.DropListed(mask, d.scattered)
	x.Drop(mask, &d.dense)
}

// AddTo adds the rows to a set.
func (d *Deletions) AddTo(into *RowSet) {
	for _, id := range d.scattered {
		into.Add(id.In(d.partition))
	}
	into.Union(&d.dense)
}
