package backup

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"

	"acidgate/acid/meta"
	"acidgate/acid/tabledir"
	"acidgate/sql/sqlerr"
)

// Names in the data directory.
const (
	// stagedMeta is the metadata until the restore is complete.
	stagedMeta = tabledir.MetaDir + ".restoring"
	// unfinishedFile exists from a restore's first change to a table until its end.
	unfinishedFile = "restore.unfinished"
)

// CheckFinished fails if a restore has changed a data directory, and not finished.
func CheckFinished(dataDir string) error {
	if _, err := os.Lstat(filepath.Join(dataDir, unfinishedFile)); err == nil {
		return sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "a restore of data directory %q has not finished; run gateway restore again", dataDir)
	}
	return nil
}

// target is a data directory that no server can open meanwhile.
type target struct {
	dir  string
	lock *os.File
	// made are the paths that were not there before, outermost first.
	made []string
	// begun says that a table's directory may have changed.
	begun bool
}

// lockTarget takes the lock that Badger takes.
func lockTarget(dir string) (*target, error) {
	t := &target{dir: dir}
	for _, name := range []string{"", tabledir.MetaDir, tabledir.InstanceFile, tabledir.NotesDir} {
		if _, err := os.Lstat(t.path(name)); errors.Is(err, fs.ErrNotExist) {
			t.made = append(t.made, t.path(name))
		}
	}
	err := os.MkdirAll(t.path(tabledir.MetaDir), 0o755)
	if err == nil {
		t.lock, err = os.Open(t.path(tabledir.MetaDir))
	}
	if err != nil {
		return nil, fmt.Errorf("could not use data directory %q: %w", dir, err)
	}
	if err = unix.Flock(int(t.lock.Fd()), unix.LOCK_EX|unix.LOCK_NB); errors.Is(err, unix.EWOULDBLOCK) {
		err = fmt.Errorf("data directory %q is in use by a server or another restore; stop it, or choose another directory", dir)
	}
	if err == nil {
		err = os.RemoveAll(t.path(stagedMeta))
	}
	if err != nil {
		return nil, errors.Join(err, t.lock.Close())
	}
	return t, nil
}

func (t *target) path(name string) string { return filepath.Join(t.dir, name) }

// begin comes before the first change to a table's directory.
func (t *target) begin() error {
	t.made, t.begun = nil, true
	if err := os.WriteFile(t.path(unfinishedFile), nil, 0o644); err != nil {
		return err
	}
	return errors.Join(syncPath(t.path(unfinishedFile)), syncPath(t.dir), syncPath(filepath.Dir(filepath.Clean(t.dir))))
}

// finish puts the staged metadata in place, and returns where the former now is, if there was any.
func (t *target) finish(now time.Time) (former string, err error) {
	// Only an empty directory can be removed so.
	if current := t.path(tabledir.MetaDir); unix.Rmdir(current) != nil {
		former = meta.SetAsideName(current, now)
		if err := os.Rename(current, former); err != nil {
			return "", err
		}
	}
	for _, step := range []func() error{
		func() error { return os.Rename(t.path(stagedMeta), t.path(tabledir.MetaDir)) },
		func() error { return meta.RemoveMark(t.path(meta.MarkFile)) },
		func() error { return os.Remove(t.path(unfinishedFile)) },
	} {
		if err := step(); err != nil {
			return "", err
		}
		if err := syncPath(t.dir); err != nil {
			return "", err
		}
	}
	return former, nil
}

// close unlocks the directory. Before begin, it leaves it as it was found.
func (t *target) close() {
	_ = os.RemoveAll(t.path(stagedMeta))
	for i := len(t.made) - 1; i >= 0; i-- {
		_ = os.Remove(t.made[i])
	}
	_ = t.lock.Close()
}

func syncPath(name string) error {
	f, err := os.Open(name)
	if err != nil {
		return err
	}
	return errors.Join(f.Sync(), f.Close())
}
