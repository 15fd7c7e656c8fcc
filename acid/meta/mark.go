package meta

// The mark.
//
// A store that has lost its last writes is whole in itself, like one whose last
// write a crash has torn. The mark tells them apart. It is a copy of the seal in a
// file outside the store's directory, written after each write is durable and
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
)

// MarkFile is the name of the mark in the data directory.
const MarkFile = "last-write"

type markFile struct {
	file   *os.File
	log    *zap.Logger
	failed bool
}

func encodeMark(s seal) []byte {
	content := s.encode()
	return binary.BigEndian.AppendUint32(content, crc32.Checksum(content, castagnoli))
}

// readMark returns nil if the file proves nothing.
func (d *database) readMark(name string) (*seal, error) {
	content, err := os.ReadFile(name)
	if name == "" || errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("could not read the mark of the last write: %w", err)
	}
	s, ok := parseSeal(content[:max(len(content)-crc32.Size, 0)])
	if !ok || string(encodeMark(s)) != string(content) {
		d.log.Warn("the mark of the last write cannot be read, so the metadata is not compared with it", zap.String("file", name))
		return nil, nil
	}
	return &s, nil
}

// checkMark fails if the store lacks a write that the mark has seen.
func (d *database) checkMark(mark *seal) error {
	switch {
	case mark == nil:
	case mark.lineage != d.seal.lineage:
		return d.behind("it has version %d, and is not the metadata that this data directory last ran on, which had version %d", d.seal.version, mark.version)
	case mark.version > d.seal.version:
		return d.behind("it ends at version %d, and version %d was committed", d.seal.version, mark.version)
	case mark.writes > d.seal.writes:
		return d.behind("it has all commits, up to version %d, but lacks %d later write(s), such as those of sequences", d.seal.version, mark.writes-d.seal.writes)
	}
	return nil
}

// keepMark has each later write recorded in a file.
func (d *database) keepMark(name string) error {
	f, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE, fileMode)
	if err != nil {
		return fmt.Errorf("could not write the mark of the last write: %w", err)
	}
	d.mark = &markFile{file: f, log: d.log}
	return f.Truncate(int64(len(encodeMark(d.seal))))
}

func (m *markFile) set(s seal) {
	if m == nil {
		return
	}
	// The write is durable whatever becomes of this, and an older mark only proves less.
	_, err := m.file.WriteAt(encodeMark(s), 0)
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
func (d *database) prepareBehind(name string, mark *seal) error {
	aside := SetAsideName(d.dir, time.Now())
	if err := errors.Join(os.Mkdir(aside, dirMode), os.CopyFS(aside, os.DirFS(d.dir))); err != nil {
		return errors.Join(fmt.Errorf("could not keep a copy of metadata directory %q: %w", d.dir, err), os.RemoveAll(aside))
	}
	d.log.Warn("kept a copy of the metadata as it was found", zap.String("directory", aside))
	var none seal
	if mark != nil {
		none.version = mark.version
	}
	if err := os.WriteFile(name, encodeMark(none), fileMode); err != nil {
		return err
	}
	return errors.Join(makePrivate(aside), syncPath(name), syncPath(filepath.Dir(name)))
}
