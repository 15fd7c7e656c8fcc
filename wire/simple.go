package wire

import (
	"context"

	"github.com/jackc/pgproto3/v2"

	"acidgate/exec"
	"acidgate/sql/types"
)

// handleQuery runs the statements of a Query message. The last one's tag is
// held back until the implicit transaction has committed, so a client never
// hears of success and then of failure.
func (c *conn) handleQuery() error {
	var msg pgproto3.Query
	c.session.CloseStatement("")
	c.session.ClosePortal("")
	if err := c.decodeStatement(&msg, &msg.String); err != nil {
		return err
	}
	if err := c.setText(msg.String); err != nil {
		return err
	}
	ctx := c.beginRequest()
	defer c.endRequest()
	statements, err := c.session.Parse(ctx, msg.String)
	if err != nil {
		return err
	}

	if len(statements) > 1 {
		c.session.ImplicitBlock()
	}
	var outcome pgproto3.BackendMessage = &pgproto3.EmptyQueryResponse{}
	for i, s := range statements {
		if i > 0 {
			c.out.send(outcome)
		}
		if outcome, err = c.runSimple(ctx, s); err != nil {
			return err
		}
	}
	if err := c.sync(); err != nil {
		return err
	}
	c.out.send(outcome)
	return nil
}

func (c *conn) runSimple(ctx context.Context, command *exec.Command) (pgproto3.BackendMessage, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	defer c.session.Measured(c.session.Measure(command))
	result, err := c.session.Run(ctx, command)
	if err != nil {
		return nil, err
	}
	defer result.Close()
	var formats formatCodes
	if result.Binary {
		formats = formatCodes{pgproto3.BinaryFormat}
	}
	if result.ReturnsRows {
		c.out.sendColumns(result.Columns, formats)
	}
	return c.stream(ctx, result, func(ctx context.Context, _ int64) (types.Batch, error) { return result.Next(ctx) }, formats, 0)
}

// setText makes text the one that errors refer to.
func (c *conn) setText(text string) error {
	err := types.CheckEncoding(text)
	if err == nil {
		c.text = text
	}
	return err
}
