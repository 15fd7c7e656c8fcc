package meta

import (
	"encoding/binary"

	"golang.org/x/sys/unix"
)

// overrideUmask gives a directory a default access control list, by which new
// files in it are for their owner alone. Some file systems have no such lists.
func overrideUmask(dir string) error {
	const version, owner, group, others, noID = 2, 0x01, 0x04, 0x20, 1<<32 - 1
	type entry struct {
		Tag, Rights uint16
		ID          uint32
	}
	list, _ := binary.Append(binary.LittleEndian.AppendUint32(nil, version), binary.LittleEndian,
		[]entry{{owner, 0o7, noID}, {group, 0, noID}, {others, 0, noID}})
	return unix.Setxattr(dir, "system.posix_acl_default", list, 0)
}
