package meta

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"go.uber.org/zap"
)

// The records hold rows and password verifiers, so only the server's account may read them.
const (
	dirMode  = 0o700
	fileMode = 0o600
)

// keepPrivate is called as Badger is opened and closed. Badger makes its files as the umask
// allows. Where that cannot be overridden, the directory's mode keeps others out in between.
func (d *database) keepPrivate() {
	_ = overrideUmask(d.dir)
	if err := makePrivate(d.dir); err != nil {
		d.log.Warn("could not close the metadata directory to other accounts", zap.Error(err), zap.String("hint", "Make the server's account its owner."))
	}
}

func makePrivate(dir string) error {
	entries, err := os.ReadDir(dir)
	err = errors.Join(err, os.Chmod(dir, dirMode))
	for _, e := range entries {
		if !e.Type().IsRegular() {
			continue
		}
		if failure := os.Chmod(filepath.Join(dir, e.Name()), fileMode); !errors.Is(failure, fs.ErrNotExist) {
			err = errors.Join(err, failure)
		}
	}
	return err
}

// makeDir creates dir, and makes the way to it durable.
func makeDir(dir string, mode fs.FileMode) error {
	if _, err := os.Stat(dir); err == nil {
		return nil
	}
	parent := filepath.Dir(dir)
	if parent != dir {
		if err := makeDir(parent, 0o755); err != nil {
			return err
		}
	}
	if err := os.Mkdir(dir, mode); err != nil && !errors.Is(err, os.ErrExist) {
		return err
	}
	return syncPath(parent)
}

func syncPath(name string) error {
	f, err := os.Open(name)
	if err != nil {
		return err
	}
	return errors.Join(f.Sync(), f.Close())
}
