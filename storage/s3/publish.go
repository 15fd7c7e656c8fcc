package s3

import (
	"context"
	"crypto/rand"
	"errors"
	"net/http"
	"time"

	"github.com/minio/minio-go/v7"

	"acidgate/storage"
)

const (
	stampHeader = "X-Amz-Meta-Acidgate-Write"
	// undoTimeout bounds the tidying after a failure, when the store may be down.
	undoTimeout = 2 * time.Second
	// racedTries is how often a write is sent that may have lost a race with a delete.
	racedTries = 5
)

// errUnconfirmed is a 200 without an ETag, which is how a copy fails midway.
var errUnconfirmed = errors.New("the server did not confirm the write")

// publication makes one new object, and never replaces another's.
//
// The object carries a random stamp. Each try first looks at the key: our own
// stamp means that an earlier try landed and only its answer was lost, and any
// other object means ErrExists. The write itself says If-None-Match, which
// closes the gap after the look on the servers that honour it.
type publication struct {
	store      *store
	key, stamp string
	// uploadID is empty unless the object is sent in parts.
	uploadID string
	// mayExist says that a request which could make the object was sent.
	mayExist bool
}

func (s *store) newPublication(name string) (*publication, error) {
	key, err := s.key(name)
	return &publication{store: s, key: key, stamp: rand.Text()}, err
}

// landed reports whether our object is there, and fails if another's is.
func (p *publication) landed(ctx context.Context) (bool, error) {
	switch o, err := p.store.peek(ctx, p.key, 1); {
	case missing(err):
		return false, nil
	case err != nil:
		return false, err
	case o.stamp != p.stamp:
		return false, storage.ErrExists
	}
	return true, nil
}

// publish sends the request that makes the object, which returns its ETag.
func (p *publication) publish(ctx context.Context, write func(condition minio.PutObjectOptions) (string, error)) error {
	s := p.store
	send := func(conditional bool) error {
		var condition minio.PutObjectOptions
		if conditional {
			condition.SetMatchETagExcept("*")
		}
		p.mayExist = true
		etag, err := write(condition)
		for n := 1; n < racedTries && mayHaveRaced(err); n++ {
			etag, err = write(condition)
		}
		if err == nil && etag == "" {
			return errUnconfirmed
		}
		return err
	}
	return s.do(ctx, func() error {
		if done, err := p.landed(ctx); done || err != nil {
			return err
		}
		conditional := !s.unconditional.Load()
		err := send(conditional)
		if a := answer(err); conditional && (a.Code == "NotImplemented" || a.StatusCode == http.StatusNotImplemented) {
			err = send(false)
			s.unconditional.Store(err == nil)
		}
		if a := answer(err); a.StatusCode == http.StatusPreconditionFailed || a.Code == "PreconditionFailed" || a.Code == "NoSuchUpload" {
			if done, err := p.landed(ctx); done || err != nil {
				return err
			}
		}
		return err
	})
}

// undo removes what a failed publication may have left, as far as the store
// lets it. It runs even if the context has ended.
func (p *publication) undo(ctx context.Context) {
	s := p.store
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), min(undoTimeout, 2*s.options.stallTimeout))
	defer cancel()
	if p.uploadID != "" {
		_ = s.abortUpload(ctx, p.key, p.uploadID)
	}
	if p.mayExist {
		_ = s.do(ctx, func() error {
			if ours, err := p.landed(ctx); !ours {
				return err
			}
			return s.client.RemoveObject(ctx, s.bucket, p.key, minio.RemoveObjectOptions{})
		})
	}
}
