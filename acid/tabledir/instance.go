package tabledir

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// InstanceFile is an empty file in the data directory.
const InstanceFile = "instance"

// instanceOf tells a data directory from its copies, by what the file system
// knows of one file in it. A restart or a rename keeps the answer.
func instanceOf(dataDir string) (string, error) {
	name := filepath.Join(dataDir, InstanceFile)
	// Were the file lost in a crash, the directory would pass for a copy.
	err := errors.Join(syncFile(name, os.O_CREATE), syncFile(dataDir, 0))
	var identity string
	if err == nil {
		identity, err = fileIdentity(name)
	}
	if err != nil {
		return "", fmt.Errorf("could not identify data directory %q: %w", dataDir, err)
	}
	return identity, nil
}

func syncFile(name string, flag int) error {
	f, err := os.OpenFile(name, os.O_RDONLY|flag, 0o644)
	if err != nil {
		return err
	}
	return errors.Join(f.Sync(), f.Close())
}

func inodeOf(name string) (string, error) {
	var stat unix.Stat_t
	err := unix.Stat(name, &stat)
	return fmt.Sprint(stat.Ino), err
}
