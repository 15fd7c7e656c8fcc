package compact

import (
	"context"
	"slices"

	"acidgate/acid/table/manifest"
)

// lookUpRenewed is lookUp, after seeing to it that a major compaction can rewrite
// each base whose columns are no longer the table's. Where no delta follows
// one, that takes an empty write, since the new base needs another name.
func (r *request) lookUpRenewed(ctx context.Context, partitions []string) (*subject, error) {
	t, err := r.lookUp(r.Table)
	if err != nil || r.Type != Major {
		return t, err
	}
	var stuck []string
	for _, name := range partitions {
		files := t.data.Partitions.At(name).Files
		outdated := func(f *manifest.File) bool { return f.Kind == manifest.Base && f.Outdated(t.Table) }
		if slices.ContainsFunc(files, outdated) && !slices.ContainsFunc(files, isDelta) {
			stuck = append(stuck, name)
		}
	}
	if len(stuck) == 0 {
		return t, nil
	}
	if err := r.cfg.Txns.WriteNothing(ctx, t.ID, stuck, r.User, r.HoldsLocks); err != nil {
		return nil, err
	}
	return r.lookUp(r.Table)
}
