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

	"acidgate/acid/meta"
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
func (o *Owner) checkPresent() error {
	site := o.at.site.Load()
	if !site.local() {
		return nil
	}
	if _, err := os.Stat(site.at.Path); !errors.Is(err, fs.ErrNotExist) || len(o.at.currentFiles()) == 0 {
		return nil
	}
	return sqlerr.New(sqlerr.UndefinedFile, "directory %q does not exist", site.at.Path).
		WithHint("Check that its disk is mounted. If its files are gone for good, make the directory again and run MSCK REPAIR TABLE.")
}

// LearnMount records on which file system the token is. That is unknown for a table of
// format 2, and changes if the disk is moved. It comes before a client can remove the token.
func (o *Owner) LearnMount(ctx context.Context) error {
	site := o.at.site.Load()
	if !site.shared || !site.local() || o.Foreign() {
		return nil
	}
	return o.withToken(ctx, func(ctx context.Context) error {
		mount := site.mount()
		if mount == o.record.get().Mount || mount == "" {
			return nil
		}
		store, err := o.at.Store(ctx)
		if err != nil {
			return err
		}
		if token, err := anyToken(ctx, store); err != nil || token == "" || !slices.Contains(o.tokens(), token) {
			return err
		}
		return o.record.put(func(r *meta.Directory) { r.Mount = mount })
	})
}

// checkMount fails unless a directory that has lost its token is on the file system that had it.
func (o *Owner) checkMount() error {
	site, record := o.at.site.Load(), o.record.get()
	if !site.local() || len(record.Tokens) == 0 || record.Mount != "" && site.mount() == record.Mount {
		return nil
	}
	doubt := sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "directory %q has no %s file, and its disk may not be mounted", site.at.Path, ownerFile).
		WithHint("Mount the disk. If the table's files are gone for good, drop the table and create it again.")
	if record.Mount != "" {
		return doubt.WithDetail("The table was last on the file system at %q.", record.Mount)
	}
	return doubt
}

// Regain gives a classic table's directory a new token, if a client has removed the old
// one along with the table's files. It fails if it may be their disk that is gone.
func (o *Owner) Regain(ctx context.Context) error {
	if err := o.checkPresent(); err != nil {
		return err
	}
	if !o.at.site.Load().shared || o.Foreign() {
		return nil
	}
	return o.withToken(ctx, func(ctx context.Context) error {
		store, err := o.at.Store(ctx)
		if err != nil {
			return err
		}
		if token, err := anyToken(ctx, store); token != "" || err != nil {
			return err
		}
		if err := o.checkMount(); err != nil {
			return err
		}
		return o.renewToken(ctx, store, "")
	})
}
