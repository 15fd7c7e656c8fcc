package meta

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

func TestFilesMadeLaterArePrivateToo(t *testing.T) {
	if err := overrideUmask(t.TempDir()); err != nil {
		t.Skip("this file system has no access control lists:", err)
	}
	defer syscall.Umask(syscall.Umask(0))
	dir := t.TempDir()
	defer open(t, dir, Options{}).Close()
	must(t, os.WriteFile(filepath.Join(dir, "as Badger makes them"), nil, 0o666))
	entries, err := os.ReadDir(dir)
	must(t, err)
	for _, e := range entries {
		if info, err := e.Info(); err != nil || info.Mode() != 0o600 {
			t.Errorf("%s: %v, %v", e.Name(), info, err)
		}
	}
}
