package tabledir

// The owner token.
//
// A shared directory is written and cleaned only by the instance that its record
// names. To a copy of the data directory it is foreign, until TakeOver.
//
// It also holds a file with a random token, which is checked before each write
// and each cleaning. That keeps out the instance from which it was taken over,
// and a clone of the whole disk, which passes for the same instance. At the
// first use after a start, and whenever it is older than tokenLife, the token is
// renewed:
//
//  1. Record both the old token and the new one as ours.
//  2. Write the new one beside the old, remove the old, and rename the new.
//  3. Record the new one alone.

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"time"

	"acidgate/acid/table/fileio"
	"acidgate/sql/sqlerr"
	"acidgate/storage"
)

const (
	ownerFile     = "_owner"
	nextOwnerFile = "_owner_next"
	maxTokenBytes = 256
	// tokenLife makes a copy of a running server's data directory stale once
	// the original writes again. The copy would take those writes for aborted.
	tokenLife = time.Second
)

// ownership is what a server knows of its right to a site.
type ownership struct {
	instance string
	// tokens are those that count as ours. With "", so does none.
	tokens []string
	// mount is meta.Directory's Mount.
	mount string
	// renewed is when this process last renewed the token, if it has.
	renewed time.Time
	// staleUploads says that an earlier process may have left unfinished files.
	staleUploads bool
}

// Foreign reports whether the directory belongs to the data directory of which
// this one is a copy.
func (d *Dir) Foreign() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.instance != d.registry.instance
}

// readToken returns "" if there is no such file.
func readToken(ctx context.Context, store storage.Store, name string) (string, error) {
	r, err := store.Open(ctx, name)
	if errors.Is(err, storage.ErrNotFound) {
		return "", nil
	}
	if err != nil {
		return "", err
	}
	token, err := io.ReadAll(io.NewSectionReader(r, 0, min(r.Size(), maxTokenBytes)))
	return string(token), errors.Join(err, r.Close())
}

// anyToken returns the token of whichever server has a directory, also in the middle of a renewal.
func anyToken(ctx context.Context, store storage.Store) (string, error) {
	for _, name := range []string{ownerFile, nextOwnerFile} {
		if token, err := readToken(ctx, store, name); token != "" || err != nil {
			return token, err
		}
	}
	return readToken(ctx, store, ownerFile)
}

// withToken runs op while nothing else uses the token. Only op changes tokens,
// mount and renewed, so it may read them without d.mu.
func (d *Dir) withToken(ctx context.Context, op func(context.Context) error) error {
	select {
	case d.owning <- struct{}{}:
		defer func() { <-d.owning }()
		return fileio.StoreError(op(ctx))
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// own checks that the directory is this server's. Those that wait behind a check
// which finds the store unavailable share its error, or the last of them would
// sit out a timeout for each.
func (d *Dir) own(ctx context.Context) error {
	before := d.outage.Load()
	return d.withToken(ctx, func(ctx context.Context) error {
		if outage := d.outage.Load(); outage != before && outage != nil {
			return *outage
		}
		d.outage.Store(nil)
		err := d.checkLease(ctx)
		if errors.Is(err, storage.ErrUnavailable) && ctx.Err() == nil {
			d.outage.Store(&err)
		}
		return err
	})
}

// saveTokens durably records the tokens that count as ours.
func (d *Dir) saveTokens(tokens ...string) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.tokens, d.renewed = tokens, time.Time{}
	return d.save(d.leased)
}

// checkToken leaves a token of ours, which is marked if the owner buffers.
func (d *Dir) checkToken(ctx context.Context, buffers bool) error {
	if !d.site.Load().shared {
		return nil
	}
	if d.Foreign() {
		return sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "location %q is read-only: it belongs to the data directory of which this one is a copy",
			d.registry.Resolve(d.Location())).
			WithHint("If the data directory was moved to another disk or restored, and the original will never run again, use ALTER SYSTEM TAKE OVER LOCATIONS.")
	}
	store, err := d.Store(ctx)
	if err != nil {
		return err
	}
	found, err := d.findToken(ctx, store)
	if err != nil {
		return err
	}
	if fresh := found == "" && len(d.tokens) == 0; !fresh && !slices.Contains(d.tokens, found) {
		return sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "location %q does not belong to this server", d.Location()).
			WithDetail("Its %s file is missing, or holds another server's token.", ownerFile).
			WithHint("Check that the disk is mounted, and that no copy of this data directory has taken it over.")
	}
	if !d.renewed.IsZero() && d.registry.now().Sub(d.renewed) < tokenLife && (!buffers || strings.HasPrefix(found, bufferingMark)) {
		return nil
	}
	if err := d.renewToken(ctx, store, found); err != nil {
		return err
	}
	if d.staleUploads {
		// They cost only space, so keys that may not list them must not stop writes.
		d.staleUploads = false
		_ = abortUploads(ctx, store)
	}
	return nil
}

// abortUploads is for a store where this process is writing nothing. Its bound
// allows for a store's clock that is ahead.
func abortUploads(ctx context.Context, store storage.Store) error {
	return store.AbortUploads(ctx, time.Now().AddDate(1, 0, 0))
}

func (d *Dir) renewToken(ctx context.Context, store storage.Store, found string) error {
	token := d.registry.newToken()
	if d.buffers.Load() {
		token = bufferingMark + token
	}
	if err := d.saveTokens(found, token); err != nil {
		return err
	}
	for _, step := range []func() error{
		func() error { return store.Remove(ctx, nextOwnerFile) },
		func() error { return storage.WriteFile(ctx, store, nextOwnerFile, []byte(token)) },
		func() error { return store.Sync(ctx, []string{nextOwnerFile}) },
		func() error {
			if found == "" {
				// Of two servers that claim an empty directory at once, the second must fail.
				return nil
			}
			return store.Remove(ctx, ownerFile)
		},
		func() error { return installToken(ctx, store) },
	} {
		if err := step(); err != nil {
			return err
		}
	}
	mount := d.site.Load().mount()
	d.mu.Lock()
	defer d.mu.Unlock()
	d.tokens, d.renewed, d.mount = []string{token}, d.registry.now(), mount
	return d.registry.meta.Defer(d.record(d.leased))
}

// findToken reads the token, after finishing a renewal of ours that stopped
// between the removal and the renaming.
func (d *Dir) findToken(ctx context.Context, store storage.Store) (string, error) {
	found, err := readToken(ctx, store, ownerFile)
	if err != nil || found != "" {
		return found, err
	}
	next, err := readToken(ctx, store, nextOwnerFile)
	if err != nil || next == "" || !slices.Contains(d.tokens, next) {
		return "", err
	}
	return next, installToken(ctx, store)
}

func installToken(ctx context.Context, store storage.Store) error {
	if err := store.Rename(ctx, nextOwnerFile, ownerFile); err != nil {
		return err
	}
	if err := store.Sync(ctx, []string{ownerFile}); err != nil {
		return err
	}
	return store.SyncRemoved(ctx, []string{nextOwnerFile})
}

// disown removes the token, and the directory itself if it is then empty.
func (d *Dir) disown(ctx context.Context) error {
	store, err := d.Store(ctx)
	if err != nil {
		return err
	}
	site, tokenFiles := d.site.Load(), []string{takeoverFile, nextOwnerFile, ownerFile}
	if site.shared {
		if err := abortUploads(ctx, store); err != nil && !errors.Is(err, storage.ErrDenied) {
			return err
		}
		// The directory may keep files that are not ours, and lose the token.
		if err := d.saveTokens(append(slices.Clip(d.tokens), "")...); err != nil {
			return err
		}
		for _, name := range tokenFiles {
			if err := store.Remove(ctx, name); err != nil {
				return err
			}
		}
	}
	site.removeIfEmpty(ctx)
	return store.SyncRemoved(ctx, tokenFiles)
}
