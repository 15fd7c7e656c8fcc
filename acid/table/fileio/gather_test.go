package fileio

import (
	"bytes"
	"context"
	"io"
	"slices"
	"strings"
	"sync"
	"testing"

	"acidgate/acid/table/manifest"
	"acidgate/storage"
	"acidgate/storage/datafile"
	"acidgate/storage/storetest"
)

// meetingStore has one file, whose reads wait until a number of them have begun.
type meetingStore struct {
	storage.Store
	*bytes.Reader
	begun sync.WaitGroup

	mu    sync.Mutex
	reads []datafile.Range
}

func (m *meetingStore) Open(context.Context, string) (storage.Reader, error) { return m, nil }

func (m *meetingStore) Close() error { return nil }

func (m *meetingStore) ReadAt(p []byte, offset int64) (int, error) {
	m.mu.Lock()
	m.reads = append(m.reads, datafile.Range{Start: offset, End: offset + int64(len(p))})
	m.mu.Unlock()
	m.begun.Done()
	m.begun.Wait()
	return m.Reader.ReadAt(p, offset)
}

func TestGatherReadsWholeBlocksAtOnce(t *testing.T) {
	const block = checksumBlock
	data := storetest.Noise(9*block + 5)
	summed := &SummingWriter{To: io.Discard}
	if _, err := summed.Write(data); err != nil {
		t.Fatal(err)
	}
	stored := slices.Clone(data)
	store := &meetingStore{Store: storetest.NewDisk().Store("/t"), Reader: bytes.NewReader(stored)}
	src := &Source{Ctx: t.Context(), store: store, File: &manifest.File{Path: "f", Size: summed.Size, Checksums: summed.Sums}}
	wanted := []datafile.Range{{Start: 10, End: block + 1}, {Start: 2*block - 1, End: 2*block + 7}, {Start: 5 * block, End: 6 * block}, {Start: 9*block - 1, End: 9*block + 2}}
	gather := func() error {
		store.begun.Add(3)
		held, err := src.Gather(wanted)
		for i := 0; err == nil && i < len(wanted); i++ {
			r := wanted[i]
			p := make([]byte, r.End-r.Start)
			if _, err = held.ReadAt(p, r.Start); err == nil && !bytes.Equal(p, data[r.Start:r.End]) {
				t.Errorf("%v differs", r)
			}
		}
		return err
	}
	if err := gather(); err != nil {
		t.Fatal(err)
	}
	slices.SortFunc(store.reads, func(a, b datafile.Range) int { return int(a.Start - b.Start) })
	if want := []datafile.Range{{End: 3 * block}, {Start: 5 * block, End: 6 * block}, {Start: 8 * block, End: 9*block + 5}}; !slices.Equal(store.reads, want) {
		t.Errorf("read %v, want %v", store.reads, want)
	}
	stored[5*block]++
	if err := gather(); err == nil || !strings.Contains(err.Error(), "checksum mismatch") {
		t.Errorf("a damaged block gave %v", err)
	}
}
