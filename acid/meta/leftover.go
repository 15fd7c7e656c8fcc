package meta

import (
	"bytes"
	"errors"
	"io"
	"os"
	"slices"
)

// removeEmptyLogs removes the logs and value logs that have no entry. Badger
// refuses to start with one of length 0, which a crash leaves if it comes as Badger
// creates or deletes a log: either takes two steps, and the file is empty in between.
func (d *database) removeEmptyLogs() error {
	found, err := d.list()
	if err != nil {
		return err
	}
	for _, name := range found[logExt] {
		if info, err := os.Stat(d.path(name)); err != nil || info.Size() > 0 {
			continue
		}
		err = errors.Join(err, os.Remove(d.path(name)))
	}
	for _, name := range found[valueLogExt] {
		start, readErr := readStart(d.path(name), 2*logHeaderBytes)
		if entries := start[min(len(start), logHeaderBytes):]; readErr == nil && !slices.ContainsFunc(entries, func(b byte) bool { return b != 0 }) {
			err = errors.Join(err, os.Remove(d.path(name)))
		}
	}
	return err
}

// readStart returns up to n bytes of a file.
func readStart(name string, n int64) ([]byte, error) {
	f, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return io.ReadAll(io.LimitReader(f, n))
}

// emptyValueLogs stores anew the values that format 2 put in the value log, and removes its files.
func (s *Store) emptyValueLogs(names []string) error {
	const loggedBytes = 32 << 10
	if len(names) == 0 {
		return nil
	}
	// The view keeps the values while they are replaced.
	err := s.scan(nil, nil, true, func(key, value []byte) error {
		if len(value) < loggedBytes || bytes.HasPrefix(key, spacePart.key()) {
			return nil
		}
		if err := s.checkSpace(floorBytes + 2*int64(len(value))); err != nil {
			return err
		}
		return s.write([]op{{key: key, value: bytes.Clone(value)}})
	})
	for _, name := range names {
		if err == nil {
			err = os.RemoveAll(s.db.path(name))
		}
	}
	return err
}
