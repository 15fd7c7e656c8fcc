package wire

import (
	"encoding/binary"
	"io"
	"math"
	"slices"

	"github.com/jackc/pgproto3/v2"

	"acidgate/sql/sqlerr"
)

// The limits on a message's body.
const (
	// maxSmallMessage holds before login, and for messages that carry only a name.
	maxSmallMessage = 10_000
	// maxLargeMessage holds for statements and their parameters.
	maxLargeMessage = 256 << 20
	// maxStreamedMessage holds for COPY data, which is never kept whole.
	maxStreamedMessage = math.MaxInt32
)

// The types of the messages that a client sends.
const (
	msgBind         = 'B'
	msgClose        = 'C'
	msgCopyData     = 'd'
	msgCopyDone     = 'c'
	msgCopyFail     = 'f'
	msgDescribe     = 'D'
	msgExecute      = 'E'
	msgFlush        = 'H'
	msgFunctionCall = 'F'
	msgParse        = 'P'
	msgPassword     = 'p'
	msgQuery        = 'Q'
	msgSync         = 'S'
	msgTerminate    = 'X'
)

// messageLimits lists the messages that a client may send in some phase, with their limits.
type messageLimits map[byte]int

var (
	loginMessages   = messageLimits{msgPassword: maxSmallMessage}
	sessionMessages = messageLimits{
		msgQuery: maxLargeMessage, msgParse: maxLargeMessage, msgBind: maxLargeMessage, msgFunctionCall: maxLargeMessage,
		msgDescribe: maxSmallMessage, msgExecute: maxSmallMessage, msgClose: maxSmallMessage,
		msgCopyData: maxStreamedMessage, msgCopyFail: maxSmallMessage,
		msgCopyDone: 0, msgFlush: 0, msgSync: 0, msgTerminate: 0,
	}
)

// frameReader cuts a stream into messages. It reads no further than it is asked to.
type frameReader struct {
	src io.Reader
	// unread is how much of the current message's body is still in src.
	unread int
	header [5]byte
}

// startup returns the body of a first message, which has no type byte. It holds at least four bytes.
func (f *frameReader) startup() ([]byte, error) {
	if _, err := io.ReadFull(f.src, f.header[:4]); err != nil {
		return nil, err
	}
	length := binary.BigEndian.Uint32(f.header[:])
	if length < 8 || length > maxSmallMessage {
		return nil, violation("invalid length of startup packet").
			WithHint("This port speaks the PostgreSQL protocol.")
	}
	f.unread = int(length) - 4
	return f.body()
}

// next skips what is left of the current message, and returns the type of the one after it.
func (f *frameReader) next(allowed messageLimits) (byte, error) {
	if f.unread > 0 {
		if _, err := io.Copy(io.Discard, f); err != nil {
			return 0, err
		}
	}
	if _, err := io.ReadFull(f.src, f.header[:]); err != nil {
		return 0, err
	}
	kind, size := f.header[0], int64(int32(binary.BigEndian.Uint32(f.header[1:])))-4
	limit, ok := allowed[kind]
	switch {
	case !ok:
		return 0, violation("invalid frontend message type %d", kind)
	case size < 0:
		return 0, violation("invalid message length")
	case size > int64(limit):
		return 0, violation("message of type %q has %d bytes, and the limit is %d", kind, size, limit)
	}
	f.unread = int(size)
	return kind, nil
}

// Read reads from the current message's body.
func (f *frameReader) Read(p []byte) (int, error) {
	if f.unread == 0 {
		return 0, io.EOF
	}
	n, err := f.src.Read(p[:min(len(p), f.unread)])
	f.unread -= n
	if err == io.EOF && f.unread > 0 {
		err = io.ErrUnexpectedEOF
	}
	return n, err
}

// body returns the current message's body. Memory grows with the bytes that
// arrive, not with the length that the header claims.
func (f *frameReader) body() ([]byte, error) {
	var body []byte
	for f.unread > 0 {
		have, step := len(body), min(f.unread, max(len(body), 16<<10))
		body = slices.Grow(body, step)[:have+step]
		if _, err := io.ReadFull(f, body[have:]); err != nil {
			return nil, err
		}
	}
	return body, nil
}

// decode reads the current message into msg.
func (f *frameReader) decode(msg pgproto3.FrontendMessage) error {
	body, err := f.body()
	if err != nil {
		return err
	}
	return f.decodeBody(msg, body)
}

// decodeBody recovers, since a decoder may panic on bad input.
func (f *frameReader) decodeBody(msg pgproto3.FrontendMessage, body []byte) (err error) {
	defer func() {
		if recover() != nil || err != nil {
			err = violation("invalid format of message of type %q", f.header[0])
		}
	}()
	return msg.Decode(slices.Clip(body))
}

func violation(format string, args ...any) *sqlerr.Error {
	return sqlerr.New(sqlerr.ProtocolViolation, format, args...)
}
