package txn

import (
	"errors"
	"io"
	"slices"
	"testing"

	"acidgate/acid/memtable"
	"acidgate/acid/state"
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

func TestReplayHoldsFewEdits(t *testing.T) {
	const flushes, each, from = 100, 1000, 10
	var files []state.File
	for i := range int64(flushes) {
		var writes []*memtable.Write
		for v := i*each + 1; v <= (i+1)*each; v++ {
			writes = append(writes, &memtable.Write{ID: manifest.WriteID(v), Version: v})
		}
		// Each commit inserts, and those in the second half of a flush also delete.
		for _, part := range [][]*memtable.Write{writes, writes[each/2:]} {
			files = append(files, state.File{File: &manifest.File{Commits: memtable.AppendCommits(nil, part)}, Added: state.Version(part[0].Version)})
		}
	}
	slices.Reverse(files)
	r := &replay{to: from, windows: []state.Version{flushes * each}}
	r.enter(files)
	for v := int64(from + 1); v <= flushes*each; v++ {
		step, err := r.next()
		own := 1 + int((v-1)%each/(each/2))
		if err != nil || step.Version != v || int64(step.Write) != v || len(step.Flushed) != own || len(step.Before) != 2*int((v-1)/each)+own {
			t.Fatalf("the step of version %d is %+v, %v", v, step, err)
		}
		if held := len(r.edits) + len(r.open); held > 20*each {
			t.Fatalf("the replay holds %d edits", held)
		}
	}
	if step, err := r.next(); !errors.Is(err, io.EOF) {
		t.Fatalf("after the last step comes %+v, %v", step, err)
	}
}

func TestWindowsEndByFilesAndByVersions(t *testing.T) {
	var added []state.Version
	for v := range state.Version(windowFiles + 2) {
		added = append(added, v)
	}
	const far = windowFiles + windowVersions
	if got, want := windowEnds(append(added, far-1, far, far+1)), []state.Version{windowFiles, far}; !slices.Equal(got, want) {
		t.Errorf("the windows end at %v, want %v", got, want)
	}
}
