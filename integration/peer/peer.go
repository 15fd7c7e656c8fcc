// Package peer finds the programs and data that tests compare the gateway
// with. What is missing skips the test with the reason, or fails it when
// CI=true. The package imports nothing of the gateway, so any test may use it.
package peer

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Missing ends a test that cannot run here.
func Missing(tb testing.TB, format string, args ...any) {
	tb.Helper()
	if os.Getenv("CI") == "true" {
		tb.Fatalf(format, args...)
	}
	tb.Skipf(format, args...)
}

// Root returns the directory of the project's source.
func Root() string { return root }

// root is found before any test changes its directory. The paths compiled into
// a test would not serve under -trimpath.
var root = func() string {
	dir, _ := os.Getwd()
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "cmd", "gateway")); err == nil {
			break
		}
	}
	return dir
}()

// Data returns the path of a file or directory among the reference files that
// other systems wrote. They are in ACIDGATE_TEST_DATA, by default
// ../shared/data beside the source.
func Data(tb testing.TB, parts ...string) string {
	tb.Helper()
	dir := cmp.Or(os.Getenv("ACIDGATE_TEST_DATA"), filepath.Join(root, "..", "shared", "data"))
	path := filepath.Join(append([]string{dir}, parts...)...)
	if _, err := os.Stat(path); err != nil {
		Missing(tb, "needs the reference data: %v", err)
	}
	return path
}

// Program returns the path of a program. It looks on PATH, among Debian's
// PostgreSQL 15 programs, and in each environment under ACIDGATE_PEERS, where
// .ci/run installs them.
func Program(tb testing.TB, name string) string {
	tb.Helper()
	if path, err := exec.LookPath(name); err == nil {
		return path
	}
	for _, dir := range []string{"/usr/lib/postgresql/15/bin", filepath.Join(installed(), "*", "bin")} {
		if found, _ := filepath.Glob(filepath.Join(dir, name)); len(found) > 0 {
			return found[0]
		}
	}
	Missing(tb, "needs the program %s", name)
	return ""
}

// installed returns the directory of the environments that .ci/run makes.
func installed() string { return cmp.Or(os.Getenv("ACIDGATE_PEERS"), "/opt/acidgate-peers") }
