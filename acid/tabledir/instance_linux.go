package tabledir

import (
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// fileIdentity is a file's inode, and its time of birth where that is known.
// The device's number is left out, since it may change at each boot.
func fileIdentity(name string) (string, error) {
	var x unix.Statx_t
	if err := unix.Statx(unix.AT_FDCWD, name, 0, unix.STATX_INO|unix.STATX_BTIME, &x); err == nil && x.Mask&unix.STATX_BTIME != 0 {
		return fmt.Sprintf("%d@%d.%09d", x.Ino, x.Btime.Sec, x.Btime.Nsec), nil
	}
	return inodeOf(name)
}

// bootID differs for each start of the machine.
func bootID() (string, error) {
	id, err := os.ReadFile("/proc/sys/kernel/random/boot_id")
	return string(id), err
}
