package tabledir

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"strings"
	"time"

	"acidgate/acid/table/fileio"
	"acidgate/sql/sqlerr"
	"acidgate/storage"
)

const (
	// probePrefix starts the name of a file that is written only to be removed.
	probePrefix = "_probe_"
	// probeTimeout is how long DDL waits for a store to answer.
	probeTimeout = 8 * time.Second
)

// promptly runs calls to the site's store for which a person is waiting.
func (s *Site) promptly(ctx context.Context, calls func(context.Context, storage.Store) error) error {
	store, err := s.current(ctx)
	if err != nil {
		return err
	}
	if s.local() {
		return fileio.StoreError(calls(ctx, store))
	}
	bounded, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	err = calls(bounded, store)
	if err != nil && bounded.Err() != nil && ctx.Err() == nil {
		return sqlerr.New(sqlerr.IOError, "the store of location %q did not answer within %s", s.location, probeTimeout).
			WithDetail("%v", err).WithHint("Check that %s is the right address, and that it is running.", s.volume())
	}
	return fileio.StoreError(err)
}

// probe proves that the site can be written, read and cleaned.
func (s *Site) probe(ctx context.Context) error {
	return s.withProbe(ctx, func(name string) error { return s.find(ctx, name) })
}

// withProbe calls look while a file of a new name lies at the site.
func (s *Site) withProbe(ctx context.Context, look func(name string) error) error {
	name := probePrefix + rand.Text()
	err := s.promptly(ctx, func(ctx context.Context, store storage.Store) error {
		return storage.WriteFile(ctx, store, name, []byte(name))
	})
	if err != nil {
		return err
	}
	return cmp.Or(look(name), s.promptly(context.WithoutCancel(ctx), func(ctx context.Context, store storage.Store) error {
		return store.Remove(ctx, name)
	}))
}

// find fails unless a file can be opened.
func (s *Site) find(ctx context.Context, name string) error {
	return s.promptly(ctx, func(ctx context.Context, store storage.Store) error {
		r, err := store.Open(ctx, name)
		if err != nil {
			return err
		}
		return r.Close()
	})
}

// probeOwn is probe for a directory that the server named. It leaves no empty
// directory behind.
func (s *Site) probeOwn(ctx context.Context) error {
	if err := s.probe(ctx); err != nil {
		return err
	}
	s.removeIfEmpty(ctx)
	return nil
}

// removeIfEmpty removes the site's directory, and then its database's if the
// server named that. Failing is harmless, and usual where the directory above
// is another user's.
func (s *Site) removeIfEmpty(ctx context.Context) {
	_ = s.promptly(ctx, func(ctx context.Context, store storage.Store) error { return store.Remove(ctx, "") })
	if !s.ownParent {
		return
	}
	if parent, err := s.registry.siteAt(s.location[:strings.LastIndex(s.location, "/")], s.Chain()); err == nil {
		parent.removeIfEmpty(ctx)
	}
}

// identity is what is known of whether two sites are one directory.
type identity uint8

const (
	unknown identity = iota
	same
	different
)

// compare writes a file at next, and looks for it at s. An error is next's.
func (s *Site) compare(ctx context.Context, next *Site) (found identity, err error) {
	err = next.withProbe(ctx, func(name string) error {
		switch err := s.find(ctx, name); {
		case err == nil:
			found = same
		case errors.Is(err, storage.ErrNotFound):
			found = different
		}
		return ctx.Err()
	})
	return found, err
}
