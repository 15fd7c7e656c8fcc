package account

import (
	"encoding/binary"
	"errors"
	"net/netip"

	"golang.org/x/sys/unix"
)

// socketID, request and reply are inet_diag_sockid, inet_diag_req_v2 and
// inet_diag_msg of sock_diag(7). Ports and addresses are in network order.
type socketID struct {
	LocalPort, RemotePort [2]byte
	Local, Remote         [16]byte
	Interface             uint32
	Cookie                [2]uint32
}

type request struct {
	Header                       unix.NlMsghdr
	Family, Protocol, Extra, Pad uint8
	States                       uint32
	ID                           socketID
}

type reply struct {
	Family, State, Timer, Retransmits       uint8
	ID                                      socketID
	Expires, Unread, Unsent, Account, Inode uint32
}

var errClosed = errors.New("its socket is closed")

// ownerOf returns the account that made the TCP socket with those two ends.
func ownerOf(local, remote netip.AddrPort) (uid int, err error) {
	const anyState, noCookie = ^uint32(0), ^uint32(0)
	q := request{Family: unix.AF_INET6, Protocol: unix.IPPROTO_TCP, States: anyState, ID: socketID{Cookie: [2]uint32{noCookie, noCookie}}}
	if local.Addr().Is4() {
		q.Family = unix.AF_INET
	}
	q.Header = unix.NlMsghdr{Len: uint32(binary.Size(q)), Type: unix.SOCK_DIAG_BY_FAMILY, Flags: unix.NLM_F_REQUEST}
	binary.BigEndian.PutUint16(q.ID.LocalPort[:], local.Port())
	binary.BigEndian.PutUint16(q.ID.RemotePort[:], remote.Port())
	copy(q.ID.Local[:], local.Addr().AsSlice())
	copy(q.ID.Remote[:], remote.Addr().AsSlice())
	found, err := ask(q)
	// The kernel answers with a listener if the connection is gone, and gives
	// root as the account of a socket that no process holds any more.
	if err == nil && (found.ID.RemotePort != q.ID.RemotePort || found.Inode == 0) {
		err = errClosed
	}
	return int(found.Account), err
}

func ask(q request) (found reply, err error) {
	fd, err := unix.Socket(unix.AF_NETLINK, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, unix.NETLINK_SOCK_DIAG)
	if err != nil {
		return found, err
	}
	defer unix.Close(fd)
	message, err := binary.Append(nil, binary.NativeEndian, q)
	if err == nil {
		err = unix.Sendto(fd, message, 0, &unix.SockaddrNetlink{Family: unix.AF_NETLINK})
	}
	if err != nil {
		return found, err
	}
	// The kernel has answered by the time that Sendto returns.
	answer := make([]byte, 1024)
	if _, _, err = unix.Recvfrom(fd, answer, unix.MSG_DONTWAIT); err != nil {
		return found, err
	}
	var header unix.NlMsghdr
	n, err := binary.Decode(answer, binary.NativeEndian, &header)
	if err != nil {
		return found, err
	}
	if header.Type == unix.NLMSG_ERROR {
		return found, unix.Errno(-int32(binary.NativeEndian.Uint32(answer[n:])))
	}
	_, err = binary.Decode(answer[n:], binary.NativeEndian, &found)
	return found, err
}
