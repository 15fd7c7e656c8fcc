package table

import (
	"context"
	"errors"
	"strings"
	"syscall"
	"testing"

	"acidgate/acid/catalog"
	"acidgate/acid/table/hive"
	"acidgate/acid/table/inspect"
	"acidgate/acid/table/manifest"
	"acidgate/storage"
	"acidgate/storage/storetest"
)

// A writer's mistake has the right checksums, so only the rows show it.
func TestVerifyFindsWrongRows(t *testing.T) {
	first := []event{inserted(2, 0, 0, 0, "1|a"), inserted(2, 0, 0, 1, "2|b")}
	for want, c := range map[string]struct {
		files    [][]event
		buckets  int
		sequence *manifest.Sequence
	}{
		"":                  {files: [][]event{first, {inserted(2, 0, 0, 2, "3|c")}}},
		"not in the order":  {files: [][]event{{first[1], first[0]}}},
		"order of their":    {files: [][]event{{first[0], first[0]}}},
		"overlap":           {files: [][]event{first, first[1:]}},
		"event of bucket 1": {files: [][]event{{inserted(2, 1, 0, 0, "1|a")}}},
		"belongs in bucket": {files: [][]event{first}, buckets: 64},
		"other row ids":     {files: [][]event{first}, sequence: &manifest.Sequence{Bucket: hive.BucketField(0, 0), FirstRow: 7}},
	} {
		store := storetest.NewDisk().Store("/t")
		var files []*manifest.File
		for i, events := range c.files {
			name := hive.DeltaDirectory(manifest.Delta, 2, i).String() + "/bucket_00000"
			writeEvents(store, name, events...)
			r := must(store.Open(background, name))
			files = append(files, &manifest.File{
				Path: name, Kind: manifest.Delta, MinWriteID: 2, MaxWriteID: 2, Statement: i, Rows: int64(len(events)), Size: r.Size(), Fields: map[catalog.ColumnID]int{1: 0, 2: 1}, Sequence: c.sequence,
			})
			check(r.Close())
		}
		faults := must(inspect.Verify(background, store, define("id int, v string", 0, c.buckets), files))
		if len(faults) != min(len(want), 1) || want != "" && !strings.Contains(faults[0].Err.Error(), want) {
			t.Errorf("got %v, want %q", faults, want)
		}
	}
}

type storeWithoutDescriptors struct{ storage.Store }

func (storeWithoutDescriptors) Open(_ context.Context, name string) (storage.Reader, error) {
	return nil, storage.Failure("open", name, syscall.EMFILE)
}

// A restore sets aside the files that it takes for faulty.
func TestShortageOfDescriptorsIsNoFaultOfAFile(t *testing.T) {
	store := storeWithoutDescriptors{storetest.NewDisk().Store("/t")}
	if faults, err := inspect.VerifyBytes(background, store, []*manifest.File{{Path: "f", Size: 1}}); len(faults) > 0 || !errors.Is(err, syscall.EMFILE) {
		t.Errorf("got %v, %v", faults, err)
	}
}
