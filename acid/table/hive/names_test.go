package hive

import (
	"testing"

	"acidgate/acid/table/manifest"
)

func TestDirectoryNames(t *testing.T) {
	for name, writer := range map[string]manifest.WriteID{
		"delta_0000005_0000005_0000": 5, "delete_delta_12345678_12345678_0003": 12345678, "base_0000007": 7,
		"delta_0000001_0000006": 0, "base_0000009_v0000031": 0, "delete_delta_0000001_0000002_v0000009": 0,
	} {
		if d, ok := ParseDirectory(name); !ok || d.String() != name {
			t.Errorf("%s reads as %v, %v", name, d, ok)
		}
		if w, ok := WriterOf(name); ok != (writer != 0) || ok && w != writer {
			t.Errorf("%s: writer %d, %v", name, w, ok)
		}
	}
	for name, writer := range map[string]manifest.WriteID{"000003_0": 1, "000003_0_copy_4": 5, "_staging_0000008": 8} {
		if w, ok := WriterOf(name); !ok || w != writer {
			t.Errorf("%s: writer %d, %v", name, w, ok)
		}
	}
	for _, name := range []string{"delta_2_1", "delta_1", "base_", "base_99999999999999999999", "delta_1_1_x"} {
		if _, ok := ParseDirectory(name); ok {
			t.Errorf("%s is accepted", name)
		}
	}
}
