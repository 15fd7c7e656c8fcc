package tabledir

// Disks that are not mounted.
//
// Without its disk, a classic table looks like one that a client has emptied. But a
// client leaves the directory, and leaves it on the file system where it was.

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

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

// LearnMount records on which file system the token is. That is unknown for a table of
// format 2, and changes if the disk is moved. It comes before a client can remove the token.
func (d *Dir) LearnMount(ctx context.Context) error {
	site := d.site.Load()
	if !site.shared || !site.local() || d.Foreign() {
		return nil
	}
	return d.withToken(ctx, func(ctx context.Context) error {
		mount := site.mount()
		if mount == d.mount || mount == "" {
			return nil
		}
		store, err := d.Store(ctx)
		if err != nil {
			return err
		}
		if token, err := anyToken(ctx, store); err != nil || token == "" || !slices.Contains(d.tokens, token) {
			return err
		}
		d.mu.Lock()
		defer d.mu.Unlock()
		d.mount = mount
		return d.registry.meta.Defer(d.record(d.leased))
	})
}

// checkMount fails unless a directory that has lost its token is on the file system that had it.
func (d *Dir) checkMount() error {
	site := d.site.Load()
	if !site.local() || len(d.tokens) == 0 || d.mount != "" && site.mount() == d.mount {
		return nil
	}
	doubt := sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "directory %q has no %s file, and its disk may not be mounted", site.at.Path, ownerFile).
		WithHint("Mount the disk. If the table's files are gone for good, drop the table and create it again.")
	if d.mount != "" {
		return doubt.WithDetail("The table was last on the file system at %q.", d.mount)
	}
	return doubt
}
