package upgrade

import (
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"acidgate/integration/harness"
)

// expectModes takes patterns, and the mode of all that each matches.
func expectModes(t *testing.T, dir string, want map[string]fs.FileMode) {
	t.Helper()
	for pattern, mode := range want {
		names, _ := filepath.Glob(filepath.Join(dir, pattern))
		if len(names) == 0 {
			t.Errorf("nothing matches %s", pattern)
		}
		for _, name := range names {
			if info, err := os.Stat(name); err != nil {
				t.Error(err)
			} else if info.Mode().Perm() != mode {
				t.Errorf("%s has mode %o, want %o", name, info.Mode().Perm(), mode)
			}
		}
	}
}

func TestFilesAreClosedToOtherAccounts(t *testing.T) {
	defer syscall.Umask(syscall.Umask(0o022))
	private := map[string]fs.FileMode{"meta": 0o700, "meta/*": 0o600, "tmp": 0o700, "last-write": 0o600}
	write := func(server *harness.Server) {
		expect(t, server.URL(), "CREATE TABLE fresh AS SELECT 1 AS n", "")
		server.Stop()
		expectModes(t, server.Dir, private)
	}
	check := func(t *testing.T, server *harness.Server) {
		write(server)
		expectModes(t, server.Dir, map[string]fs.FileMode{
			".": 0o750, "warehouse": 0o750, "warehouse/*/fresh": 0o750, "warehouse/*/fresh/*/bucket_*": 0o640,
		})
	}
	eachOf(t, "format2", check)
	check(t, harness.Start(t))

	shared := harness.Start(t, "--set", "storage.local.umask=002")
	write(shared)
	expectModes(t, shared.Dir, map[string]fs.FileMode{".": 0o755, "warehouse/*/fresh": 0o775, "warehouse/*/fresh/*/bucket_*": 0o664})
}
