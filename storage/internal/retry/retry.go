// Package retry repeats calls to a remote store, within bounds of count and time.
package retry

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"
)

const longestPause = time.Second

// Policy says how often a call is repeated.
type Policy struct {
	// Pause is the first wait. It doubles, up to a second.
	Pause time.Duration
	// Patience says how many tries after the first an error is worth, and for how
	// long after the first failure. Both are 0 for an error that will not pass.
	Patience func(error) (tries int, window time.Duration)
}

// Do calls try until it succeeds, the policy gives up or the context ends. It
// returns the last error that was not the context's doing, if there was one.
func (p Policy) Do(ctx context.Context, try func() error) error {
	var firstFailure time.Time
	var last error
	for n, pause := 0, p.Pause; ctx.Err() == nil; n, pause = n+1, max(p.Pause, min(2*pause, longestPause)) {
		err := try()
		if err == nil {
			return nil
		}
		if ctx.Err() != nil {
			break
		}
		if last = err; n == 0 {
			firstFailure = time.Now()
		}
		if tries, window := p.Patience(err); n >= tries || time.Since(firstFailure) >= window {
			break
		}
		select {
		case <-time.After(pause/2 + rand.N(pause/2+1)):
		case <-ctx.Done():
		}
	}
	return cmp.Or(last, ctx.Err())
}

// Outcome returns what to report of a failure whose cause has been put in
// words. A cancelled call has no other cause, but one that ran out of time
// still says what the store was doing.
func Outcome(ctx context.Context, cause error) error {
	switch err := ctx.Err(); {
	case errors.Is(err, context.Canceled):
		return err
	case err != nil:
		return fmt.Errorf("%w (%w)", cause, err)
	}
	return cause
}
