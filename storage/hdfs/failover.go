package hdfs

// Steering clear of servers that have failed.
//
// The library tries name nodes in the order that it is given, so one that has
// failed goes last. It never asks the name node to leave a data node out of a
// block's pipeline, which that does unasked only after ten minutes. So the
// session adds the request to the library's calls as they pass.

import (
	"encoding/binary"
	"io"
	"maps"
	"net"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"google.golang.org/protobuf/encoding/protowire"
)

// exclusionLife is how long a data node that did not answer gets no new block.
const exclusionLife = 5 * time.Minute

// failures is shared by all stores, as the sessions are.
var failures = struct {
	sync.Mutex
	// nameNodes has the time at which each address last failed.
	nameNodes map[string]time.Time
	// dataNodes has, for each cluster's name nodes, those that did not answer.
	dataNodes map[string]map[dataNode]time.Time
}{nameNodes: map[string]time.Time{}, dataNodes: map[string]map[dataNode]time.Time{}}

func noteFailure(nameNode string) {
	failures.Lock()
	defer failures.Unlock()
	failures.nameNodes[nameNode] = time.Now()
}

// addresses returns the name nodes, with the one that failed last at the end.
func (c cluster) addresses() []string {
	failures.Lock()
	defer failures.Unlock()
	all := strings.Split(c.nameNodes, ",")
	slices.SortStableFunc(all, func(a, b string) int { return failures.nameNodes[a].Compare(failures.nameNodes[b]) })
	return all
}

// dataNode has an address, and the DatanodeInfoProto in which the name node described it.
type dataNode struct{ address, info string }

// excludeSilent excludes those nodes of a pipeline that do not answer. The error
// of a write does not tell which of them was at fault.
func (c cluster) excludeSilent(pipeline []dataNode) {
	var probes sync.WaitGroup
	for _, node := range pipeline {
		probes.Go(func() {
			if node.answers(min(connectTimeout, c.timeout)) {
				return
			}
			failures.Lock()
			defer failures.Unlock()
			if failures.dataNodes[c.nameNodes] == nil {
				failures.dataNodes[c.nameNodes] = map[dataNode]time.Time{}
			}
			failures.dataNodes[c.nameNodes][node] = time.Now()
		})
	}
	probes.Wait()
}

// answers reports whether the node closes a connection on which nothing is asked.
func (n dataNode) answers(timeout time.Duration) bool {
	c, err := net.DialTimeout("tcp", n.address, timeout)
	if err != nil {
		return false
	}
	defer c.Close()
	if c.SetDeadline(time.Now().Add(timeout)) != nil || c.(*net.TCPConn).CloseWrite() != nil {
		return false
	}
	_, err = io.Copy(io.Discard, c)
	return err == nil
}

func (c cluster) excluded() []dataNode {
	failures.Lock()
	defer failures.Unlock()
	nodes := failures.dataNodes[c.nameNodes]
	maps.DeleteFunc(nodes, func(_ dataNode, since time.Time) bool { return time.Since(since) > exclusionLife })
	return slices.Collect(maps.Keys(nodes))
}

// readmit is for when the name node finds no other data nodes.
func (c cluster) readmit() {
	failures.Lock()
	defer failures.Unlock()
	delete(failures.dataNodes, c.nameNodes)
}

// nameNodeConn amends the calls of addBlock, and notes the pipelines in their answers.
// The library writes each call in one piece, and reads its answer before the next.
type nameNodeConn struct {
	net.Conn
	session *session
	// answer is nil unless that of addBlock is awaited.
	answer []byte
}

func (c *nameNodeConn) Write(p []byte) (int, error) {
	const method, excludeNodes = 1, 4
	call := messagesOf(p)
	if c.answer = nil; len(call) != 3 || string(field(call[1], method)) != "addBlock" {
		return c.Conn.Write(p)
	}
	c.answer, call[2] = []byte{}, slices.Clone(call[2])
	for _, node := range c.session.cluster.excluded() {
		call[2] = appendField(call[2], excludeNodes, []byte(node.info))
	}
	if _, err := c.Conn.Write(packetOf(call)); err != nil {
		return 0, err
	}
	return len(p), nil
}

func (c *nameNodeConn) Read(p []byte) (int, error) {
	const block, locations, nodeID, ipAddress, hostName, transferPort = 1, 3, 1, 1, 2, 4
	n, err := c.Conn.Read(p)
	if c.answer == nil {
		return n, err
	}
	c.answer = append(c.answer, p[:n]...)
	if answer := messagesOf(c.answer); len(answer) == 2 {
		c.session.pipeline = nil
		for _, info := range fields(field(answer[1], block), locations) {
			id := field(info, nodeID)
			host := field(id, ipAddress)
			if c.session.cluster.byHostName {
				host = field(id, hostName)
			}
			port, _ := protowire.ConsumeVarint(field(id, transferPort))
			c.session.pipeline = append(c.session.pipeline, dataNode{net.JoinHostPort(string(host), strconv.FormatUint(port, 10)), string(info)})
		}
	}
	return n, err
}

// messagesOf splits a packet of Hadoop's RPC. It returns nil for anything but one whole packet.
func messagesOf(packet []byte) (messages [][]byte) {
	if len(packet) < 4 || int64(binary.BigEndian.Uint32(packet)) != int64(len(packet)-4) {
		return nil
	}
	for rest := packet[4:]; len(rest) > 0; {
		message, n := protowire.ConsumeBytes(rest)
		if n < 0 {
			return nil
		}
		messages, rest = append(messages, message), rest[n:]
	}
	return messages
}

func packetOf(messages [][]byte) []byte {
	packet := make([]byte, 4)
	for _, message := range messages {
		packet = protowire.AppendBytes(packet, message)
	}
	binary.BigEndian.PutUint32(packet, uint32(len(packet)-4))
	return packet
}

// fields returns the values of a field: the contents of bytes, or a number as it is encoded.
func fields(message []byte, wanted protowire.Number) (values [][]byte) {
	for len(message) > 0 {
		number, kind, n := protowire.ConsumeField(message)
		if n < 0 {
			return nil
		}
		if number == wanted {
			value := message[protowire.SizeTag(number):n]
			if kind == protowire.BytesType {
				value, _ = protowire.ConsumeBytes(value)
			}
			values = append(values, value)
		}
		message = message[n:]
	}
	return values
}

func field(message []byte, wanted protowire.Number) []byte {
	if values := fields(message, wanted); len(values) > 0 {
		return values[0]
	}
	return nil
}

func appendField(message []byte, number protowire.Number, value []byte) []byte {
	return protowire.AppendBytes(protowire.AppendTag(message, number, protowire.BytesType), value)
}
