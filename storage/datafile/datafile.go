// Package datafile has what the formats of data files share: statistics and the
// predicates that test them, what a value may lose on being read, and the causes
// of errors.
package datafile

import (
	"errors"
	"io"
)

// The causes of a format's errors, for errors.Is. An error of the underlying reader
// or writer is passed on, and has none of them.
var (
	// ErrCorrupt means that a file is damaged, truncated or not of the format at all.
	ErrCorrupt = errors.New("corrupt")
	// ErrUnsupported means that a file or option needs what the gateway lacks.
	ErrUnsupported = errors.New("unsupported")
	// ErrTooLarge means that a value, or a column of one read, does not fit
	// its Arrow layout.
	ErrTooLarge = errors.New("too large")
)

// Range is the bytes of a file from Start up to End.
type Range struct{ Start, End int64 }

// Gatherer is a file that gains from being told of several reads at once.
type Gatherer interface {
	// Gather takes ranges that are sorted and apart, and returns what to read them from until the next call.
	Gather(ranges []Range) (io.ReaderAt, error)
}
