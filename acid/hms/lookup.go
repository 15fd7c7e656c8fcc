package hms

// Definitions that a client may still go by.
//
// A client looks a table up, and only later locks it, by its name. If the name has
// meanwhile come to mean another directory or other columns, the client would misread
// the files. So the lock is refused unless the client's look-up came after the last
// one that gave out a former definition.

import (
	"context"
	"time"

	"acidgate/acid/catalog"
	"acidgate/sql/sqlerr"
)

// clockSkew is how far a client's clock may be behind ours without a needless refusal.
const clockSkew = 250 * time.Millisecond

// tableName is what a client knows a table by.
type tableName struct {
	database catalog.ID
	name     string
}

// place tells apart the directories that a name has led to, and their lists of columns.
type place struct {
	table, move catalog.ID
	shape       catalog.Shape
}

func placeOf(def *catalog.Table) place { return place{def.ID, def.Move, def.Shape} }

// showing is the last look-up of a name. Its times are the system's, as clients' are.
type showing struct {
	place
	at time.Time
	// former is when another place was last given out.
	former time.Time
}

// outdated returns when a place other than the table's was last given out, or the zero time.
func (sh showing) outdated(def *catalog.Table) time.Time {
	if sh.place != placeOf(def) {
		return sh.at
	}
	return sh.former
}

func (s *Service) noteShown(def *catalog.Table) {
	s.mu.Lock()
	defer s.mu.Unlock()
	name := tableName{def.Database, def.Name}
	s.shown[name] = showing{placeOf(def), time.Now(), s.shown[name].outdated(def)}
}

func (s *Service) lastShown(def *catalog.Table) showing {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.shown[tableName{def.Database, def.Name}]
}

func changedSinceLookUp(def *catalog.Table) error {
	return sqlerr.New(sqlerr.SerializationFailure, "table %q has been moved or replaced, or its columns changed, since it was looked up", def.Name).
		WithHint("Run the statement again. If this keeps coming, set the client's clock.")
}

// checkAsShown refuses a table that is no longer as clients were last told.
func (s *Service) checkAsShown(def *catalog.Table) error {
	if shown := s.lastShown(def); !shown.at.IsZero() && shown.place != placeOf(def) {
		return changedSinceLookUp(def)
	}
	return nil
}

// checkAsLocked refuses a snapshot while a reader goes by a former definition of a table.
// Its lock does not keep a commit from giving an elastic column more places, which it
// would round away. The call for a snapshot does not tell that reader from others.
func (s *Service) checkAsLocked(def *catalog.Table) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, t := range s.txns {
		if t.inside[def.ID] == nil {
			continue
		}
		for _, l := range t.Locks {
			if shape, known := l.Shapes[def.ID]; known && shape != def.Shape {
				return sqlerr.New(sqlerr.SerializationFailure, "a numeric column of table %q has grown since transaction %d locked the table", def.Name, t.ID).
					WithHint("Run the statement again once that transaction has ended.")
			}
		}
	}
	return nil
}

// CheckLookUp fails if a look-up at or after some time may have given a former definition of a table.
func (s *Service) CheckLookUp(def *catalog.Table, since time.Time) error {
	if !since.After(s.lastShown(def).outdated(def)) {
		return changedSinceLookUp(def)
	}
	return nil
}

// Redefined follows a commit of definitions. Trino gives its times in whole seconds.
// So that a query which starts after the commit is not refused, this waits out the
// second in which a former definition was last given out.
func (s *Service) Redefined(ctx context.Context, changes []catalog.Change) {
	now := s.cfg.Txns.State().Catalog
	for _, c := range changes {
		if c.Table == nil {
			continue
		}
		def := now.TableByID(c.Table.ID)
		if def == nil || !def.Transactional {
			continue
		}
		if last := s.lastShown(def).outdated(def); !last.IsZero() {
			select {
			case <-time.After(time.Until(last.Truncate(time.Second)) + time.Second + clockSkew):
			case <-ctx.Done():
			}
		}
	}
}
