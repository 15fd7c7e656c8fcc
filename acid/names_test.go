package acid

import (
	"os"
	"path/filepath"
	"testing"

	"acidgate/sql/sqlerr"
)

func TestAdoptionRefusesNamesThatAreNotUTF8(t *testing.T) {
	s := newSite(t, Options{})
	s.each(create("source", classic), insert("source", rows{1: 10}))
	content, err := os.ReadFile(filepath.Join(s.home("source"), "000000_0"))
	s.ok(err)
	holding := func(names ...string) (dir string) {
		dir = t.TempDir()
		for _, name := range names {
			s.ok(os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
			if err := os.WriteFile(filepath.Join(dir, name), content, 0o600); err != nil {
				t.Skipf("this file system has no such names: %v", err)
			}
		}
		return dir
	}
	for name, files := range map[string][]string{
		"data":     {"000000_0_caf\xe9"},
		"leftover": {"base_0000002/000000_0", "delta_0000001_0000001_0000/000000_0_caf\xe9"},
	} {
		if err := s.commit(adopt(name, holding(files...))); !sqlerr.Is(err, sqlerr.CharacterNotInRepertoire) {
			t.Errorf("%s: got %v", name, err)
		}
	}
	s.ok(s.commit(adopt("t", holding("000000_0_caf\u00e9"))))
	s.restart()
	s.reads("t", rows{1: 10})
}
