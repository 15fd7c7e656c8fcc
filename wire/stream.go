package wire

import (
	"context"
	"errors"
	"io"
	"math"

	"github.com/jackc/pgproto3/v2"

	"acidgate/exec"
	"acidgate/sql/types"
)

// rowSource returns some rows, at least one and at most limit, or io.EOF.
type rowSource func(ctx context.Context, limit int64) (types.Batch, error)

// stream sends the rows of a result, at most limit of them unless that is 0,
// and returns the message that should follow them.
func (c *conn) stream(ctx context.Context, result *exec.Result, next rowSource, formats formatCodes, limit int64) (pgproto3.BackendMessage, error) {
	if limit <= 0 {
		limit = math.MaxInt64
	}
	defer c.session.Busy()()
	var sent int64
	for result.ReturnsRows {
		if sent == limit {
			c.session.Sent(result, sent, true)
			return &pgproto3.PortalSuspended{}, nil
		}
		batch, err := next(ctx, limit-sent)
		if errors.Is(err, io.EOF) {
			break
		}
		if err == nil {
			err = c.out.sendRows(batch, result.Columns, formats, c.session.Zone())
		}
		if err != nil {
			return nil, err
		}
		sent += int64(batch.Rows)
	}
	c.session.Sent(result, sent, false)
	return &pgproto3.CommandComplete{CommandTag: []byte(result.Tag(sent))}, nil
}
