package hms

import (
	"testing"

	"acidgate/acid/catalog"
	"acidgate/acid/state"
	"acidgate/acid/table/manifest"
	"acidgate/sql/sqlerr"
)

func TestFilesThatTrinoWouldMisuse(t *testing.T) {
	def := &catalog.Table{Name: "t", Transactional: true, Columns: []catalog.Column{{ID: 1}, {ID: 2}}}
	for _, c := range []struct {
		file                manifest.File
		readable, deletable bool
	}{
		{manifest.File{}, true, true},
		{manifest.File{Fields: map[catalog.ColumnID]int{1: 0}}, true, true},
		{manifest.File{Fields: map[catalog.ColumnID]int{1: 1, 2: 0}}, false, true},
		{manifest.File{Fields: map[catalog.ColumnID]int{2: 0}}, false, true},
		{manifest.File{Aborted: []manifest.WriteID{3}}, false, true},
		{manifest.File{CrossBucketDeletes: true}, false, true},
		{manifest.File{StatementBits: true}, true, false},
	} {
		var data state.Table
		data.Partitions = data.Partitions.With("", state.Partition{Files: []*manifest.File{&c.file}})
		read, deleted := checkReadable(def, "file:/data/t", data), checkDeletable(def, data)
		if sqlerr.Is(read, sqlerr.FeatureNotSupported) == c.readable || sqlerr.Is(deleted, sqlerr.FeatureNotSupported) == c.deletable {
			t.Errorf("%+v: reading gets %v, and deleting %v", c.file, read, deleted)
		}
	}
}
