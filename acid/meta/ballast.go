package meta

import "os"

// ballast is space that is kept on the disk, in a file without a name. It also
// comes free when the process ends, and so lets the next one start.
type ballast struct {
	file *os.File
	// dropped says that it was given up, and unsupported that the file system cannot have one.
	dropped, unsupported bool
}

func (b *ballast) take(dir string) {
	if b.file == nil && !b.unsupported {
		var err error
		b.file, err = allocate(dir, ballastBytes)
		b.dropped, b.unsupported = b.dropped && err != nil, err != nil && !isShortage(err)
	}
}

func (b *ballast) drop() {
	if b.file != nil {
		// Some file systems free a closed file's space only later.
		_ = b.file.Truncate(0)
		_ = b.file.Close()
		b.file, b.dropped = nil, true
	}
}

// given returns the space that dropping it has freed.
func (b *ballast) given() int64 {
	if b.dropped {
		return ballastBytes
	}
	return 0
}
