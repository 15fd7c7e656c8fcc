package backup

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"acidgate/integration/harness"
)

func TestBackupToStandardOutput(t *testing.T) {
	t.Parallel()
	g := start(t, "")
	g.run("CREATE TABLE t AS SELECT 7 AS n")
	var messages strings.Builder
	cmd := harness.Command(t, "backup", "--url", g.URL(), "--with-data", "--out", "-")
	cmd.Dir, cmd.Stderr = t.TempDir(), &messages
	content, err := cmd.Output()
	must(t, err)
	says(t, messages.String(), "to standard output")
	if left := filesIn(cmd.Dir); len(left) > 0 {
		t.Errorf("it wrote %q", left)
	}
	archive, dir := filepath.Join(t.TempDir(), "backup.tar"), newDir(t)
	must(t, os.WriteFile(archive, content, 0o600))
	says(t, fails(t, "restore", "--data", dir, "--in", "-"), "cannot come from standard input")
	restore(t, dir, archive)
	start(t, dir).want("SELECT n FROM t", "7")

	// An archive that could not be written is no success.
	cmd = harness.Command(t, "backup", "--url", g.URL(), "--out", "-")
	readOnly, err := os.Open(archive)
	must(t, err)
	defer readOnly.Close()
	if cmd.Stdout = readOnly; cmd.Run() == nil {
		t.Error("a backup to an output that takes nothing succeeded")
	}
}
