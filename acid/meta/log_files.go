package meta

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/cockroachdb/pebble/v2/record"
)

// The log's files.
//
// They are numbered, and have Pebble's record format, which gives each record checksums.
// A record is one group: the store's lineage and the first entry's position, as 8 bytes
// each, and then each entry after its length. A file is filled with zeros ahead of its
// records, so that most syncs write one page and none of the file system's own data.
//
// No file is appended to after a start, and each record is synced before the next is
// written. So a crash can tear only a file's last record.
//
// After a failed sync, Linux keeps that record readable and never writes it. So no entry follows
// the last group that a start has replayed until a checkpoint has it, or the next file does.

const (
	editLogExt = ".edits"
	// growBytes is how many zeros are written at a time. They go a page at a time, or the
	// system caches them in larger pieces, each of which costs more to sync.
	growBytes = 256 << 10
	pageBytes = 4 << 10
	// blockBytes is the size of the record format's blocks, each of which starts with a header.
	blockBytes = 32 << 10
)

// ErrPruned says that the log no longer has an entry.
var ErrPruned = errors.New("the log no longer reaches back to that position")

// logFiles belong to whoever holds Store.writer.
type logFiles struct {
	db      *database
	lineage uint64
	// all are oldest first. The last is current's, if that is open.
	all     []logFile
	current *logWriter
	// last is the position of the last entry.
	last   Position
	buffer []byte
	// replayed is the last record from which recover took entries, until the start is over.
	replayed []byte
}

// logFile has no entry after last.
type logFile struct {
	number int
	last   Position
}

func (f logFile) name() string { return fmt.Sprintf("%06d%s", f.number, editLogExt) }

func newLogFiles(db *database, names []string) *logFiles {
	l := &logFiles{db: db}
	for _, name := range names {
		if number, err := strconv.Atoi(strings.TrimSuffix(name, editLogExt)); err == nil {
			l.all = append(l.all, logFile{number: number})
		}
	}
	slices.SortFunc(l.all, func(a, b logFile) int { return a.number - b.number })
	return l
}

// logWriter is a file that takes records.
type logWriter struct {
	logFile
	file    *os.File
	records *record.Writer
	// size is how far the file has been written, with records or zeros, and used how far with records.
	size, used int64
}

// nextFile returns the one that follows all others.
func (l *logFiles) nextFile() logFile {
	if len(l.all) == 0 {
		return logFile{number: 1}
	}
	return logFile{number: l.all[len(l.all)-1].number + 1}
}

// createLog makes a file whose name is durable.
func (d *database) createLog(f logFile) (*logWriter, error) {
	file, err := os.OpenFile(d.path(f.name()), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, fileMode)
	if err != nil {
		return nil, err
	}
	if err := d.lock.Sync(); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	w := &logWriter{logFile: f, file: file}
	w.records = record.NewWriter(w)
	return w, nil
}

// Write is for records alone.
func (w *logWriter) Write(p []byte) (int, error) {
	n, err := w.file.WriteAt(p, w.used)
	w.used += int64(n)
	return n, err
}

func (w *logWriter) append(content []byte) error {
	if _, err := w.records.WriteRecord(content); err != nil {
		return err
	}
	if w.used > w.size {
		var zeros [pageBytes]byte
		for w.size = w.used; w.size < w.used+growBytes; {
			n, err := w.file.WriteAt(zeros[w.size%pageBytes:], w.size)
			if w.size += int64(n); err != nil {
				return err
			}
		}
	}
	return syncData(w.file)
}

// switchTo has the next groups go to another file, or with nil to none.
func (l *logFiles) switchTo(w *logWriter) (err error) {
	if l.current != nil {
		err = l.current.file.Close()
	}
	if l.current = w; w != nil {
		l.all = append(l.all, logFile{w.number, l.last})
	}
	return err
}

// append makes a group durable.
func (l *logFiles) append(group []*Entry) error {
	e := encoder{data: binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(l.buffer[:0], l.lineage), uint64(group[0].Position))}
	for _, entry := range group {
		e.bytes(entry.Encoded)
	}
	if cap(e.data) <= keptBufferBytes {
		l.buffer = e.data
	}
	if err := l.current.append(e.data); err != nil {
		return err
	}
	l.last = group[len(group)-1].Position
	l.all[len(l.all)-1].last = l.last
	return nil
}

// detach forgets and returns the files that are closed, and have no entry after a position.
func (l *logFiles) detach(through Position) []logFile {
	n := 0
	for n < len(l.all) && l.all[n].last <= through && (l.current == nil || n < len(l.all)-1) {
		n++
	}
	detached := l.all[:n:n]
	l.all = l.all[n:]
	return detached
}

// read passes on the entries of a file that follow *last, each with its record, and keeps *last up to date.
// It fails with ErrBehind if one is missing, and the file has a later one.
func (l *logFiles) read(f logFile, last *Position, visit func(p Position, encoded, group []byte) error) error {
	content, err := os.ReadFile(l.db.path(f.name()))
	if err != nil {
		return err
	}
	records, sound := record.NewReader(bytes.NewReader(content), 0), int64(0)
	for {
		var group []byte
		r, err := records.Next()
		if err == nil {
			group, err = io.ReadAll(r)
		}
		if err != nil || len(group) < 2*numberSize {
			return l.checkEnd(f, content, sound, *last)
		}
		p := Position(binary.BigEndian.Uint64(group[numberSize:]))
		if binary.BigEndian.Uint64(group) != l.lineage {
			return l.db.behind("the log %s is not that of these records", f.name())
		}
		if p > *last+1 {
			return l.db.behind("entries %d to %d of the log, which come before those at byte %d of %s, are missing", *last+1, p-1, sound, f.name())
		}
		for d := (decoder{data: group[2*numberSize:]}); len(d.data) > 0; p++ {
			if encoded := d.bytes(); d.err != nil {
				return l.db.damage("the log %s has a bad record at byte %d", f.name(), sound)
			} else if p > *last {
				if err := visit(p, encoded, group); err != nil {
					return err
				}
				*last = p
			}
		}
		sound = records.Offset()
	}
}

// checkEnd looks beyond the sound records of a file for the starts of groups that were written
// after the next. No client knows the lineage, so no row passes for such a start.
func (l *logFiles) checkEnd(f logFile, content []byte, sound int64, last Position) error {
	later, lineage := 0, number(l.lineage)
	for at := int(sound); ; at += numberSize {
		i := bytes.Index(content[at:], lineage)
		if i < 0 {
			break
		}
		// The end of a block may part a position. One that is torn ends in zeros, and so is lower.
		at += i
		if p, err := parseNumber(content[at+numberSize:]); err == nil && Position(p) > last+1 && at%blockBytes+2*numberSize <= blockBytes {
			later++
		}
	}
	if later > 0 {
		return l.db.behind("the log %s is damaged at byte %d, before the last %d writes", f.name(), sound, later)
	}
	return nil
}

// recover passes on the entries after a position. With cut, it ends the log where it is broken.
func (l *logFiles) recover(after Position, cut bool, visit func(Position, []byte) error) error {
	l.last = after
	for i, f := range l.all {
		// The last process may have died before its last sync.
		if err := syncPath(l.db.path(f.name())); err != nil {
			return err
		}
		err := l.read(f, &l.last, func(p Position, encoded, group []byte) error {
			l.replayed = group
			return visit(p, encoded)
		})
		if l.all[i].last = l.last; cut && errors.Is(err, ErrBehind) {
			return nil
		} else if err != nil {
			return err
		}
	}
	return nil
}

// readBack passes on the entries after a position.
func (l *logFiles) readBack(after Position, consume func(*Entry) error) error {
	for _, f := range l.all {
		if f.last <= after {
			continue
		}
		err := l.read(f, &after, func(p Position, encoded, _ []byte) error { return consume(&Entry{Position: p, Encoded: encoded}) })
		if errors.Is(err, ErrBehind) {
			return fmt.Errorf("%w: %w", ErrPruned, err)
		} else if err != nil {
			return err
		}
	}
	if after != l.last {
		return ErrPruned
	}
	return nil
}

func (d *database) removeLogs(files []logFile) error {
	for _, f := range files {
		if err := os.Remove(d.path(f.name())); err != nil && !errors.Is(err, os.ErrNotExist) {
			return err
		}
	}
	return nil
}
