package wire

import (
	"fmt"

	"github.com/jackc/pgproto3/v2"

	"acidgate/exec"
	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

func (c *conn) handleParse() error {
	var msg pgproto3.Parse
	// A message that is refused unread may have been for the unnamed statement, which then must not run again.
	err := c.decodeStatement(&msg, &msg.Query)
	if msg.Name == "" {
		c.session.CloseStatement("")
	}
	if err != nil {
		return err
	}
	if err := c.setText(msg.Query); err != nil {
		return err
	}
	ctx := c.beginRequest()
	defer c.endRequest()
	if err := c.session.Prepare(ctx, msg.Name, msg.Query, msg.ParameterOIDs); err != nil {
		return err
	}
	c.out.send(&pgproto3.ParseComplete{})
	return nil
}

// checkNotFailed refuses, in a failed transaction, a statement that would not end the failure.
func (c *conn) checkNotFailed(s *exec.Prepared) error {
	if c.session.Status() == 'E' && !s.LeavesFailure() {
		return sqlerr.New(sqlerr.InFailedSQLTransaction, "current transaction is aborted, commands ignored until end of transaction block")
	}
	return nil
}

func (c *conn) handleBind() error {
	var msg pgproto3.Bind
	if err := c.decode(&msg); err != nil {
		return err
	}
	s, err := c.session.Statement(msg.PreparedStatement)
	if err != nil {
		return err
	}
	if n := len(msg.ParameterFormatCodes); n > 1 && n != len(msg.Parameters) {
		return violation("bind message has %d parameter formats but %d parameters", n, len(msg.Parameters))
	}
	if len(msg.Parameters) != len(s.OIDs) {
		return violation(`bind message supplies %d parameters, but prepared statement "%s" requires %d`,
			len(msg.Parameters), msg.PreparedStatement, len(s.OIDs))
	}
	if err := c.checkNotFailed(s); err != nil {
		return err
	}
	ctx := c.beginRequest()
	defer c.endRequest()
	if s, err = c.session.Ready(ctx, s, argumentBytes(&msg, s.Params)); err != nil {
		return err
	}
	args, err := c.arguments(&msg, s.Params)
	if err != nil {
		return err
	}
	if n := len(msg.ResultFormatCodes); s.ReturnsRows && n > 1 && n != len(s.Columns) {
		return violation("bind message has %d result formats but query has %d columns", n, len(s.Columns))
	}
	if err := c.session.Bind(msg.DestinationPortal, s, args, msg.ResultFormatCodes); err != nil {
		return err
	}
	c.bound, err = c.session.Portal(msg.DestinationPortal)
	c.out.send(&pgproto3.BindComplete{})
	return err
}

// pinBound fixes what the portal of the last Bind will read. PostgreSQL does so in
// Bind, but the Execute nearly always follows at once, and then does both. So this
// waits for the first message by which a client could tell the difference.
func (c *conn) pinBound() error {
	p := c.bound
	if c.bound = nil; p == nil || c.session.Status() == 'E' {
		return nil
	}
	c.text = p.Statement.Text
	ctx := c.beginRequest()
	defer c.endRequest()
	return p.Pin(ctx)
}

func (c *conn) arguments(msg *pgproto3.Bind, params []types.Type) ([]types.Value, error) {
	formats := formatCodes(msg.ParameterFormatCodes)
	if err := formats.check(); err != nil {
		return nil, err
	}
	args := make([]types.Value, len(params))
	for i, raw := range msg.Parameters {
		var err error
		switch {
		case raw == nil:
		case formats.of(i) == pgproto3.BinaryFormat:
			args[i], err = types.ParseBinary(params[i], raw)
		default:
			args[i], err = types.ParseTextAt(params[i], string(raw), c.session.Zone(), c.session.Now())
		}
		if err != nil {
			e := *sqlerr.From(err)
			e.Where = fmt.Sprintf("parameter $%d", i+1)
			return nil, &e
		}
	}
	return args, nil
}

func (c *conn) handleDescribe() error {
	var msg pgproto3.Describe
	if err := c.decode(&msg); err != nil {
		return err
	}
	var p *exec.Portal
	var s *exec.Prepared
	var err error
	switch msg.ObjectType {
	case 'S':
		s, err = c.session.Statement(msg.Name)
	case 'P':
		p, err = c.session.Portal(msg.Name)
	default:
		err = violation("invalid DESCRIBE message subtype %d", msg.ObjectType)
	}
	if err != nil {
		return err
	}
	var formats formatCodes
	if p != nil {
		s, formats = p.Statement, p.Formats
	}
	if err := c.checkNotFailed(s); err != nil && s.ReturnsRows {
		return err
	}
	if msg.ObjectType == 'S' {
		c.out.send(&pgproto3.ParameterDescription{ParameterOIDs: s.OIDs})
	}
	if s.ReturnsRows {
		c.out.sendColumns(s.Columns, formats)
	} else {
		c.out.send(&pgproto3.NoData{})
	}
	return nil
}

func (c *conn) handleExecute() error {
	var msg pgproto3.Execute
	if err := c.decode(&msg); err != nil {
		return err
	}
	p, err := c.session.Portal(msg.Portal)
	if err != nil {
		return err
	}
	if p == c.bound {
		c.bound = nil
	} else if err := c.pinBound(); err != nil {
		return err
	}
	s := p.Statement
	if s.Syntax == nil {
		c.out.send(&pgproto3.EmptyQueryResponse{})
		return nil
	}
	if err := c.checkNotFailed(s); err != nil {
		return err
	}
	if err := formatCodes(p.Formats).check(); err != nil && s.ReturnsRows {
		return err
	}
	c.text = s.Text
	ctx := c.beginRequest()
	defer c.endRequest()
	defer c.session.Measured(p.Measure())
	result, err := p.Start(ctx)
	if err != nil {
		return err
	}
	outcome, err := c.stream(ctx, result, p.Next, p.Formats, int64(int32(msg.MaxRows)))
	if err != nil {
		p.Abandon()
		return err
	}
	c.out.send(outcome)
	return nil
}

func (c *conn) handleClose() error {
	var msg pgproto3.Close
	if err := c.decode(&msg); err != nil {
		return err
	}
	switch msg.ObjectType {
	case 'S':
		c.session.CloseStatement(msg.Name)
	case 'P':
		c.session.ClosePortal(msg.Name)
	default:
		return violation("invalid CLOSE message subtype %d", msg.ObjectType)
	}
	c.out.send(&pgproto3.CloseComplete{})
	return nil
}
