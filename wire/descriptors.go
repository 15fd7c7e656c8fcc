package wire

import "golang.org/x/sys/unix"

// arrivingLimit returns how many clients may be logging in. It keeps sockets that
// anyone can open from taking the file descriptors that commits need.
func (s *Server) arrivingLimit() int {
	var files unix.Rlimit
	if unix.Getrlimit(unix.RLIMIT_NOFILE, &files) != nil {
		return s.maxArriving
	}
	return int(min(uint64(s.maxArriving), files.Cur/2+1))
}
