package metastore

import (
	"testing"

	"acidgate/acid/catalog"
)

// A client may drop a database and keep its data, if nothing in it has files of its own.
func TestOnlyAManagedTableOwnsFiles(t *testing.T) {
	for _, relation := range []*catalog.Table{{Kind: catalog.ViewRelation}, {Kind: catalog.SequenceRelation}, {External: true}} {
		if ownsFiles(relation) {
			t.Errorf("%+v owns files", relation)
		}
	}
	if !ownsFiles(&catalog.Table{}) {
		t.Error("a managed table owns no files")
	}
}
