package tabledir

// Disks that are not mounted.
//
// Without its disk, a classic table looks like one that a client has emptied. But a
// client leaves the directory, and leaves it on the file system where it was.

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"acidgate/sql/sqlerr"
)

// mount returns the root of the file system that has the site now, or "" if that is unknown.
func (s *Site) mount() string {
	if !s.local() {
		return ""
	}
	dir := followLinks(s.at.Path)
	var own, above unix.Stat_t
	if unix.Stat(dir, &own) != nil {
		return ""
	}
	for dir != "/" && unix.Stat(filepath.Dir(dir), &above) == nil && above.Dev == own.Dev {
		dir = filepath.Dir(dir)
	}
	return dir
}

// checkPresent fails if a table on local disk has files, and no directory.
func (d *Dir) checkPresent() error {
	site := d.site.Load()
	if !site.local() {
		return nil
	}
	if _, err := os.Stat(site.at.Path); !errors.Is(err, fs.ErrNotExist) || len(d.currentFiles()) == 0 {
		return nil
	}
	return sqlerr.New(sqlerr.UndefinedFile, "directory %q does not exist", site.at.Path).
		WithHint("Check that its disk is mounted. If its files are gone for good, make the directory again and run MSCK REPAIR TABLE.")
}

// checkMount fails if the directory is on another file system than its last token was.
func (d *Dir) checkMount() error {
	site := d.site.Load()
	if d.mount == "" || site.mount() == d.mount {
		return nil
	}
	return sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "directory %q has no %s file, and is not on the disk that was mounted at %q", site.at.Path, ownerFile, d.mount).
		WithHint("Mount that disk. If it is gone for good, drop the table.")
}
