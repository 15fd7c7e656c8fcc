package account

import (
	"net"
	"testing"

	"go.uber.org/zap/zaptest"
)

func TestOnlyAnOpenSocketHasAnAccount(t *testing.T) {
	for _, address := range []string{"127.0.0.1:0", "[::1]:0"} {
		t.Run(address, func(t *testing.T) {
			listener, err := net.Listen("tcp", address)
			if err != nil {
				t.Skip(err)
			}
			defer listener.Close()
			guard := NewGuard(listener, zaptest.NewLogger(t))
			if !guard.canTell {
				t.Skip("this kernel does not tell who owns a socket")
			}
			client, err := net.Dial("tcp", listener.Addr().String())
			if err != nil {
				t.Fatal(err)
			}
			defer client.Close()
			served, err := listener.Accept()
			if err != nil {
				t.Fatal(err)
			}
			defer served.Close()
			if err := guard.Check(served); err != nil {
				t.Errorf("a client of the same account: %v", err)
			}
			// What it sent can still be read, and the kernel now lists its socket as root's.
			_ = client.Close()
			if guard.Check(served) == nil {
				t.Error("a client that has closed its socket passes")
			}
		})
	}
}
