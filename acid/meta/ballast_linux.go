package meta

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// allocate returns a file without a name that takes up space.
func allocate(dir string, size int64) (*os.File, error) {
	f, err := os.CreateTemp(dir, "ballast-")
	if err != nil {
		return nil, err
	}
	if err = os.Remove(f.Name()); err == nil {
		err = unix.Fallocate(int(f.Fd()), 0, 0, size)
	}
	if err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}
