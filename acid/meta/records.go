package meta

import (
	"encoding/json"
	"time"

	"acidgate/acid/catalog"
	"acidgate/acid/state"
	"acidgate/sql/sqlerr"
)

const (
	maxKeyBytes   = 16 << 10
	maxValueBytes = 16 << 20
)

// The actions and states in a timeline, as Hudi spells them.
const (
	DeltaCommitAction = "deltacommit"
	CompactionAction  = "compaction"

	Requested = "REQUESTED"
	Inflight  = "INFLIGHT"
	Completed = "COMPLETED"
)

// Event is one commit in a table's timeline.
type Event struct {
	Version      state.Version `json:"version"`
	Instant      time.Time     `json:"instant"`
	Operation    string        `json:"operation"`
	RowsInserted int64         `json:"rows_inserted"`
	RowsDeleted  int64         `json:"rows_deleted"`
	User         string        `json:"user"`
	Action       string        `json:"action"`
	// State is not stored, since only what has completed is.
	State string `json:"-"`
	// Compaction is the id of a compaction, or 0.
	Compaction int64 `json:"compaction,omitempty"`
}

type lockRecord struct {
	Txn       int64      `json:"txn"`
	Catalog   catalog.ID `json:"catalog"`
	Database  string     `json:"database"`
	Table     string     `json:"table,omitempty"`
	Partition string     `json:"partition,omitempty"`
	Type      string     `json:"type"`
	Acquired  time.Time  `json:"acquired"`
}

func (b *Batch) putJSON(key []byte, record any) {
	value, err := json.Marshal(record)
	b.putEncoded(key, value, err)
}

func (b *Batch) putEncoded(key, value []byte, err error) {
	if err != nil {
		b.err = sqlerr.New(sqlerr.InternalError, "could not encode metadata: %w", err)
		return
	}
	b.put(key, value)
}

func (b *Batch) putFile(s space, id catalog.ID, f *state.File) { b.putFileAt(s.named(id, f.Path), f) }

func (b *Batch) putFileAt(key []byte, f *state.File) {
	entry, err := json.Marshal(recordOfFile(f.File))
	value := append(append(number(f.Added), number(f.Removed)...), entry...)
	b.putEncoded(key, value, err)
}

func parseFile(value []byte) (f state.File, err error) {
	if f.Added, f.Removed, err = parseLifetime(value); err != nil {
		return f, err
	}
	var record fileRecord
	err = json.Unmarshal(value[2*numberSize:], &record)
	f.File = record.live()
	return f, err
}

// CommitBatch returns the record of a commit.
func CommitBatch(e *state.Effect) *Batch {
	b := new(Batch)
	b.put(keyVersion.key(), number(e.Version))
	for _, d := range e.Definitions {
		switch {
		case d.Catalog != nil:
			b.putJSON(spaceCatalog.of(d.Catalog.ID), (*catalogRecord)(d.Catalog))
		case d.Database != nil:
			b.putJSON(spaceDatabase.of(d.Database.ID), (*databaseRecord)(d.Database))
		case d.Table != nil:
			b.putJSON(spaceTable.of(d.Table.ID), recordOfTable(d.Table))
			if d.Table.IsTable() {
				b.putJSON(spaceSchema.numbered(d.Table.ID, int64(e.Version)), schemaRecord{*recordOfTable(d.Table), e.Instant.UTC()})
			}
		case d.Role != nil:
			b.putJSON(spaceRole.of(catalog.ID(d.Role.ID)), recordOfRole(d.Role))
		case d.Rights != nil:
			b.putJSON(spaceRights.of(d.Rights.Object), recordOfRights(d.Rights))
		case d.DropRole != 0:
			b.remove(spaceRole.of(catalog.ID(d.DropRole)))
		case d.DropCatalog != 0:
			b.remove(spaceCatalog.of(d.DropCatalog))
		case d.DropDatabase != 0:
			b.remove(spaceDatabase.of(d.DropDatabase))
		default:
			b.remove(spaceTable.of(d.DropTable))
		}
		if d.Dropped() != 0 {
			b.remove(spaceRights.of(d.Dropped()))
		}
	}
	for i := range e.Outcomes {
		b.addOutcome(e, &e.Outcomes[i])
	}
	return b
}

func (b *Batch) addOutcome(e *state.Effect, o *state.Outcome) {
	for _, w := range o.WriteIDs {
		b.put(spaceWrite.numbered(o.Table, int64(w)), number(e.Version))
	}
	if o.Buffered != nil {
		b.putBuffered(o.Table, o.Buffered)
		b.addsRows = true
	}
	for _, name := range o.CreatedPartitions {
		b.put(spacePartition.named(o.Table, name), number(e.Version))
	}
	for _, name := range o.DroppedPartitions {
		b.remove(spacePartition.named(o.Table, name))
	}
	for _, f := range o.Unlisted {
		b.remove(spaceFile.named(o.Table, f.Path))
	}
	for i := range o.Added {
		b.putFile(spaceFile, o.Table, &o.Added[i])
		b.addsRows = b.addsRows || o.Added[i].Rows > 0
	}
	for i := range o.Obsolete {
		b.remove(spaceFile.named(o.Table, o.Obsolete[i].Path))
		b.putFile(spaceObsolete, o.Table, &o.Obsolete[i])
	}
	action := DeltaCommitAction
	if o.Compaction != 0 {
		action = CompactionAction
	}
	if !o.Dropped && !o.Flush {
		b.putJSON(spaceTimeline.numbered(o.Table, int64(e.Version)), Event{
			Version: e.Version, Instant: e.Instant.UTC(), Operation: o.Operation, Action: action, Compaction: o.Compaction,
			RowsInserted: o.RowsInserted, RowsDeleted: o.RowsDeleted, User: e.User,
		})
	}
}

// DirectoryBatch returns the batch that stores a directory's record.
func DirectoryBatch(id catalog.ID, d Directory) *Batch {
	b := new(Batch)
	b.putJSON(spaceDirectory.of(id), d)
	return b
}

// ForgetFiles removes the records of obsolete files that have been deleted.
func (s *Store) ForgetFiles(id catalog.ID, files []state.File) error {
	b := new(Batch)
	for i := range files {
		b.remove(spaceObsolete.named(id, files[i].Path))
	}
	return s.Write(b)
}

// ForgetTable removes the history of a dropped table, and last of all the
// record of its directory.
func (s *Store) ForgetTable(id catalog.ID) error {
	b := new(Batch)
	for _, history := range []space{spaceSchema, spaceTimeline, spaceWrite, spaceBuffer, spaceFlushing, spaceFlushed, spaceSettled, spaceRetained, spaceOldest} {
		for from := history.of(id); from != nil; {
			start := from
			from = nil
			err := s.scan(history.of(id), start, false, func(key, _ []byte) error {
				// Small batches let commits in between.
				if b.cost >= txnBytes/2 {
					from = key
					return errStop
				}
				b.remove(key)
				return nil
			})
			if err == nil && from != nil {
				err, b = s.Write(b), new(Batch)
			}
			if err != nil {
				return err
			}
		}
	}
	b.remove(spaceDirectory.of(id))
	return s.Write(b)
}

// lockRecords returns the changes to locks, which need not be atomic.
func (s *Store) lockRecords() []*Batch {
	if s.opts.LockChanges == nil {
		return nil
	}
	granted, released := s.opts.LockChanges()
	batches := make([]*Batch, 0, len(granted)+len(released))
	for _, id := range released {
		b := new(Batch)
		b.remove(spaceLock.of(catalog.ID(id)))
		batches = append(batches, b)
	}
	for _, l := range granted {
		b := new(Batch)
		b.putJSON(spaceLock.of(catalog.ID(l.ID)), lockRecord{
			Txn: l.Txn, Catalog: l.Catalog, Database: l.Database, Table: l.Table, Partition: l.Partition,
			Type: l.Type, Acquired: l.Acquired.UTC(),
		})
		if b.err == nil {
			batches = append(batches, b)
		}
	}
	return batches
}
