package stream

import (
	"errors"
	"slices"
	"testing"

	"acidgate/sql/types"
)

// A row that another transaction has changed must be met before an error that its old values caused.
func TestJoinedBatchesComeBeforeTheError(t *testing.T) {
	sizes, failure := []int{900, 900, 900, 2048, 1, 2}, errors.New("failure")
	next := Batches(func() (batch types.Batch, err error) {
		if len(sizes) == 0 {
			return batch, failure
		}
		batch.Rows, sizes = sizes[0], sizes[1:]
		return batch, nil
	})
	var got []int
	err := next.Joined().Each(func(batch types.Batch) error {
		got = append(got, batch.Rows)
		return nil
	})
	if !slices.Equal(got, []int{2700, 2048, 3}) || !errors.Is(err, failure) {
		t.Errorf("got batches of %v rows, and %v", got, err)
	}
}
