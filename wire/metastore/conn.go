package metastore

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"time"

	"github.com/apache/thrift/lib/go/thrift"
)

const (
	// A call may have maxMessageBytes, and maxElements in all its lists and maps.
	maxMessageBytes = 16 << 20
	maxElements     = 1 << 18
	// messageTimeout is how long a call or a reply may take to cross the wire.
	messageTimeout = time.Minute
)

var errTooLarge = fmt.Errorf("a call may have at most %d bytes and %d elements", maxMessageBytes, maxElements)

// conn is a client's connection: Thrift's binary protocol, unframed.
type conn struct {
	thrift.TProtocol
	socket net.Conn
	in     *bufio.Reader
	// bytesLeft and elementsLeft are what the current call may still have.
	bytesLeft, elementsLeft int
}

func newConn(socket net.Conn) *conn {
	c := &conn{socket: socket, in: bufio.NewReader(socket)}
	transport := &thrift.StreamTransport{Reader: c, Writer: bufio.NewWriter(socket)}
	c.TProtocol = thrift.NewTBinaryProtocolConf(transport, &thrift.TConfiguration{
		MaxMessageSize: maxMessageBytes, TBinaryStrictRead: new(true), TBinaryStrictWrite: new(true),
	})
	return c
}

func (c *conn) Read(p []byte) (int, error) {
	if c.bytesLeft == 0 {
		return 0, errTooLarge
	}
	n, err := c.in.Read(p[:min(len(p), c.bytesLeft)])
	c.bytesLeft -= n
	return n, err
}

// count comes before the generated code allocates a list or map of the size
// that the client names.
func (c *conn) count(size int, err error) error {
	if c.elementsLeft -= size; err == nil && c.elementsLeft < 0 {
		return errTooLarge
	}
	return err
}

func (c *conn) ReadListBegin(ctx context.Context) (thrift.TType, int, error) {
	elem, size, err := c.TProtocol.ReadListBegin(ctx)
	return elem, size, c.count(size, err)
}

func (c *conn) ReadSetBegin(ctx context.Context) (thrift.TType, int, error) {
	elem, size, err := c.TProtocol.ReadSetBegin(ctx)
	return elem, size, c.count(size, err)
}

func (c *conn) ReadMapBegin(ctx context.Context) (key, value thrift.TType, size int, err error) {
	key, value, size, err = c.TProtocol.ReadMapBegin(ctx)
	return key, value, size, c.count(size, err)
}

// answer reads one call and replies. It returns io.EOF if the client has left.
func (c *conn) answer(ctx context.Context, h *handler) error {
	_ = c.socket.SetDeadline(time.Time{})
	if _, err := c.in.Peek(1); err != nil {
		return io.EOF
	}
	_ = c.socket.SetDeadline(time.Now().Add(messageTimeout))
	c.bytesLeft, c.elementsLeft = maxMessageBytes, maxElements
	name, kind, sequence, err := c.ReadMessageBegin(ctx)
	// That is how Hive's library says that it leaves.
	if err == nil && kind == thrift.ONEWAY && name == "shutdown" {
		return io.EOF
	}
	if err == nil && kind != thrift.CALL {
		err = errors.New("it is not a call")
	}
	var call call
	if err == nil {
		call, err = readCall(ctx, c, name)
	}
	if err != nil {
		return fmt.Errorf("cannot read a message in Thrift's unframed binary protocol: %w", err)
	}

	h.client.called(name)
	reply, kind := call(ctx, h), thrift.REPLY
	if _, failed := reply.(thrift.TApplicationException); failed {
		kind = thrift.EXCEPTION
	}
	_ = c.socket.SetDeadline(time.Now().Add(messageTimeout))
	if err := errors.Join(c.WriteMessageBegin(ctx, name, kind, sequence), reply.Write(ctx, c.TProtocol), c.Flush(ctx)); err != nil {
		return fmt.Errorf("cannot reply to %s: %w", name, err)
	}
	return nil
}
