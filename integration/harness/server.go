package harness

import (
	"bytes"
	"context"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
)

// Patience is how long a test waits for something that should happen.
const Patience = time.Minute

// Config is how a server is started.
type Config struct {
	// Dir is the data directory, by default a temporary one.
	Dir string
	// Password is the admin role's, if any.
	Password string
	// Args are more arguments, such as --set.
	Args []string
	// Env holds more variables, as NAME=value.
	Env []string
}

// Server is a gateway process. Its Config may be changed while it is stopped.
// Any goroutine may call Addr and URL.
type Server struct {
	Config
	tb      testing.TB
	address atomic.Pointer[string]
	cmd     *exec.Cmd
	log     *transcript
	exited  chan struct{}
}

// Start starts a server on a free loopback port, and stops it when the test ends.
func Start(tb testing.TB, args ...string) *Server {
	tb.Helper()
	return StartWith(tb, Config{Args: args})
}

// StartWith is Start with more to choose.
func StartWith(tb testing.TB, config Config) *Server {
	tb.Helper()
	if config.Dir == "" {
		config.Dir = filepath.Join(tb.TempDir(), "data")
	}
	s := &Server{Config: config, tb: tb}
	tb.Cleanup(func() {
		s.Stop()
		if tb.Failed() && s.log != nil {
			tb.Logf("the server's log:\n%s", s.Log())
		}
	})
	s.Restart()
	return s
}

// Command returns a command that runs the gateway, free of the caller's GATEWAY_* variables.
func Command(tb testing.TB, args ...string) *exec.Cmd {
	tb.Helper()
	cmd := exec.Command(Binary(tb), args...)
	cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "GATEWAY_") })
	cmd.Env = append(cmd.Env, "AWS_EC2_METADATA_DISABLED=true", "GORACE=atexit_sleep_ms=0")
	return cmd
}

var announcedAddress = regexp.MustCompile(`jdbc:postgresql://([^/]+)/`)

// Restart stops the server if it runs, and starts it on the same directory and a new port.
func (s *Server) Restart() {
	s.tb.Helper()
	if !s.TryRestart() {
		s.tb.Fatal("the server ended at start-up")
	}
}

// TryRestart is Restart for a server that may refuse to start, with exit status 1.
func (s *Server) TryRestart() (started bool) {
	s.tb.Helper()
	s.Stop()
	cmd := Command(s.tb, append([]string{"serve", "--data", s.Dir, "--listen", "127.0.0.1:0"}, s.Args...)...)
	cmd.Env = append(append(cmd.Env, "GATEWAY_ADMIN_PASSWORD="+s.Password), s.Env...)
	s.log = &transcript{}
	cmd.Stdout, cmd.Stderr = s.log, s.log
	if err := cmd.Start(); err != nil {
		s.tb.Fatal(err)
	}
	exited := make(chan struct{})
	s.cmd, s.exited = cmd, exited
	go func() {
		_ = cmd.Wait()
		close(exited)
	}()
	Eventually(s.tb, "the server to start", func() bool {
		select {
		case <-exited:
			if s.end(syscall.SIGKILL).ExitCode() != 1 {
				s.tb.Fatalf("the server ended at start-up: %v", cmd.ProcessState)
			}
			return true
		default:
		}
		found := announcedAddress.FindStringSubmatch(s.Log())
		if found != nil {
			s.address.Store(&found[1])
		}
		return found != nil
	})
	return s.cmd != nil
}

// Stop sends SIGTERM, and fails the test unless the server then exits with status 0.
func (s *Server) Stop() {
	s.tb.Helper()
	if state := s.end(syscall.SIGTERM); state != nil && !state.Success() {
		s.tb.Errorf("the server ended with %v:\n%s", state, s.Log())
	}
}

// Kill is kill -9.
func (s *Server) Kill() {
	s.tb.Helper()
	if state := s.end(syscall.SIGKILL); state != nil && state.Exited() {
		s.tb.Errorf("the server had already ended with %v:\n%s", state, s.Log())
	}
}

var alarm = regexp.MustCompile(`WARNING: DATA RACE|(?i:\bpanic\b)|fatal error:|goroutine \d+ \[running\]`)

func (s *Server) end(signal syscall.Signal) *os.ProcessState {
	s.tb.Helper()
	cmd := s.cmd
	if cmd == nil {
		return nil
	}
	s.cmd = nil
	_ = cmd.Process.Signal(signal)
	select {
	case <-s.exited:
	case <-time.After(Patience):
		// This ends it too, and puts the stack of each goroutine in the log.
		_ = cmd.Process.Signal(syscall.SIGQUIT)
		<-s.exited
	}
	if found := alarm.FindString(s.Log()); found != "" {
		s.tb.Errorf("the server's log has %q:\n%s", found, s.Log())
	}
	return cmd.ProcessState
}

// Log returns what the server has printed since it last started.
func (s *Server) Log() string { return s.log.String() }

// TempDir returns a new directory for tables. A subtest's own would be removed while the server still works in it.
func (s *Server) TempDir() string { return s.tb.TempDir() }

// Pid returns the id of the process, which must be running.
func (s *Server) Pid() int { return s.cmd.Process.Pid }

// Addr returns the host and port on which the server last listened.
func (s *Server) Addr() string { return *s.address.Load() }

// URL returns the address at which admin connects.
func (s *Server) URL() string {
	u := url.URL{Scheme: "postgres", User: url.User("admin"), Host: s.Addr(), Path: "hive", RawQuery: "sslmode=disable"}
	if s.Password != "" {
		u.User = url.UserPassword("admin", s.Password)
	}
	return u.String()
}

// Connect returns a connection that is closed when the test ends.
func (s *Server) Connect() *pgx.Conn {
	s.tb.Helper()
	return Connect(s.tb, s.URL())
}

// Connect returns a connection to any server that is closed when the test ends.
func Connect(tb testing.TB, url string) *pgx.Conn {
	tb.Helper()
	conn, err := pgx.Connect(tb.Context(), url)
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { _ = conn.Close(context.Background()) })
	return conn
}

// Eventually waits until a condition holds.
func Eventually(tb testing.TB, what string, holds func() bool) {
	tb.Helper()
	deadline := time.Now().Add(Patience)
	for pause := time.Millisecond; !holds(); pause = min(2*pause, 20*time.Millisecond) {
		if time.Now().After(deadline) {
			tb.Fatalf("gave up waiting for %s", what)
		}
		time.Sleep(pause)
	}
}

// transcript is a buffer that can be read while a process writes to it.
type transcript struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (t *transcript) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.Write(p)
}

func (t *transcript) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.String()
}
