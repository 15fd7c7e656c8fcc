package txn

import (
	"errors"
	"io"
	"testing"

	"acidgate/acid/table/manifest"
)

func TestRemovalOfEmptyFilesChangesNoRow(t *testing.T) {
	base, empty := &manifest.File{Kind: manifest.Base, Rows: 3}, &manifest.File{Kind: manifest.Delta}
	r := &replay{lists: map[string][]*manifest.File{"": {base, empty}}, edits: []*edit{
		{editKey: editKey{version: 5}, removed: map[*manifest.File]bool{empty: true}},
		{editKey: editKey{version: 6}, removed: map[*manifest.File]bool{base: true}},
	}}
	if step, err := r.next(); err != nil || step.Version != 6 || !step.Replaces || len(step.Before) != 1 {
		t.Fatalf("the first step is %+v, %v", step, err)
	}
	if step, err := r.next(); !errors.Is(err, io.EOF) {
		t.Fatalf("the second step is %+v, %v", step, err)
	}
}
