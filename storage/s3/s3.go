// Package s3 is the store on Amazon S3 and the services that speak its API.
//
// A file is an object, durable once its writer is closed, and a directory is a
// prefix. Every request is bounded in time, and is repeated if its failure may
// pass. Credentials come from the settings alone, unless those name a provider.
// No error holds a secret.
package s3

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync/atomic"
	"unicode/utf8"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
	"github.com/minio/minio-go/v7/pkg/s3utils"
	"golang.org/x/sync/errgroup"

	"acidgate/storage"
	"acidgate/storage/internal/setting"
)

// Schemes are those that Open serves.
var Schemes = []string{"s3", "s3a", "obs", "oss"}

const (
	parallelRequests = 8
	// keysPerDelete is the most that S3 takes in one request.
	keysPerDelete = 1000
)

type store struct {
	scheme, bucket string
	// prefix is empty, or ends with a slash.
	prefix      string
	options     *options
	keys        *keyring
	credentials *credentials.Credentials
	client      *minio.Core
	// unconditional says that the server has turned down If-None-Match.
	unconditional atomic.Bool
}

// Open is the storage.Opener of Schemes. It sends no request.
func Open(_ context.Context, location storage.Location, properties map[string]string) (storage.Store, error) {
	return newStore(location, properties, nil)
}

// Reopen returns the store under new properties. At the same endpoint the two
// share their credentials from then on, so the new ones reach all that is open.
func (s *store) Reopen(properties map[string]string) (storage.Store, error) {
	return newStore(storage.Location{Scheme: s.scheme, Host: s.bucket, Path: path.Join("/", s.prefix)}, properties, s)
}

// newStore makes a store, which may succeed an earlier one.
func newStore(location storage.Location, properties map[string]string, earlier *store) (storage.Store, error) {
	if s3utils.CheckValidBucketName(location.Host) != nil || strings.Contains(location.Host, ":") {
		return nil, fmt.Errorf("%w: write %s://bucket/path with a valid bucket name, and the server's address in %sendpoint",
			storage.ErrInvalidPath, location.Scheme, prefixOf(location))
	}
	o, err := resolve(location, properties)
	if err != nil {
		return nil, err
	}
	s := &store{scheme: location.Scheme, bucket: location.Host, prefix: strings.TrimLeft(location.Path+"/", "/"), options: o}
	if err := o.completeCredentials(prefixOf(location)); err != nil {
		return nil, err
	}
	pool, err := poolFor(o)
	if err != nil {
		return nil, setting.Invalid(prefixOf(location)+"ssl.ca.file", err)
	}
	lookup := minio.BucketLookupDNS
	if *o.pathStyle {
		lookup = minio.BucketLookupPath
	}
	if earlier != nil && earlier.options.endpoint == o.endpoint {
		s.keys, s.credentials = earlier.keys, earlier.credentials
		s.keys.replace(o)
	} else {
		s.keys = &keyring{options: o}
		s.credentials = credentials.New(s.keys)
	}
	s.client, err = minio.NewCore(o.endpoint.Host, &minio.Options{
		Creds:        s.credentials,
		Secure:       o.endpoint.Scheme == "https",
		Region:       o.region,
		BucketLookup: lookup,
		Transport:    amender{watchdog{pool, o.stallTimeout, o.requestTimeout}, o, s.keys},
		// Only we can tell whether a write that got no answer has landed.
		MaxRetries: 1,
	})
	if err != nil {
		return nil, setting.Invalid(prefixOf(location)+endpointName, err)
	}
	s.client.SetS3EnableDualstack(strings.Contains(o.endpoint.Host, ".dualstack."))
	return s, nil
}

func (s *store) URI(name string) string {
	return s.scheme + "://" + path.Join(s.bucket, s.prefix, name)
}

// key returns the key of a file's object.
func (s *store) key(name string) (string, error) {
	const longest = 1023 // which leaves room for the slash of a directory
	key := s.prefix + name
	if len(key) > longest || !utf8.ValidString(key) {
		return "", fmt.Errorf("%w %q: an object's key is at most %d bytes of UTF-8", storage.ErrInvalidPath, key, longest)
	}
	return key, storage.CheckPath(name)
}

// Sync has only to see that the files are there.
func (s *store) Sync(ctx context.Context, names []string) error {
	g, ctx := errgroup.WithContext(ctx)
	g.SetLimit(4 * parallelRequests)
	for _, name := range names {
		g.Go(func() error {
			_, err := s.find(ctx, "sync", name, 1)
			return err
		})
	}
	return g.Wait()
}

func (s *store) SyncRemoved(ctx context.Context, _ []string) error { return ctx.Err() }

func (s *store) List(ctx context.Context, dir string) ([]storage.Entry, error) {
	query := minio.ListObjectsOptions{Prefix: s.prefix, MaxKeys: s.options.pageSize, FetchOwner: new(false)}
	if dir != "" {
		key, err := s.key(dir)
		if err != nil {
			return nil, err
		}
		query.Prefix = key + "/"
	}
	var entries []storage.Entry
	// A listing that fails goes on after its last whole page, with fresh tries.
	for done := false; !done; {
		err := s.do(ctx, func() error {
			start := query.StartAfter
			for object := range s.client.ListObjectsIter(ctx, s.bucket, query) {
				if object.Err != nil && query.StartAfter == start {
					return object.Err
				} else if object.Err != nil {
					return nil //nolint:nilerr // the next round meets it again, if it lasts
				}
				query.StartAfter = max(query.StartAfter, object.Key)
				// The key that is the prefix itself is another program's mark of the directory.
				if name, isDir := strings.CutSuffix(strings.TrimPrefix(object.Key, query.Prefix), "/"); name != "" {
					entries = append(entries, storage.Entry{Name: name, Dir: isDir, Size: object.Size})
				}
			}
			done = true
			return ctx.Err() // at which the library ends a listing without a word
		})
		if err != nil {
			return nil, s.failure(ctx, "list", dir, err)
		}
	}
	slices.SortStableFunc(entries, func(a, b storage.Entry) int { return cmp.Compare(a.Name, b.Name) })
	return slices.Compact(entries), nil
}

// Remove also deletes the empty object by which Hadoop marks a directory. A
// directory that still holds files lives on without it.
func (s *store) Remove(ctx context.Context, names ...string) error {
	for batch := range slices.Chunk(names, keysPerDelete/2) {
		var objects []minio.ObjectInfo
		for _, name := range batch {
			if name == "" {
				if s.prefix != "" {
					objects = append(objects, minio.ObjectInfo{Key: s.prefix})
				}
				continue
			}
			key, err := s.key(name)
			if err != nil {
				return err
			}
			objects = append(objects, minio.ObjectInfo{Key: key}, minio.ObjectInfo{Key: key + "/"})
		}
		if err := s.do(ctx, func() error { return s.deleteBatch(ctx, objects) }); err != nil {
			return s.failure(ctx, "remove", batch[0], err)
		}
	}
	return nil
}

func (s *store) deleteBatch(ctx context.Context, objects []minio.ObjectInfo) error {
	results, err := s.client.RemoveObjectsWithIter(ctx, s.bucket, slices.Values(objects), minio.RemoveObjectsOptions{})
	if err != nil {
		return err
	}
	for result := range results {
		if err == nil && !missing(result.Err) {
			err = result.Err
		}
	}
	return cmp.Or(err, ctx.Err())
}
