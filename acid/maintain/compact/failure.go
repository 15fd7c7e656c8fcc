package compact

// What a failure means for later compactions.
//
// A shortage of disk, memory, descriptors or credentials, or a store that is down,
// says nothing about the partition. It is tried again after a pause, and never
// stops the initiator. Any other failure counts against the partition, for as long
// as that has one of the files that it had then.

import (
	"errors"
	"slices"
	"syscall"
	"time"

	"acidgate/acid/state"
	"acidgate/sql/sqlerr"
	"acidgate/storage"
)

// The pause after a shortage doubles from the first to the second.
const minRetryPause, maxRetryPause = time.Second, 30 * time.Second

var shortages = []error{storage.ErrDiskFull, storage.ErrUnavailable, storage.ErrDenied, syscall.EMFILE, syscall.ENFILE, syscall.ENOMEM}

func isShortage(err error) bool {
	const insufficientResources = "53"
	return sqlerr.From(err).Code[:2] == insufficientResources || slices.ContainsFunc(shortages, func(cause error) bool { return errors.Is(err, cause) })
}

// noteFailure records why an attempt failed, and when the next may follow a shortage.
func (j *job) noteFailure(cause error, now time.Time) {
	if j.Shortage = isShortage(cause); !j.Shortage {
		return
	}
	last := j.retryPause
	if history := j.ledger.history[j.series()]; last == 0 && len(history) > 1 {
		last = history[len(history)-2].retryPause
	}
	// A large attempt fills the disk again, so most of the time is left to commits.
	j.failed, j.retryPause = now, max(min(2*last, maxRetryPause), minRetryPause, restFactor*now.Sub(j.Started))
}

// pausing reports whether it is too early to follow an attempt that met a shortage.
func (j *job) pausing(now time.Time) bool {
	return j.Shortage && within(now, j.failed, j.retryPause)
}

// outdated reports whether a job failed on files that have all been replaced since.
func (j *job) outdated(data state.Table) bool {
	return (j.state() == Failed || j.state() == NotInitiated) && len(j.lastParts()) == 1 &&
		!slices.ContainsFunc(data.Partitions.At(j.Parts[0].Partition).Added, func(v state.Version) bool { return v <= j.Version })
}

// streak counts the failures since the last success, but for shortages.
func streak(history []*job) (failures int, last time.Time) {
	for _, j := range history {
		if j.completed() {
			failures = 0
		} else if j.state() == Failed && !j.Shortage {
			failures, last = failures+1, j.Ended
		}
	}
	return failures, last
}
