package upgrade

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"acidgate/integration/harness"
)

func TestValueLogOfFormat2IsEmptied(t *testing.T) {
	server := harness.StartWith(t, harness.Config{Dir: unpack(t, "testdata/format2.tar.gz")})
	server.Stop()
	logs, _ := filepath.Glob(filepath.Join(server.Dir, "meta/*.vlog"))
	for _, name := range logs {
		if content, err := os.ReadFile(name); err != nil || strings.Contains(string(content), "long text") {
			t.Errorf("%s is still in use: %v", name, err)
		}
	}
}

// That format has no digest and no mark.
func TestDamageOfFormat2IsFound(t *testing.T) {
	server := harness.Start(t)
	server.Stop()
	for name, at := range map[string]int{"000001.vlog": 20000, "000002.vlog": 20000, "000001.sst": 5000, "00001.mem": 2000} {
		server.Dir = unpack(t, "testdata/format2.tar.gz")
		content, err := os.ReadFile(filepath.Join(server.Dir, "meta", name))
		must(t, err)
		content[at] ^= 1
		must(t, os.WriteFile(filepath.Join(server.Dir, "meta", name), content, 0o600))
		if server.TryRestart() || !strings.Contains(server.Log(), "is damaged") {
			t.Errorf("with a bit of %s flipped:\n%s", name, server.Log())
		}
	}
}
