// Package stream carries batches of rows between the parts of a statement, and
// holds them back in a spool whose memory is bounded.
package stream

import (
	"errors"
	"io"

	"acidgate/sql/types"
)

// Batches yields rows, and then io.EOF.
type Batches func() (types.Batch, error)

// Start runs a compiled query once more. input is what its Input scan reads, if it has one.
type Start func(input types.Batch) (Batches, error)

// Once yields one batch, unless it has no rows.
func Once(batch types.Batch) Batches {
	return func() (types.Batch, error) {
		next := batch
		if batch = (types.Batch{}); next.Rows == 0 {
			return batch, io.EOF
		}
		return next, nil
	}
}

// Each gives use every batch, up to the first error.
func (next Batches) Each(use func(types.Batch) error) error {
	for {
		batch, err := next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			err = use(batch)
		}
		if err != nil {
			return err
		}
	}
}

// Joined makes fewer batches of small ones, which is what a filter leaves, since
// each has a price in claims. The rows before an error still come before it.
func (next Batches) Joined() Batches {
	const enoughRows, enoughBytes = 2000, 1 << 20
	var end error
	return func() (types.Batch, error) {
		var held []types.Batch
		for rows, bytes := 0, int64(0); end == nil && rows < enoughRows && bytes < enoughBytes; {
			var batch types.Batch
			if batch, end = next(); end == nil {
				held, rows, bytes = append(held, batch), rows+batch.Rows, bytes+batch.Bytes()
			}
		}
		if len(held) == 0 {
			return types.Batch{}, end
		}
		return types.ConcatBatches(held)
	}
}
