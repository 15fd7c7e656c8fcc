package tabledir

// Handing over a directory whose owner buffers commits.
//
// A buffered commit does not touch the store, so the token alone would let a server
// acknowledge commits that it can never flush. Hence:
//
//  1. Before an owner buffers, it marks its token.
//  2. It buffers only within tokenLife of a check that found its token, and no
//     takeoverFile. Beside that file its commits go to files of their own.
//  3. Whoever is about to replace a marked token first writes that file, and waits
//     for handoverTime. By then the owner has stopped buffering, and has flushed.

import (
	"context"
	"strings"
	"time"

	"acidgate/acid/table/fileio"
	"acidgate/storage"
)

const (
	takeoverFile  = "_owner_wanted"
	bufferingMark = "buffering/"
	// handoverTime is tokenLife, the delay of a flush, and time for the flush.
	handoverTime = 4 * time.Second
	// commitTime is how long a commit may take from MayBuffer on, and still be flushed in that time.
	commitTime = time.Second
)

// bufferLease is the outcome of a check of the token, for an owner that buffers.
type bufferLease struct {
	from time.Time
	// yielded says that another server wants the directory.
	yielded bool
}

// checkLease is checkToken, which for an owner that buffers also renews its lease.
func (d *Dir) checkLease(ctx context.Context) error {
	lease, buffers := &bufferLease{from: d.registry.now()}, d.buffers.Load()
	if err := d.checkToken(ctx, buffers); err != nil {
		if ctx.Err() == nil {
			d.lease.Store(nil)
		}
		return err
	}
	if !buffers || !d.site.Load().shared {
		return nil
	}
	store, err := d.Store(ctx)
	if err != nil {
		return err
	}
	wanted, err := readToken(ctx, store, takeoverFile)
	if err == nil {
		lease.yielded = wanted != "" && !d.registry.issued(wanted)
		d.lease.Store(lease)
	}
	return err
}

// leaseWithin returns the lease, or nil if there is none that is less than so old.
func (d *Dir) leaseWithin(age time.Duration) *bufferLease {
	if lease := d.lease.Load(); lease != nil && d.registry.now().Sub(lease.from).Abs() < age {
		return lease
	}
	return nil
}

// MayBuffer is Writable for a write that touches no file. It goes by a check of the
// last second. It reports false if the write must go to files.
func (d *Dir) MayBuffer(ctx context.Context) (bool, error) {
	d.mu.Lock()
	unwritten, mustLook := d.unwritten, d.nextLook.IsZero() || d.stoppedBy != ""
	d.mu.Unlock()
	if unwritten {
		return false, nil
	}
	d.buffers.Store(true)
	shared := d.site.Load().shared
	if mustLook || shared && d.leaseWithin(tokenLife) == nil {
		if err := d.Writable(ctx); err != nil {
			return false, err
		}
	}
	lease := d.leaseWithin(tokenLife)
	return !shared || lease != nil && !lease.yielded, nil
}

// WillFlush reports whether a commit that has just been buffered came in time for
// any handover. If not, it must be flushed before it is acknowledged.
func (d *Dir) WillFlush() bool {
	lease := d.leaseWithin(tokenLife + commitTime)
	return !d.site.Load().shared || lease != nil && !lease.yielded
}

// AwaitHandover lets the server that has the directory flush what it has acknowledged.
// That server buffers nothing more until done is called, which comes after its token
// has been replaced, or the attempt given up.
func (d *Dir) AwaitHandover(ctx context.Context) (done func(), _ error) {
	done = func() {}
	if !d.site.Load().shared {
		return done, nil
	}
	store, err := d.Store(ctx)
	if err != nil {
		return done, err
	}
	token, err := anyToken(ctx, store)
	if err != nil || !strings.HasPrefix(token, bufferingMark) || d.registry.issued(token) {
		return done, fileio.StoreError(err)
	}
	// A file that stays only makes the owner's commits slower.
	done = func() { _ = store.Remove(context.WithoutCancel(ctx), takeoverFile) }
	if err = store.Remove(ctx, takeoverFile); err == nil {
		err = storage.WriteFile(ctx, store, takeoverFile, []byte(d.registry.newToken()))
	}
	if err != nil {
		return done, fileio.StoreError(err)
	}
	select {
	case <-time.After(handoverTime):
		return done, nil
	case <-ctx.Done():
		return done, context.Cause(ctx)
	}
}
