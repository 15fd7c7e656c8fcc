// Package account tells whether a loopback client runs under the server's own
// account of the machine, or under root's. Those two could read the data
// directory anyway, so only they may do without a password.
package account

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"

	"go.uber.org/zap"
)

// Guard judges the clients of a port. The zero Guard lets all pass.
type Guard struct{ canTell bool }

// NewGuard finds out whether the system tells who owns a socket, by asking about
// the listener's own. Later failures to tell then refuse the client.
func NewGuard(listener net.Listener, log *zap.Logger) Guard {
	at := addressOf(listener.Addr())
	nobody := netip.IPv6Unspecified()
	if at.Addr().Is4() {
		nobody = netip.IPv4Unspecified()
	}
	_, err := ownerOf(at, netip.AddrPortFrom(nobody, 0))
	if err != nil {
		log.Warn("cannot tell the accounts of this machine apart, so any of them may connect without a password",
			zap.Stringer("address", at), zap.Error(err))
	}
	return Guard{canTell: err == nil}
}

var errStranger = errors.New("the client runs under another account than the server's or root")

// Check returns nil if the other end of a loopback connection is the server's account or root.
func (g Guard) Check(c net.Conn) error {
	if !g.canTell {
		return nil
	}
	uid, err := ownerOf(addressOf(c.RemoteAddr()), addressOf(c.LocalAddr()))
	switch {
	case err != nil:
		return fmt.Errorf("the client's account cannot be found (%w)", err)
	case uid != 0 && uid != os.Geteuid():
		return errStranger
	}
	return nil
}

func addressOf(a net.Addr) netip.AddrPort {
	at := a.(*net.TCPAddr).AddrPort()
	return netip.AddrPortFrom(at.Addr().Unmap(), at.Port())
}
