package meta

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// syncData makes a file's content and size durable, and not its times.
func syncData(f *os.File) error {
	for {
		if err := unix.Fdatasync(int(f.Fd())); !errors.Is(err, unix.EINTR) {
			return os.NewSyscallError("fdatasync", err)
		}
	}
}
