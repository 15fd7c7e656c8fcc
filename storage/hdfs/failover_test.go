package hdfs

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"sync/atomic"
	"testing"

	"acidgate/integration/peer"
	"acidgate/storage"
)

func testHungNameNode(t *testing.T, cluster *peer.Cluster) {
	var calls atomic.Int32
	hung := listen(t, func(c net.Conn) {
		calls.Add(1)
		_, _ = io.Copy(io.Discard, c)
	})
	s := openAt(t, "ha", "/ha", "dfs.ha.namenodes.ha", "a,b", "dfs.namenode.rpc-address.ha.a", hung, "dfs.namenode.rpc-address.ha.b", cluster.Address,
		"dfs.client.socket-timeout", "2s")
	must(t, storage.WriteFile(t.Context(), s, "a", []byte("x")))
	holds(t, s, "a", []byte("x"))
	if calls.Load() != 1 {
		t.Errorf("the name node that hangs got %d connections", calls.Load())
	}
}

// With two replicas on two nodes, every pipeline has the one that is gone.
func testLostDataNode(t *testing.T, cluster *peer.Cluster) {
	kill := cluster.AddDataNode()
	s := openAt(t, cluster.Address, "/two", "dfs.replication", "2", "dfs.client.socket-timeout", "2s")
	must(t, storage.WriteFile(t.Context(), s, "before", []byte("x")))
	thaw := cluster.FreezeDataNode()
	for i := range 3 {
		must(t, storage.WriteFile(t.Context(), s, fmt.Sprint("hung", i), []byte("x")))
	}
	thaw()
	// The only node that is left is the one that was excluded.
	kill()
	for i := range 3 {
		must(t, storage.WriteFile(t.Context(), s, fmt.Sprint("dead", i), []byte("x")))
		holds(t, s, fmt.Sprint("dead", i), []byte("x"))
	}
}

// The peer is Hadoop 2, so a relay gives each file status the policy that Hadoop 3 would.
func testErasureCoding(t *testing.T, cluster *peer.Cluster) {
	const status, policy, name, idTag = 1, 17, 1, 4 << 3
	striped := appendField(nil, status, appendField(nil, policy, append(appendField(nil, name, []byte("RS-6-3-1024k")), idTag, 1)))
	relay := listen(t, func(client net.Conn) {
		server, err := net.Dial("tcp", cluster.Address)
		if err != nil {
			return
		}
		var isStat atomic.Bool
		go func() {
			defer server.Close()
			p := make([]byte, 4096)
			for n, err := client.Read(p); err == nil; n, err = client.Read(p) {
				isStat.Store(bytes.Contains(p[:n], []byte("getFileInfo")))
				_, _ = server.Write(p[:n])
			}
		}()
		for {
			packet := make([]byte, 4)
			if _, err := io.ReadFull(server, packet); err != nil {
				return
			}
			packet = append(packet, make([]byte, binary.BigEndian.Uint32(packet))...)
			if _, err := io.ReadFull(server, packet[4:]); err != nil {
				return
			}
			answer := messagesOf(packet)
			if isStat.Load() && len(answer) == 2 && len(answer[1]) > 0 {
				answer[1] = append(answer[1], striped...)
			}
			_, _ = client.Write(packetOf(answer))
		}
	})
	s, plain := openAt(t, relay, "/striped"), openAt(t, cluster.Address, "/striped")
	fails(t, storage.WriteFile(t.Context(), s, "a", []byte("x")), storage.ErrUnsupported, "RS-6-3-1024k")
	isEmpty(t, plain)
	must(t, storage.WriteFile(t.Context(), plain, "a", []byte("x")))
	_, err := read(t.Context(), s, "a")
	fails(t, err, storage.ErrUnsupported, "hdfs ec -setPolicy")
}
