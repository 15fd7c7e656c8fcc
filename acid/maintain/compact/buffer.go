package compact

import (
	"context"
	"errors"
	"time"

	"acidgate/acid/state"
	"acidgate/acid/table/manifest"
)

// flushPatience is how long the initiator, which serves all tables, waits for one flush.
const flushPatience = 2 * time.Second

// errUnflushed says that a plan is due, and that the table's buffer goes first.
var errUnflushed = errors.New("the write buffer has not been flushed")

func (t *subject) unflushed() bool { return !t.flushed && t.data.Buffer.Len() > 0 }

// flush empties the table's write buffer, and moves the subject on to after that.
func (s *Service) flush(ctx context.Context, t *subject) error {
	if err := s.cfg.Txns.Flush(ctx, t.ID); err != nil {
		return err
	}
	after, err := s.lookUp(t.Table)
	if err == nil {
		t.data, t.version, t.open, t.flushed = after.data, after.version, after.open, true
	}
	return err
}

// planning runs plan, and if that asks for a flush, again after one.
func (s *Service) planning(ctx context.Context, t *subject, plan func() error) error {
	if err := plan(); !errors.Is(err, errUnflushed) {
		return err
	}
	if err := s.flush(ctx, t); err != nil {
		return err
	}
	return plan()
}

// deltaCommits returns the versions of the commits whose events no compaction
// has taken in, whether they have files of their own, share some, or have none yet.
// It passes over the files that reach the write id end.
func deltaCommits(data state.Table, end manifest.WriteID) map[state.Version]bool {
	versions := map[state.Version]bool{}
	for _, p := range data.Partitions.All() {
		for i, f := range p.Files {
			if f.MaxWriteID >= end {
				continue
			}
			if isDelta(f) && !f.Compacted {
				versions[p.Added[i]] = true
			}
			for _, v := range f.Writes() {
				versions[state.Version(v)] = true
			}
		}
	}
	for _, w := range data.Buffer.Writes() {
		if len(w.Partitions) > 0 {
			versions[state.Version(w.Version)] = true
		}
	}
	return versions
}
