package exec

import (
	"context"
	"errors"
	"io"

	"acidgate/exec/stream"
	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

// cursorMemory is how many bytes of a cursor's rows stay in memory. A session may have many cursors.
const cursorMemory = 1 << 20

// cursor is a position in a result, which is computed no further than it is read.
type cursor struct {
	result *Result
	// computed counts the rows that the result has given, and ended says that they are all.
	computed int64
	ended    bool
	// position is the row that the cursor is on, from 1. It is 0 before the
	// first, and computed+1 after the last.
	position int64
	// batch is the one last used, and start the number of rows before it.
	batch types.Batch
	start int64
	// portions, unless it is nil, has the rest of a large batch of the result.
	portions *stream.Spool

	scroll bool
	// kept has the computed rows but for the first skipped. It is nil unless
	// the cursor scrolls or has been drained.
	kept    *stream.Spool
	skipped int64
}

var errForwardOnly = sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "cursor can only scan forward").
	WithHint("Declare it with SCROLL option to enable backward scan.")

func (c *cursor) onRow() bool { return c.position > 0 && c.position <= c.computed }

// compute makes batch the result's next one.
func (c *cursor) compute(ctx context.Context) error {
	if c.ended {
		return io.EOF
	}
	batch, err := c.next(ctx)
	c.ended = errors.Is(err, io.EOF)
	if c.batch, c.start = batch, c.computed; err != nil {
		return err
	}
	if c.computed += int64(batch.Rows); c.kept != nil {
		return c.kept.Add(batch)
	}
	return nil
}

// next returns the result's next rows. A cursor may lie idle with those that are not wanted yet, so they must not take much memory.
func (c *cursor) next(ctx context.Context) (types.Batch, error) {
	if c.portions != nil {
		if batch, err := c.portions.Next(); !errors.Is(err, io.EOF) {
			return batch, err
		}
		c.portions.Close()
		c.portions = nil
	}
	batch, err := c.result.Next(ctx)
	if err != nil || int64(batch.Rows) <= c.result.wanted || c.result.wanted == 0 || batch.Bytes() <= stream.PortionBytes {
		return batch, err
	}
	if c.portions, err = stream.Portions(c.result.execution.session.gateway.tempDir, batch); err != nil {
		return types.Batch{}, err
	}
	return c.portions.Next()
}

// load makes batch the one with the row that has that many before it.
func (c *cursor) load(ctx context.Context, row int64) (err error) {
	switch {
	case row >= c.start && row < c.start+int64(c.batch.Rows):
	case row < c.computed:
		c.batch, c.start, err = c.kept.Holding(row - c.skipped)
		c.start += c.skipped
	default:
		err = c.compute(ctx)
	}
	return err
}

// forward moves over some rows, at least one and at most limit, and returns them; or else past the end.
func (c *cursor) forward(ctx context.Context, limit int64) (types.Batch, error) {
	c.result.wanted = limit
	if err := c.load(ctx, c.position); err != nil {
		if c.ended {
			c.position = max(c.position, c.computed+1)
		}
		return types.Batch{}, err
	}
	first := c.position - c.start
	count := min(limit, int64(c.batch.Rows)-first)
	if c.position += count; count == int64(c.batch.Rows) {
		return c.batch, nil
	}
	return c.batch.Slice(int(first), int(first+count)), nil
}

// backward is forward in the other direction.
func (c *cursor) backward(ctx context.Context, limit int64) (types.Batch, error) {
	if !c.scroll {
		return types.Batch{}, errForwardOnly
	}
	if c.position <= 1 {
		c.position = 0
		return types.Batch{}, io.EOF
	}
	if err := c.load(ctx, c.position-2); err != nil {
		return types.Batch{}, err
	}
	last := c.position - 2 - c.start
	rows := make([]int32, min(limit, last+1))
	for i := range rows {
		rows[i] = int32(last) - int32(i)
	}
	c.position -= int64(len(rows))
	return c.batch.Take(rows), nil
}

// drain computes the rest of the result, and keeps it.
func (c *cursor) drain(ctx context.Context, dir string) (err error) {
	if c.kept == nil {
		c.kept, c.skipped = new(stream.NewSpool(dir, cursorMemory)), c.start
		err = c.kept.Add(c.batch)
	}
	c.result.wanted = 0
	for err == nil {
		err = c.compute(ctx)
	}
	if c.ended {
		return nil
	}
	return err
}

func (c *cursor) release() {
	if c.result != nil {
		c.result.Close()
	}
	if c.kept != nil {
		c.kept.Close()
	}
	if c.portions != nil {
		c.portions.Close()
	}
	c.batch = types.Batch{}
}
