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
	"sync/atomic"
	"time"

	"acidgate/acid/meta"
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

// Owner keeps this server's right to a directory. The record has the instance, the
// mount, and the tokens that count as ours; with "" among them, so does none.
type Owner struct {
	at     *placement
	record *record

	// turn has a value while the token is being checked or changed, and guards ownership.
	turn chan struct{}
	ownership
	// outage is the error of the last check, if it could not reach the store.
	outage atomic.Pointer[error]
	// buffers says that this process has buffered a commit, or is about to.
	buffers atomic.Bool
	// lease is nil unless the last check of the token has passed.
	lease atomic.Pointer[bufferLease]
}

// ownership is what a process knows of a site beyond its record.
type ownership struct {
	// renewed is when this process last renewed the token, if it has.
	renewed time.Time
	// staleUploads says that an earlier process may have left unfinished files.
	staleUploads bool
}

// Foreign reports whether the directory belongs to the data directory of which
// this one is a copy.
func (o *Owner) Foreign() bool { return o.record.get().Instance != o.at.registry.instance }

// HasToken reports whether a directory from Attach holds the token of some gateway.
func (o *Owner) HasToken() bool { return len(o.tokens()) > 0 }

func (o *Owner) tokens() []string { return o.record.get().Tokens }

// Check fails if the directory must not be written.
func (o *Owner) Check(ctx context.Context) error {
	if err := o.at.registry.meta.Err(); err != nil {
		return err
	}
	return o.own(ctx)
}

// renew is Check with a new token, however young the present one is.
func (o *Owner) renew(ctx context.Context) error {
	err := o.withToken(ctx, func(context.Context) error {
		o.renewed = time.Time{}
		return nil
	})
	if err != nil {
		return err
	}
	return o.Check(ctx)
}

// claim durably makes the directory this instance's. It is called with the token.
func (o *Owner) claim() error {
	o.renewed = time.Time{}
	return o.record.save(func(r *meta.Directory) { r.Instance = o.at.registry.instance })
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

// withToken runs op while nothing else uses the token.
func (o *Owner) withToken(ctx context.Context, op func(context.Context) error) error {
	select {
	case o.turn <- struct{}{}:
		defer func() { <-o.turn }()
		return fileio.StoreError(op(ctx))
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// own checks that the directory is this server's. Those that wait behind a check
// which finds the store unavailable share its error, or the last of them would
// sit out a timeout for each.
func (o *Owner) own(ctx context.Context) error {
	before := o.outage.Load()
	return o.withToken(ctx, func(ctx context.Context) error {
		if outage := o.outage.Load(); outage != before && outage != nil {
			return *outage
		}
		o.outage.Store(nil)
		err := o.checkLease(ctx)
		if errors.Is(err, storage.ErrUnavailable) && ctx.Err() == nil {
			o.outage.Store(&err)
		}
		return err
	})
}

// saveTokens durably records the tokens that count as ours.
func (o *Owner) saveTokens(tokens ...string) error {
	o.renewed = time.Time{}
	return o.record.save(func(r *meta.Directory) { r.Tokens = tokens })
}

// checkToken leaves a token of ours, which is marked if the owner buffers.
func (o *Owner) checkToken(ctx context.Context, buffers bool) error {
	if !o.at.site.Load().shared {
		return nil
	}
	if o.Foreign() {
		return sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "location %q is read-only: it belongs to the data directory of which this one is a copy",
			o.at.registry.Resolve(o.at.Location())).
			WithHint("If the data directory was moved to another disk or restored, and the original will never run again, use ALTER SYSTEM TAKE OVER LOCATIONS.")
	}
	store, err := o.at.Store(ctx)
	if err != nil {
		return err
	}
	found, err := o.findToken(ctx, store)
	if err != nil {
		return err
	}
	if fresh := found == "" && len(o.tokens()) == 0; !fresh && !slices.Contains(o.tokens(), found) {
		return sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "location %q does not belong to this server", o.at.Location()).
			WithDetail("Its %s file is missing, or holds another server's token.", ownerFile).
			WithHint("Check that the disk is mounted, and that no copy of this data directory has taken it over.")
	}
	if !o.renewed.IsZero() && o.at.registry.now().Sub(o.renewed) < tokenLife && (!buffers || strings.HasPrefix(found, bufferingMark)) {
		return nil
	}
	if err := o.renewToken(ctx, store, found); err != nil {
		return err
	}
	if o.staleUploads {
		// They cost only space, so keys that may not list them must not stop writes.
		o.staleUploads = false
		_ = abortUploads(ctx, store)
	}
	return nil
}

// abortUploads is for a store where this process is writing nothing. Its bound
// allows for a store's clock that is ahead.
func abortUploads(ctx context.Context, store storage.Store) error {
	return store.AbortUploads(ctx, time.Now().AddDate(1, 0, 0))
}

func (o *Owner) renewToken(ctx context.Context, store storage.Store, found string) error {
	token := o.at.registry.newToken()
	if o.buffers.Load() {
		token = bufferingMark + token
	}
	if err := o.saveTokens(found, token); err != nil {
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
	mount := o.at.site.Load().mount()
	o.renewed = o.at.registry.now()
	return o.record.put(func(r *meta.Directory) { r.Tokens, r.Mount = []string{token}, mount })
}

// findToken reads the token, after finishing a renewal of ours that stopped
// between the removal and the renaming.
func (o *Owner) findToken(ctx context.Context, store storage.Store) (string, error) {
	found, err := readToken(ctx, store, ownerFile)
	if err != nil || found != "" {
		return found, err
	}
	next, err := readToken(ctx, store, nextOwnerFile)
	if err != nil || next == "" || !slices.Contains(o.tokens(), next) {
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
func (o *Owner) disown(ctx context.Context) error {
	store, err := o.at.Store(ctx)
	if err != nil {
		return err
	}
	site, tokenFiles := o.at.site.Load(), []string{takeoverFile, nextOwnerFile, ownerFile}
	if site.shared {
		if err := abortUploads(ctx, store); err != nil && !errors.Is(err, storage.ErrDenied) {
			return err
		}
		// The directory may keep files that are not ours, and lose the token.
		if err := o.saveTokens(append(slices.Clip(o.tokens()), "")...); err != nil {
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

// LastWrittenHere reports whether the directory is this data directory's, by
// what the location holds now. It writes nothing.
func (o *Owner) LastWrittenHere(ctx context.Context) (ours bool, _ error) {
	site := o.at.site.Load()
	if !site.shared {
		return true, nil
	}
	recorded, tokens := !o.Foreign(), o.tokens()
	err := site.promptly(ctx, func(ctx context.Context, store storage.Store) error {
		for _, name := range []string{ownerFile, nextOwnerFile} {
			if found, err := readToken(ctx, store, name); err != nil || found != "" {
				ours = o.at.registry.issued(found) || recorded && slices.Contains(tokens, found)
				return err
			}
		}
		// Without a token, it has been emptied, or has only lately been linked to another disk.
		used, err := holdsFiles(ctx, store, "")
		ours = recorded && len(tokens) == 0 || !used && (recorded || !external(site.location))
		return err
	})
	return ours && err == nil, err
}

// LeaveForeign makes the directory read-only until TakeOver.
func (o *Owner) LeaveForeign() error {
	return o.record.save(func(r *meta.Directory) { r.Instance = restoredInstance })
}
