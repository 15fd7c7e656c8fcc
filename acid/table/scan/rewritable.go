package scan

import (
	"context"

	"github.com/apache/arrow/go/v15/arrow/array"

	"acidgate/acid/catalog"
	"acidgate/acid/table/cache"
	"acidgate/acid/table/format"
	"acidgate/acid/table/manifest"
	"acidgate/acid/table/schema"
	"acidgate/sql/types"
	"acidgate/storage/datafile"
)

// CheckRewritable fails if rows could lose something by being written again.
// Their identities are as a Write has them, and files gives those of a partition.
func CheckRewritable(ctx context.Context, spec Spec, files func(partition string) []*manifest.File, identities types.Batch) error {
	partitions, writeIDs := identities.Columns[0].(*array.String), identities.Columns[1].(*array.Int64).Int64Values()
	unchecked := map[string][]*manifest.File{}
	for i, w := range writeIDs {
		name := partitions.Value(i)
		if i > 0 && w == writeIDs[i-1] && name == partitions.Value(i-1) {
			continue
		}
		left, seen := unchecked[name]
		if !seen {
			left = files(name)
		}
		var others []*manifest.File
		for _, f := range left {
			if !f.Unaudited() {
				continue
			}
			if manifest.WriteID(w) < f.MinWriteID || manifest.WriteID(w) > f.MaxWriteID {
				others = append(others, f)
			} else if err := checkRewritable(ctx, spec, f); err != nil {
				return err
			}
		}
		unchecked[name] = others
	}
	return nil
}

// CheckRewritable fails if the scan's rows would lose something by replacing those of
// their table. The table's present definition says which losses it accepts.
func (s *Scan) CheckRewritable(ctx context.Context, present *catalog.Table) error {
	spec := s.Spec
	spec.Table = format.AcceptingAs(s.Table, present)
	for _, files := range s.Partitions {
		for _, f := range files {
			if !f.Unaudited() {
				continue
			}
			if err := checkRewritable(ctx, spec, f); err != nil {
				return err
			}
		}
	}
	return nil
}

func checkRewritable(ctx context.Context, spec Spec, f *manifest.File) error {
	t := spec.Table
	key := cache.Key{File: cache.FileKeyOf(t.ID, f), Part: cache.LossPart, Column: int(t.Shape), Variant: readingOf(t)}
	lost, err := cache.Load(spec.Cache, key, func() (datafile.Loss, int64, error) {
		reader := NewFileReader(t, spec.Store, f, schema.DataPlaces(t))
		err := reader.Each(ctx, func(Events) error { return nil })
		return reader.Lost(), 0, err
	})
	if err != nil {
		return err
	}
	return format.CheckLoss(t, spec.Store.URI(f.Path), lost)
}
