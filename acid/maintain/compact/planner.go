package compact

import (
	"context"
	"fmt"
	"slices"

	"acidgate/acid/catalog"
	"acidgate/acid/catalog/policy"
	"acidgate/acid/state"
	"acidgate/acid/table/manifest"
	"acidgate/acid/tabledir"
	"acidgate/acid/txn"
	"acidgate/sql/sqlerr"
)

// planner looks up the state from which plans are made.
type planner struct {
	txns       *txn.Manager
	dirs       *tabledir.Registry
	thresholds policy.Thresholds
}

// subject is a table at the moment from which plans are made.
type subject struct {
	*catalog.Table
	policy  policy.Policy
	data    state.Table
	version state.Version
	// open has the write ids that no range may span, in order. Nothing above the last
	// counts. Of all other ids, data has in files every commit that there will be.
	open []manifest.WriteID
	// flushed says that the table's memtable was flushed for this plan.
	flushed bool
	// patient says that only the commits which a plan can take in count for Hudi's trigger.
	patient bool
}

// lookUp returns the latest committed state of a table that can be compacted.
func (p *planner) lookUp(t *catalog.Table) (*subject, error) {
	switch {
	case !t.IsTable():
		return nil, sqlerr.New(sqlerr.WrongObjectType, "%q is not a table", t.Name)
	case !t.Transactional:
		return nil, sqlerr.New(sqlerr.FeatureNotSupported, "cannot compact table %q: it is not transactional", t.Name)
	}
	// An id is closed after its commit is visible, so the state is read second.
	open := []manifest.WriteID{0}
	if dir := p.dirs.Dir(t.ID); dir != nil {
		open = dir.WriteIDs.Open()
	}
	now := p.txns.State()
	committed := now.Catalog.TableByID(t.ID)
	if committed == nil {
		return nil, sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "cannot compact table %q: it has been dropped, or its creation has not committed", t.Name)
	}
	data := now.Tables.At(t.ID)
	if below, _ := slices.BinarySearch(open, data.Buffer.First()); below < len(open) {
		open = append(open[:below], data.Buffer.First())
	}
	rules, err := policy.Of(committed, p.thresholds)
	return &subject{Table: committed, policy: rules, data: data, version: now.Version, open: open}, err
}

// flush empties the table's memtable, and moves the subject on to after that.
func (p *planner) flush(ctx context.Context, t *subject) error {
	if err := p.txns.Flush(ctx, t.ID); err != nil {
		return err
	}
	after, err := p.lookUp(t.Table)
	if err == nil {
		t.data, t.version, t.open, t.flushed = after.data, after.version, after.open, true
	}
	return err
}

// unflushed reports whether a flush would let a major compaction take in more.
func (t *subject) unflushed() bool { return !t.flushed && t.data.Buffer.First() <= t.open[0] }

// refresh moves a subject to a later state. Under the registry's lock, the latest
// has the output of every compaction that is no longer pending.
func (t *subject) refresh(now *state.State) { t.data, t.version = now.Tables.At(t.ID), now.Version }

// describe names a partition in messages.
func (t *subject) describe(partition string) string {
	if partition == "" {
		return fmt.Sprintf("table %q", t.Name)
	}
	return fmt.Sprintf("partition %q of table %q", partition, t.Name)
}

// whyNothing blames an open write id, if one keeps files out of a plan.
func (t *subject) whyNothing(partitions []string) string {
	for _, name := range partitions {
		if t.layout(name).held {
			return fmt.Sprintf(" below write id %d, whose transaction is still open", t.open[0])
		}
	}
	return ""
}
