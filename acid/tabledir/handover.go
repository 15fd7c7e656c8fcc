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
func (o *Owner) checkLease(ctx context.Context) error {
	lease, buffers := &bufferLease{from: o.at.registry.now()}, o.buffers.Load()
	if err := o.checkToken(ctx, buffers); err != nil {
		if ctx.Err() == nil {
			o.lease.Store(nil)
		}
		return err
	}
	if !buffers || !o.at.site.Load().shared {
		return nil
	}
	store, err := o.at.Store(ctx)
	if err != nil {
		return err
	}
	wanted, err := readToken(ctx, store, takeoverFile)
	if err == nil {
		lease.yielded = wanted != "" && !o.at.registry.issued(wanted)
		o.lease.Store(lease)
	}
	return err
}

// leaseWithin returns the lease, or nil if there is none that is less than so old.
func (o *Owner) leaseWithin(age time.Duration) *bufferLease {
	if lease := o.lease.Load(); lease != nil && o.at.registry.now().Sub(lease.from).Abs() < age {
		return lease
	}
	return nil
}

// WillFlush reports whether a commit that has just been buffered came in time for
// any handover. If not, it must be flushed before it is acknowledged.
func (o *Owner) WillFlush() bool { return o.keeps(tokenLife + commitTime) }

// AwaitHandover lets the server that has the directory flush what it has acknowledged.
// That server buffers nothing more until done is called, which comes after its token
// has been replaced, or the attempt given up.
func (o *Owner) AwaitHandover(ctx context.Context) (done func(), _ error) {
	done = func() {}
	if !o.at.site.Load().shared {
		return done, nil
	}
	store, err := o.at.Store(ctx)
	if err != nil {
		return done, err
	}
	token, err := anyToken(ctx, store)
	if err != nil || !strings.HasPrefix(token, bufferingMark) || o.at.registry.issued(token) {
		return done, fileio.StoreError(err)
	}
	// A file that stays only makes the owner's commits slower.
	done = func() { _ = store.Remove(context.WithoutCancel(ctx), takeoverFile) }
	if err = store.Remove(ctx, takeoverFile); err == nil {
		err = storage.WriteFile(ctx, store, takeoverFile, []byte(o.at.registry.newToken()))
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

// leaseLapsed says that the owner is about to buffer, and reports whether a Check must come first.
func (o *Owner) leaseLapsed() bool {
	if !o.buffers.Load() {
		o.buffers.Store(true)
	}
	return o.at.site.Load().shared && o.leaseWithin(tokenLife) == nil
}

// keeps reports whether no other server wanted the directory at a check that is less than so old.
func (o *Owner) keeps(age time.Duration) bool {
	if !o.at.site.Load().shared {
		return true
	}
	lease := o.leaseWithin(age)
	return lease != nil && !lease.yielded
}
