//go:build !linux

package tabledir

import "golang.org/x/sys/unix"

func fileIdentity(name string) (string, error) { return inodeOf(name) }

// bootID differs for each start of the machine. Only macOS has this one.
func bootID() (string, error) { return unix.Sysctl("kern.bootsessionuuid") }
