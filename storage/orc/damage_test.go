package orc

import (
	"bytes"
	"errors"
	"io"
	"runtime"
	"slices"
	"testing"

	"github.com/apache/arrow/go/v15/arrow/array"

	"acidgate/storage/datafile"
)

// readEverything makes every kind of call on a file, and looks at every value.
func readEverything(r io.ReaderAt, size int64) error {
	f, err := ReadFooter(r, size)
	if err != nil {
		return err
	}
	var predicates []datafile.Predicate
	for id := range f.columns {
		predicates = append(predicates, datafile.Predicate{Column: id, Op: datafile.In, Values: []datafile.Value{f.Statistics[id].Min}})
	}
	for i, info := range f.Stripes {
		s, err := f.OpenStripe(r, i)
		if err != nil {
			return err
		}
		for j := range predicates {
			if _, err := s.MatchGroups(r, predicates[j:j+1]); err != nil {
				return err
			}
		}
		for _, groups := range [][2]int{{info.Groups / 2, min(info.Groups/2+1, info.Groups)}, {0, info.Groups}} {
			arrays, err := s.Read(r, Selection{First: groups[0], End: groups[1], Columns: []int{0}})
			if err != nil {
				return err
			}
			if size := arrays[0].Len(); size < 1000 && !hasEmptyStruct(f) {
				valuesOf(f.Schema, arrays[0])
			}
			for _, t := range f.Schema.Children {
				if ids := []int{t.ID}; f.Schema.Kind == Struct && t.Kind.isText() && groups[0] == 0 {
					if arrays, err = s.Read(r, Selection{End: groups[1], Columns: ids, Indexed: ids}); err != nil {
						return err
					}
					if d, ok := arrays[0].(*array.Dictionary); ok && d.Len() < 1000 {
						lookedUp(d)
					}
				}
			}
		}
	}
	return nil
}

// hasEmptyStruct reports whether a file can hold billions of values in no bytes.
func hasEmptyStruct(f *Footer) bool {
	return slices.ContainsFunc(f.columns, func(t *Type) bool { return t.Kind == Struct && len(t.Children) == 0 })
}

func readDamaged(t *testing.T, content []byte) error {
	t.Helper()
	err := readEverything(bytes.NewReader(content), int64(len(content)))
	if err != nil && !errors.Is(err, datafile.ErrCorrupt) && !errors.Is(err, datafile.ErrUnsupported) && !errors.Is(err, datafile.ErrTooLarge) {
		t.Fatalf("an error without a cause: %v", err)
	}
	return err
}

// smallFiles returns files of every kind and codec.
func smallFiles(t fataler) (files [][]byte) {
	g := newGenerator(5)
	for k := range Geometry {
		schema := structOf(g.typeOf(k, 0))
		options := WriterOptions{Stride: 25, BloomColumns: []int{1}, BloomFPP: 0.3, BlockSize: 120}
		rows := g.rows(schema, 60)
		files = append(files, writeRows(t, schema, options, rows))
		if k < 4 {
			options.Compression = []Compression{Zlib, Snappy, LZ4, Zstd}[k]
			schema = structOf(g.typeOf(String, 0), g.typeOf(Double, 0))
			files = append(files, writeRows(t, schema, options, g.rows(schema, 40)))
		}
	}
	return files
}

func TestTruncationIsAnError(t *testing.T) {
	for _, content := range smallFiles(t) {
		check(t, readDamaged(t, content))
		for n := range content {
			if err := readDamaged(t, content[:n]); err == nil {
				t.Fatalf("the first %d of %d bytes read as a file", n, len(content))
			}
		}
		if err := readEverything(bytes.NewReader(content[:len(content)-1]), int64(len(content))); !errors.Is(err, datafile.ErrCorrupt) {
			t.Fatalf("a file shorter than its stated size: %v", err)
		}
	}
}

func TestFlippedBytesNeverPanicOrAllocateMuch(t *testing.T) {
	var before, after runtime.MemStats
	for i, content := range smallFiles(t) {
		runtime.ReadMemStats(&before)
		noticed := 0
		for at := range content {
			for _, mask := range []byte{0x01, 0x80, 0xff} {
				content[at] ^= mask
				if readDamaged(t, content) != nil {
					noticed++
				}
				content[at] ^= mask
			}
		}
		runtime.ReadMemStats(&after)
		// This has room for new decompressors: under the race detector, pools forget theirs.
		if each := (after.TotalAlloc - before.TotalAlloc) / uint64(3*len(content)); noticed == 0 || each > 1<<20 {
			t.Errorf("file %d: noticed %d flips, allocating %d bytes for each", i, noticed, each)
		}
	}
}

func TestClaimedRowsDoNotDecideAllocation(t *testing.T) {
	g := newGenerator(1)
	for k := range Geometry {
		schema := structOf(g.typeOf(k, 0))
		f := open(t, writeRows(t, schema, WriterOptions{}, g.rows(schema, 10)))
		f.Stripes[0].Rows = 1<<31 - 1
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := f.stripe(t, 0).Read(f.r, Selection{End: 1, Columns: []int{1}})
		runtime.ReadMemStats(&after)
		if used := after.TotalAlloc - before.TotalAlloc; !errors.Is(err, datafile.ErrCorrupt) || used > 1<<20 {
			t.Errorf("%s: %v, after allocating %d bytes", k, err, used)
		}
	}
}

// failing fails once it has served a number of calls.
type failing struct {
	io.ReaderAt
	calls int
}

var errInjected = errors.New("injected failure")

func (f *failing) ReadAt(b []byte, offset int64) (int, error) {
	if f.calls--; f.calls < 0 {
		return 0, errInjected
	}
	return f.ReaderAt.ReadAt(b, offset)
}

func (f *failing) Write(b []byte) (int, error) {
	if f.calls--; f.calls == -1 {
		return 0, errInjected
	}
	return len(b), nil
}

func TestInputFailuresAreNotCalledCorruption(t *testing.T) {
	content := smallFiles(t)[1]
	for calls := 0; ; calls++ {
		r := &failing{bytes.NewReader(content), calls}
		err := readEverything(r, int64(len(content)))
		if r.calls >= 0 {
			check(t, err)
			return
		}
		if !errors.Is(err, errInjected) || errors.Is(err, datafile.ErrCorrupt) {
			t.Fatalf("failing call %d: %v", calls, err)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, content := range smallFiles(f) {
		f.Add(content)
	}
	f.Fuzz(func(t *testing.T, content []byte) { _ = readDamaged(t, content) })
}
