// Package storage is the interface to the places where tables keep their
// files, and the registry that opens one from a location.
//
// The interface asks only for what a local disk, an object store and HDFS can
// all give: files are written once, from start to end, and read by range.
package storage

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"time"
)

// The failures that callers tell apart, with errors.Is.
var (
	ErrNotFound = fs.ErrNotExist
	ErrExists   = fs.ErrExist
	ErrDiskFull = errors.New("no space left on device")
	// ErrInvalidPath is about a path or a location.
	ErrInvalidPath = errors.New("invalid path")
	// ErrUnsupported is about a scheme without a back end, or a file that its back end cannot handle.
	ErrUnsupported    = errors.New("not supported")
	ErrInvalidSetting = errors.New("invalid storage setting")
	// ErrDenied is about credentials that are wrong, or that do not allow a call.
	ErrDenied   = errors.New("access denied")
	ErrNoBucket = errors.New("no such bucket")
	// ErrUnavailable is about a store that cannot be reached, or that kept
	// failing for as long as a call was repeated.
	ErrUnavailable = errors.New("store unavailable")
)

// Store is a tree of files under one root. It is safe for concurrent use.
//
// A path is relative to the root, with "/" between its parts; see CheckPath.
// Directories come into being with their first file. Errors name the file.
type Store interface {
	// Open opens a file. The context also governs the reads.
	Open(ctx context.Context, path string) (Reader, error)
	// Create starts a file. If the path is taken, Create or the writer's Close
	// fails with ErrExists, and the old file stays as it was.
	Create(ctx context.Context, path string) (Writer, error)
	// Sync makes closed files, and the directory entries that lead to them,
	// survive a power loss. One call works on all its paths in parallel.
	Sync(ctx context.Context, paths []string) error
	// List returns what a directory holds, sorted by name. The root is "". A
	// directory that does not exist holds nothing.
	List(ctx context.Context, dir string) ([]Entry, error)
	// Remove removes files, in any order, and directories that are empty once
	// the paths before them are gone; "" is the root. What is missing, and a
	// directory that is not empty, are left without an error. A power loss may
	// undo the removal until SyncRemoved.
	Remove(ctx context.Context, paths ...string) error
	// SyncRemoved makes the removal of those paths survive a power loss.
	SyncRemoved(ctx context.Context, paths []string) error
	// Rename moves a closed file, and fails with ErrExists if the new path is
	// taken. It need not be atomic, and is durable once that path is synced.
	Rename(ctx context.Context, from, to string) error
	// AbortUploads frees what no listing shows of the files that were begun
	// before a time and never closed, as a crash leaves them on an object store.
	// A writer that is still at work on such a file may fail.
	AbortUploads(ctx context.Context, before time.Time) error
	// URI names a path for people and for other systems. It holds no secret.
	URI(path string) string
}

// Reopener is a Store that hands the keys of its successors to its own open
// readers and writers, unless they are for another endpoint.
type Reopener interface {
	Reopen(properties map[string]string) (Store, error)
}

// Reader is an open file. ReadAt is safe for concurrent use.
type Reader interface {
	io.ReaderAt
	io.Closer
	Size() int64
}

type reopening struct{}

// Reopening tells Open that the caller has found the file to have that size, and checks all that it reads
// against checksums. A store may then spare the request that opens it.
func Reopening(ctx context.Context, size int64) context.Context {
	return context.WithValue(ctx, reopening{}, size)
}

// ReopenedSize returns what Reopening was given.
func ReopenedSize(ctx context.Context) (size int64, ok bool) {
	size, ok = ctx.Value(reopening{}).(int64)
	return size, ok
}

// Writer is a file that is being written. Until Close returns nil, the file
// may be absent or partial. A Close that fails leaves no file, unless the store
// cannot be reached to remove it.
type Writer interface {
	io.WriteCloser
	// Abort gives the file up. After Close it does nothing.
	Abort()
}

// Entry is a file or directory in a listing.
type Entry struct {
	Name string
	Dir  bool
	// Size is a file's length in bytes.
	Size int64
}

// CheckPath refuses a path that could lead outside a store's root, or that
// spells another path: one that is empty or absolute, or has a NUL byte or a
// part that is empty, "." or "..".
func CheckPath(path string) error {
	for part := range strings.SplitSeq(path, "/") {
		if part == "" || part == "." || part == ".." || strings.ContainsRune(part, 0) {
			return fmt.Errorf("%w %q", ErrInvalidPath, path)
		}
	}
	return nil
}

// Error is a failure to do something, such as "open", to a file.
type Error struct {
	Action, URI string
	Cause       error
}

func (e *Error) Error() string {
	return fmt.Sprintf("could not %s file %q: %v", e.Action, e.URI, e.Cause)
}

func (e *Error) Unwrap() error { return e.Cause }

// Failure returns an *Error.
func Failure(action, uri string, cause error) error { return &Error{action, uri, cause} }
