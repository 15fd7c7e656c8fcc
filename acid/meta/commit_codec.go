package meta

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"unicode/utf8"

	"acidgate/acid/catalog"
	"acidgate/acid/memtable"
	"acidgate/acid/state"
	"acidgate/acid/table/manifest"
)

// A commit is encoded as its instant and user; its definitions, each a changeRecord;
// and its table changes, each a kind, the table's id, and the fields of that kind.
const (
	writeChange      = 1
	bufferedChange   = 2
	flushChange      = 3
	compactionChange = 4
)

// changeRecord is a catalog.Change.
type changeRecord struct {
	Catalog      *catalogRecord  `json:"catalog,omitempty"`
	Database     *databaseRecord `json:"database,omitempty"`
	Table        *tableRecord    `json:"table,omitempty"`
	Role         *roleRecord     `json:"role,omitempty"`
	Rights       *rightsRecord   `json:"rights,omitempty"`
	DropRole     catalog.RoleID  `json:"drop_role,omitempty"`
	DropCatalog  catalog.ID      `json:"drop_catalog,omitempty"`
	DropDatabase catalog.ID      `json:"drop_database,omitempty"`
	DropTable    catalog.ID      `json:"drop_table,omitempty"`
}

func recordOfChange(c *catalog.Change) *changeRecord {
	return &changeRecord{
		Catalog: (*catalogRecord)(c.Catalog), Database: (*databaseRecord)(c.Database), Table: ifSet(c.Table, recordOfTable),
		Role: ifSet(c.Role, recordOfRole), Rights: ifSet(c.Rights, recordOfRights),
		DropRole: c.DropRole, DropCatalog: c.DropCatalog, DropDatabase: c.DropDatabase, DropTable: c.DropTable,
	}
}

func (r *changeRecord) live() *catalog.Change {
	return &catalog.Change{
		Catalog: (*catalog.Catalog)(r.Catalog), Database: (*catalog.Database)(r.Database), Table: ifSet(r.Table, (*tableRecord).live),
		Role: ifSet(r.Role, (*roleRecord).live), Rights: ifSet(r.Rights, (*rightsRecord).live),
		DropRole: r.DropRole, DropCatalog: r.DropCatalog, DropDatabase: r.DropDatabase, DropTable: r.DropTable,
	}
}

func ifSet[From, To any](from *From, convert func(*From) *To) *To {
	if from == nil {
		return nil
	}
	return convert(from)
}

// encode also refuses a commit whose records would be too large, since apply must not fail.
func (c commitEdit) encode(e *encoder) {
	e.instant(c.Instant)
	e.text(c.User)
	e.count(len(c.Definitions))
	for i := range c.Definitions {
		e.limit(e.json(recordOfChange(&c.Definitions[i])), maxValueBytes)
	}
	e.count(len(c.Tables))
	for _, change := range c.Tables {
		switch change := change.(type) {
		case *state.Write:
			e.write(change)
		case *state.Buffered:
			e.change(bufferedChange, change)
			e.text(change.Operation)
			e.names(change.Partitions)
			e.number(int64(change.Write.ID))
			e.bytes(change.Write.Record)
			e.checkNames(change.Write.Partitions...)
		case *state.Flush:
			e.change(flushChange, change)
			e.number(int64(change.Through))
			e.files(change.Files)
		case *state.Compaction:
			e.change(compactionChange, change)
			e.number(change.ID)
			e.text(change.Operation)
			e.names(each(change.Inputs, func(f *manifest.File) string { return f.Path }))
			e.files(change.Outputs)
		}
	}
}

func (e *encoder) change(kind byte, c state.TableChange) {
	e.byte(kind)
	e.number(int64(c.TableID()))
}

func (e *encoder) write(c *state.Write) {
	e.change(writeChange, c)
	e.text(c.Operation)
	e.count(len(c.WriteIDs))
	for _, w := range c.WriteIDs {
		e.number(int64(w))
	}
	listed := slices.Sorted(maps.Keys(c.Listed))
	e.names(listed)
	for _, name := range listed {
		e.files(c.Listed[name])
	}
	e.names(c.Replaced)
	for _, exists := range []bool{true, false} {
		e.names(slices.DeleteFunc(slices.Sorted(maps.Keys(c.Partitions)), func(name string) bool { return c.Partitions[name] != exists }))
	}
	e.files(c.Added)
}

// limit leaves room for what a record has beside a name or a value.
func (e *encoder) limit(size, most int) {
	const room = 128
	if size > most-room {
		e.err = errTooLarge
	}
}

// checkNames refuses paths that do not fit a key, or that JSON would not give back as they are.
func (e *encoder) checkNames(names ...string) {
	for _, name := range names {
		if e.limit(len(name), maxKeyBytes); !utf8.ValidString(name) {
			e.err = fmt.Errorf("the name %q is not valid UTF-8", name)
		}
	}
}

func (e *encoder) names(names []string) {
	e.checkNames(names...)
	e.count(len(names))
	for _, name := range names {
		e.text(name)
	}
}

func (e *encoder) files(files []*manifest.File) {
	e.count(len(files))
	for _, f := range files {
		e.checkNames(f.Path, f.Partition)
		e.checkNames(f.Leftovers...)
		e.limit(e.json(recordOfFile(f)), maxValueBytes)
	}
}

// decodeCommit takes the state that the commit follows, in which it finds the
// columns of buffered rows and the inputs of compactions.
func decodeCommit(d *decoder, head *state.State) commitEdit {
	c := &state.Commit{Instant: d.instant(), User: d.text()}
	c.Definitions = decodeList(d, func() catalog.Change {
		var record changeRecord
		d.json(&record)
		return *record.live()
	})
	c.Tables = decodeList(d, func() state.TableChange {
		switch kind, id := d.byte(), catalog.ID(d.number()); kind {
		case writeChange:
			return d.write(id)
		case bufferedChange:
			return &state.Buffered{Table: id, Operation: d.text(), Partitions: d.names(), Write: d.buffered(head, id)}
		case flushChange:
			return &state.Flush{Table: id, Through: d.writeID(), Files: d.files()}
		case compactionChange:
			return &state.Compaction{Table: id, ID: d.number(), Operation: d.text(), Inputs: d.inputs(head.Tables.At(id)), Outputs: d.files()}
		default:
			d.fail(fmt.Errorf("it has a change of the unknown kind %d", kind))
			return nil
		}
	})
	return commitEdit{c}
}

func (d *decoder) write(id catalog.ID) *state.Write {
	c := &state.Write{Table: id, Operation: d.text(), WriteIDs: decodeList(d, d.writeID), Listed: map[string][]*manifest.File{}, Partitions: map[string]bool{}}
	for _, name := range d.names() {
		c.Listed[name] = d.files()
	}
	c.Replaced = d.names()
	for _, exists := range []bool{true, false} {
		for _, name := range d.names() {
			c.Partitions[name] = exists
		}
	}
	c.Added = d.files()
	return c
}

func (d *decoder) writeID() manifest.WriteID { return manifest.WriteID(d.number()) }
func (d *decoder) names() []string           { return decodeList(d, d.text) }

func (d *decoder) files() []*manifest.File {
	return decodeList(d, func() *manifest.File {
		var record fileRecord
		d.json(&record)
		return record.live()
	})
}

func (d *decoder) buffered(head *state.State, id catalog.ID) *memtable.Write {
	t, writeID, record := head.Catalog.TableByID(id), d.writeID(), d.bytes()
	if t == nil {
		d.fail(fmt.Errorf("it has rows for table %d, which does not exist", id))
		return nil
	}
	w, err := memtable.LoadWrite(t, writeID, int64(head.Version+1), bytes.Clone(record))
	if err != nil {
		d.fail(err)
	}
	return w
}

func (d *decoder) inputs(t state.Table) []*manifest.File {
	current := map[string]*manifest.File{}
	for _, p := range t.Partitions.All() {
		for _, f := range p.Files {
			current[f.Path] = f
		}
	}
	return each(d.names(), func(path string) *manifest.File {
		if current[path] == nil {
			d.fail(fmt.Errorf("it compacts %q, which is in no file list", path))
		}
		return current[path]
	})
}
