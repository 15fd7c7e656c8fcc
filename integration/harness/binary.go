package harness

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"acidgate/integration/peer"
)

// Binary returns the path of the gateway's program.
func Binary(tb testing.TB) string {
	tb.Helper()
	if path := os.Getenv("ACIDGATE_TEST_BINARY"); path != "" {
		return path
	}
	path, err := buildOnce()
	if err != nil {
		tb.Fatal(err)
	}
	return path
}

// buildOnce builds under bin/test, where a binary that is up to date is not linked again.
var buildOnce = sync.OnceValues(func() (string, error) {
	dir := filepath.Join(peer.Root(), "bin", "test")
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	lock, err := os.Open(dir)
	if err != nil {
		return "", err
	}
	defer lock.Close()
	// Several packages' tests may run at once.
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX); err != nil {
		return "", err
	}
	path := filepath.Join(dir, "gateway")
	if RaceDetector() {
		path += "-race"
	}
	if _, err := goCommand("build", "-buildvcs=false", fmt.Sprint("-race=", RaceDetector()), "-o", path, "./cmd/gateway"); err != nil {
		return "", err
	}
	return path, dependOnSources()
})

// RaceDetector reports whether this test was built with it.
func RaceDetector() bool {
	info, ok := debug.ReadBuildInfo()
	return ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

// dependOnSources lists the gateway's source directories. The go command
// records that, and so does not reuse a test's result after they change.
func dependOnSources() error {
	dirs, err := goCommand("list", "-deps", "-f", "{{if and .Module .Module.Main}}{{.Dir}}{{end}}", "./cmd/gateway")
	if err != nil {
		return err
	}
	for dir := range strings.Lines(dirs) {
		if _, err := os.ReadDir(strings.TrimSpace(dir)); err != nil {
			return err
		}
	}
	return nil
}

func goCommand(args ...string) (string, error) {
	var stderr strings.Builder
	cmd := exec.Command("go", args...)
	cmd.Dir, cmd.Stderr = peer.Root(), &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("go %s: %w\n%s", strings.Join(args, " "), err, stderr.String())
	}
	return string(out), nil
}
