package meta

// The mark.
//
// A store that has lost its last writes is whole in itself, like one whose last
// write a crash has torn. The mark tells them apart. It names the log's last entry in a
// file outside the store's directory, written after each group is durable and
// before it is acknowledged. It is not synced, so after a loss of power it may be
// older than the store, but it is never newer. A mark that is missing or does not
// match its checksum proves nothing.

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"go.uber.org/zap"

	"acidgate/acid/state"
)

// MarkFile is the name of the mark in the data directory.
const MarkFile = "last-write"

type markFile struct {
	file   *os.File
	log    *zap.Logger
	failed bool
}

// mark has the form of a seal, which is what format 3 wrote there.
type mark struct {
	lineage  uint64
	position Position
	version  state.Version
}

func encodeMark(m mark) []byte {
	return withChecksum(seal{lineage: m.lineage, writes: int64(m.position), version: int64(m.version)})
}

func withChecksum(s seal) []byte {
	content := s.encode()
	return binary.BigEndian.AppendUint32(content, crc32.Checksum(content, castagnoli))
}

// readMark returns nil if the file proves nothing.
func (d *database) readMark(name string) (*mark, error) {
	content, err := os.ReadFile(name)
	if name == "" || errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("could not read the mark of the last write: %w", err)
	}
	s, ok := parseSeal(content[:max(len(content)-crc32.Size, 0)])
	if !ok || string(withChecksum(s)) != string(content) {
		d.log.Warn("the mark of the last write cannot be read, so the metadata is not compared with it", zap.String("file", name))
		return nil, nil
	}
	return &mark{s.lineage, Position(s.writes), state.Version(s.version)}, nil
}

// checkMark fails if the store, which ends as found says, lacks a write that the mark has seen.
func (d *database) checkMark(last *mark, found mark) error {
	switch {
	case last == nil:
	case last.lineage != found.lineage:
		return d.behind("it has version %d, and is not the metadata that this data directory last ran on, which had version %d", found.version, last.version)
	case last.version > found.version:
		return d.behind("it ends at version %d, and version %d was committed", found.version, last.version)
	case last.position > found.position:
		return d.behind("it has all commits, up to version %d, but lacks %d later write(s), such as those of sequences", found.version, last.position-found.position)
	}
	return nil
}

// openMark returns the file in which each later write is recorded.
func (d *database) openMark(name string, now mark) (*markFile, error) {
	f, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE, fileMode)
	if err != nil {
		return nil, fmt.Errorf("could not write the mark of the last write: %w", err)
	}
	m := &markFile{file: f, log: d.log}
	m.set(now)
	return m, f.Truncate(int64(len(encodeMark(now))))
}

func (m *markFile) set(last mark) {
	if m == nil {
		return
	}
	// The write is durable whatever becomes of this, and an older mark only proves less.
	_, err := m.file.WriteAt(encodeMark(last), 0)
	if err != nil && !m.failed {
		m.log.Warn("could not write the mark of the last write", zap.Error(err))
	}
	m.failed = err != nil
}

func (m *markFile) close() error {
	if m == nil {
		return nil
	}
	return m.file.Close()
}

// RemoveMark durably lets a data directory start on whatever metadata it has.
func RemoveMark(name string) error {
	if err := os.Remove(name); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return syncPath(filepath.Dir(name))
}

// SetAsideName returns where metadata that is replaced at some time is kept.
func SetAsideName(dir string, now time.Time) string {
	return filepath.Clean(dir) + ".set-aside-" + now.UTC().Format("20060102T150405.000000Z")
}

// prepareBehind keeps a copy of the store as it is, and writes a mark that no store
// matches. So a start is refused until the caller is done, and has removed the mark.
func (d *database) prepareBehind(name string, last *mark) error {
	aside := SetAsideName(d.dir, time.Now())
	if err := errors.Join(os.Mkdir(aside, dirMode), os.CopyFS(aside, os.DirFS(d.dir))); err != nil {
		return errors.Join(fmt.Errorf("could not keep a copy of metadata directory %q: %w", d.dir, err), os.RemoveAll(aside))
	}
	d.log.Warn("kept a copy of the metadata as it was found", zap.String("directory", aside))
	var none mark
	if last != nil {
		none.version = last.version
	}
	if err := os.WriteFile(name, encodeMark(none), fileMode); err != nil {
		return err
	}
	return errors.Join(makePrivate(aside), syncPath(name), syncPath(filepath.Dir(name)))
}
