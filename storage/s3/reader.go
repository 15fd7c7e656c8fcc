package s3

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"strconv"
	"strings"

	"github.com/minio/minio-go/v7"
	"golang.org/x/sync/errgroup"

	"acidgate/storage"
)

const (
	// tailBytes come with the request that opens a file. They are all of a
	// small delta, and the footer of most other files.
	tailBytes = 128 << 10
	// rangeBytes is the most that one request reads.
	rangeBytes = 4 << 20
)

// object is what one request tells of a key.
type object struct {
	size int64
	etag string
	// stamp names the write that made it, if that was ours.
	stamp string
	tail  []byte
}

// peek asks once for up to n bytes from an object's end. A HEAD would not do,
// since its failure has no body to tell a missing bucket from a missing key.
func (s *store) peek(ctx context.Context, key string, n int64) (*object, error) {
	var query minio.GetObjectOptions
	query.Set("Range", fmt.Sprint("bytes=-", n))
	body, info, header, err := s.client.GetObject(ctx, s.bucket, key, query)
	if answer(err).StatusCode == http.StatusRequestedRangeNotSatisfiable { // as some say of a shorter object
		info, err = s.client.StatObject(ctx, s.bucket, key, minio.StatObjectOptions{})
		return &object{size: info.Size, etag: info.ETag, stamp: info.Metadata.Get(stampHeader)}, err
	}
	if err != nil {
		return nil, err
	}
	defer body.Close()
	o := &object{size: info.Size, etag: info.ETag, stamp: header.Get(stampHeader)}
	if _, total, ranged := strings.Cut(header.Get("Content-Range"), "/"); ranged {
		o.size, err = strconv.ParseInt(total, 10, 64)
	}
	if err != nil || o.size < 0 || info.Size != min(n, o.size) {
		return nil, errNoRange
	}
	o.tail = make([]byte, info.Size)
	_, err = io.ReadFull(body, o.tail)
	return o, err
}

// find is peek with retries, for a file that should be there.
func (s *store) find(ctx context.Context, action, name string, n int64) (o *object, _ error) {
	key, err := s.key(name)
	if err != nil {
		return nil, err
	}
	err = s.do(ctx, func() (err error) {
		o, err = s.peek(ctx, key, n)
		return err
	})
	return o, s.failure(ctx, action, name, err)
}

func (s *store) Open(ctx context.Context, name string) (storage.Reader, error) {
	if size, ok := storage.ReopenedSize(ctx); ok && size > tailBytes {
		_, err := s.key(name)
		return &reader{ctx, s, name, &object{size: size}}, err
	}
	o, err := s.find(ctx, "open", name, tailBytes)
	if err != nil {
		return nil, err
	}
	return &reader{ctx, s, name, o}, nil
}

// reader reads the object that it opened, or fails: never parts of two. One that reopens a file leaves that to its caller.
type reader struct {
	ctx   context.Context
	store *store
	name  string
	*object
}

func (r *reader) Size() int64 { return r.size }

func (r *reader) Close() error { return nil }

func (r *reader) ReadAt(p []byte, offset int64) (int, error) {
	if offset < 0 {
		return 0, storage.Failure("read", r.store.URI(r.name), fs.ErrInvalid)
	}
	wanted := p[:max(0, min(int64(len(p)), r.size-offset))]
	remote := wanted
	if intoTail := offset - (r.size - int64(len(r.tail))); len(wanted) > 0 && intoTail+int64(len(wanted)) > 0 {
		remote = wanted[:max(0, -intoTail)]
		copy(wanted[len(remote):], r.tail[max(0, intoTail):])
	}
	g, ctx := errgroup.WithContext(r.ctx)
	g.SetLimit(parallelRequests)
	for at := 0; at < len(remote); at += rangeBytes {
		g.Go(func() error { return r.fill(ctx, remote[at:min(at+rangeBytes, len(remote))], offset+int64(at)) })
	}
	if err := g.Wait(); err != nil {
		return 0, r.store.failure(r.ctx, "read", r.name, err)
	}
	if len(wanted) < len(p) {
		return len(wanted), io.EOF
	}
	return len(p), nil
}

// fill reads one range. After a body that was cut, it asks for the rest.
func (r *reader) fill(ctx context.Context, p []byte, offset int64) error {
	s := r.store
	return s.do(ctx, func() error {
		span := fmt.Sprintf("%d-%d", offset, offset+int64(len(p))-1)
		var query minio.GetObjectOptions
		query.Set("Range", "bytes="+span)
		body, info, header, err := s.client.GetObject(ctx, s.bucket, s.prefix+r.name, query)
		if err != nil {
			return err
		}
		defer body.Close()
		if _, reopened := storage.ReopenedSize(r.ctx); info.ETag != r.etag && !reopened {
			return errChanged
		}
		if whole := int64(len(p)) == r.size && info.Size == r.size; !whole && !strings.HasPrefix(header.Get("Content-Range"), "bytes "+span+"/") {
			return errNoRange
		}
		n, err := io.ReadFull(body, p)
		p, offset = p[n:], offset+int64(n)
		return err
	})
}
