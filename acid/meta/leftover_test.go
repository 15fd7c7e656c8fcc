package meta

import (
	"os"
	"path/filepath"
	"testing"

	"acidgate/sql/sqlerr"
)

func TestEmptyLogsOfACrashDoNotPreventAStart(t *testing.T) {
	dir := t.TempDir()
	s := open(t, dir, Options{})
	b := new(rawEdit)
	b.put(spaceTest.key(), number(int64(42)))
	must(t, s.Write(b))
	logs := []string{filepath.Join(dir, "00009.mem"), filepath.Join(dir, "000009.vlog")}
	for _, name := range logs {
		must(t, os.WriteFile(name, nil, 0o644))
	}

	// They could be a running server's, which is about to fill them.
	if _, err := Open(dir, Options{}); !sqlerr.Is(err, sqlerr.ObjectInUse) {
		t.Fatalf("got %v", err)
	}
	for _, name := range logs {
		_, err := os.Stat(name)
		must(t, err)
	}

	must(t, s.Close())
	s = open(t, dir, Options{})
	defer s.Close()
	if version, err := s.readNumber(spaceTest.key()); version != 42 {
		t.Fatalf("got %d, %v", version, err)
	}
}
