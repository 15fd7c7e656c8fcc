package meta

import (
	"reflect"
	"testing"
)

func TestAnnouncementsOfFormat3AreKept(t *testing.T) {
	s, err := Open(t.TempDir(), Options{})
	must(t, err)
	defer s.Close()
	b := new(batch)
	b.put(spaceFlushing.of(7), []byte(`["delta_0000001_0000009","_flush"]`))
	b.put(spaceCompaction.numbered(8, 1), []byte(`{"id":1,"table":8,"state":"succeeded"}`))
	b.put(spaceCompaction.numbered(8, 2), []byte(`{"id":2,"table":8,"state":"working","staged":true,"publishing":["p=1/base_0000004"]}`))
	b.put(spaceCompaction.numbered(8, 3), []byte(`{"id":3,"table":8,"state":"failed","staged":true}`))
	must(t, s.writeAtomically(b.ops))

	b = new(batch)
	must(t, s.migratePublications(b))
	must(t, s.writeAtomically(b.ops))
	got, err := s.LoadPublications()
	want := []AnnouncePublication{
		{7, "_flush", []string{"delta_0000001_0000009"}}, {8, "_compaction_0000002", []string{"p=1/base_0000004"}}, {8, "_compaction_0000003", nil},
	}
	if err != nil || !reflect.DeepEqual(got, want) || count(t, s, spaceFlushing) > 0 || count(t, s, spaceCompaction) != 3 {
		t.Fatalf("the announcements are %+v: %v", got, err)
	}
}
