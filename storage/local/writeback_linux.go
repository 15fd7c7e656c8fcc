package local

import (
	"os"

	"golang.org/x/sys/unix"
)

// startWriteback has the kernel begin to write a file to disk, and does not wait.
// It promises nothing: a later sync still waits for the data, and reports any failure.
func startWriteback(f *os.File) {
	_ = unix.SyncFileRange(int(f.Fd()), 0, 0, unix.SYNC_FILE_RANGE_WRITE)
}
