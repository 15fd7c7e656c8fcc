package wire

// Large messages, which wait for memory before they are read.

import (
	"bytes"
	"encoding/binary"
	"io"
	"time"
	"unsafe"

	"github.com/jackc/pgproto3/v2"

	"acidgate/exec/quota"
	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

const (
	// minLargeMessage is the size from which a message is large.
	minLargeMessage = quota.Free / 2
	// Others may be waiting for a large message's memory, so each largeStep bytes of it must come within stallTimeout.
	largeStep, stallTimeout = 256 << 10, 30 * time.Second
)

// admit waits for the memory of the current message.
func (c *conn) admit() error {
	if c.in.unread <= minLargeMessage {
		return nil
	}
	ctx := c.beginRequest()
	defer c.endRequest()
	return c.session.Expect(ctx, c.in.unread)
}

// decodeStatement is decode for a Query or a Parse, given its text's field. The text of a large one is not copied.
func (c *conn) decodeStatement(msg pgproto3.FrontendMessage, text *string) error {
	if c.in.unread <= minLargeMessage {
		return c.decode(msg)
	}
	body, err := c.largeBody()
	if err != nil {
		return err
	}
	start := 0
	if c.in.header[0] == msgParse {
		start = bytes.IndexByte(body, 0) + 1
	}
	length := max(bytes.IndexByte(body[start:], 0), 0)
	if err := c.endIf(c.in.decodeBody(msg, append(body[:start:start], body[start+length:]...))); err != nil {
		return err
	}
	*text = unsafe.String(unsafe.SliceData(body[start:]), length)
	return nil
}

// largeBody returns the current message's body, in memory of just that size. Only an error of admit leaves the connection open.
func (c *conn) largeBody() ([]byte, error) {
	if err := c.admit(); err != nil {
		return nil, err
	}
	stalled := time.AfterFunc(stallTimeout, func() {
		c.end(sqlerr.New(sqlerr.ProtocolViolation, "terminating connection because a large message has stopped arriving"))
	})
	defer stalled.Stop()
	body := make([]byte, c.in.unread)
	for rest := body; len(rest) > 0; stalled.Reset(stallTimeout) {
		n, err := io.ReadFull(&c.in, rest[:min(len(rest), largeStep)])
		if rest = rest[n:]; err != nil {
			c.end(err)
			return nil, err
		}
	}
	return body, nil
}

// argumentBytes estimates the memory of a Bind's values: in the message, as values, and in a plan or a row.
func argumentBytes(msg *pgproto3.Bind, params []types.Type) (total int64) {
	const perElement = int(unsafe.Sizeof(types.Value{})) + types.ValueSetBytes
	formats := formatCodes(msg.ParameterFormatCodes)
	for i, raw := range msg.Parameters {
		if total += 3 * int64(len(raw)); !params[i].IsNested() {
			continue
		}
		elements := bytes.Count(raw, []byte(",")) + 1
		if formats.of(i) == pgproto3.BinaryFormat {
			// Each element has a length of four bytes. The header of a plain array says how many there are.
			if elements = len(raw) / 4; len(raw) >= 16 && binary.BigEndian.Uint32(raw) == 1 && params[i].Kind == types.Array && !params[i].Elem.IsNested() {
				elements = min(elements, int(binary.BigEndian.Uint32(raw[12:])))
			}
		}
		total += int64(elements * perElement)
	}
	return total
}
