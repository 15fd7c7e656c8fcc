package table

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/apache/arrow/go/v15/arrow"

	"acidgate/acid/catalog"
	"acidgate/acid/internal/arrays"
	"acidgate/acid/table/cache"
	"acidgate/acid/table/fileio"
	"acidgate/acid/table/manifest"
	"acidgate/acid/table/scan"
	"acidgate/acid/table/write"
	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
	"acidgate/storage"
	"acidgate/storage/storetest"
)

// watchedStore counts reads, and calls opening, if it is set, before it opens a file.
type watchedStore struct {
	storage.Store
	opening      func(path string) error
	reads, bytes atomic.Int64
}

func (w *watchedStore) Open(ctx context.Context, path string) (storage.Reader, error) {
	if w.opening != nil {
		if err := w.opening(path); err != nil {
			return nil, err
		}
	}
	r, err := w.Store.Open(ctx, path)
	return watchedReader{r, w}, err
}

type watchedReader struct {
	storage.Reader
	store *watchedStore
}

func (r watchedReader) ReadAt(p []byte, offset int64) (int, error) {
	r.store.reads.Add(1)
	r.store.bytes.Add(int64(len(p)))
	return r.Reader.ReadAt(p, offset)
}

// The remote table has files of several units. Column 0 numbers the rows, and the others are noise that follows from it.
const remoteFiles, remoteFileRows, remoteColumns = 4, 520_000, 4

func remoteValue(row int64, column int) int64 {
	if column == 0 {
		return row
	}
	return int64(uint64(row*7+int64(column)) * 0x9e3779b97f4a7c15 >> 40)
}

var remoteTable = sync.OnceValues(func() (*storetest.Disk, []*manifest.File) {
	disk := storetest.NewDisk()
	var files []*manifest.File
	for f := range int64(remoteFiles) {
		batch := types.Batch{Rows: remoteFileRows, Columns: make([]arrow.Array, remoteColumns)}
		for c := range batch.Columns {
			values := make([]int64, remoteFileRows)
			for i := range values {
				values[i] = remoteValue(f*remoteFileRows+int64(i), c)
			}
			batch.Columns[c] = arrays.Int64(values)
		}
		set := write.NewSet(remoteDefinition, disk.Store("/t"))
		must(set.Insert(batch))
		files = append(files, must(set.WriteFiles(background, manifest.WriteID(f+1)))...)
	}
	return disk, files
})

var remoteDefinition = define("k bigint, a bigint, b bigint, c bigint", 0, 0)

func remoteSpec(ahead *fileio.Allowance, filters ...catalog.Filter) (scan.Spec, *watchedStore) {
	disk, files := remoteTable()
	store := &watchedStore{Store: disk.Store("/t")}
	spec := specOf(remoteDefinition, store, files, filters...)
	spec.Ahead = ahead
	return spec, store
}

// sumWhere adds up a column, on three goroutines, over the rows whose value in another lies in [low, high).
func sumWhere(ctx context.Context, s *scan.Scan, summed, tested int, low, high int64) (int64, error) {
	var sum atomic.Int64
	var readers sync.WaitGroup
	reader, errs, bigint := s.Feed([]int{summed, tested}, new(atomic.Int64)), make([]error, 3), types.Of(types.Int8)
	for i := range errs {
		readers.Go(func() {
			for {
				chunk, err := reader.NextPooled(ctx)
				if errs[i] = err; err != nil {
					return
				}
				var part int64
				for row := range chunk.Count() {
					if chunk.Keep != nil {
						row = int(chunk.Keep[row])
					}
					if v := types.ValueAt(bigint, chunk.Columns[1], row).Int(); low <= v && v < high {
						part += types.ValueAt(bigint, chunk.Columns[0], row).Int()
					}
				}
				sum.Add(part)
				chunk.Release()
			}
		})
	}
	readers.Wait()
	return sum.Load(), errors.Join(slices.DeleteFunc(errs, func(err error) bool { return errors.Is(err, io.EOF) })...)
}

func modelSum(summed, tested int, low, high int64) (sum int64) {
	for row := range int64(remoteFiles * remoteFileRows) {
		if v := remoteValue(row, tested); low <= v && v < high {
			sum += remoteValue(row, summed)
		}
	}
	return sum
}

func TestReadingAheadChangesNoAnswer(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	caches := []*cache.Cache{nil, cache.New(6 << 20), cache.New(1 << 30)}
	for trial := range 18 {
		summed, tested := rng.IntN(remoteColumns), rng.IntN(remoteColumns)
		low := rng.Int64N(remoteFiles * remoteFileRows)
		high := low + 1<<(4+rng.IntN(20))
		spec, _ := remoteSpec(fileio.NewAllowance(1<<(20+2*rng.IntN(5))),
			filter(remoteDefinition, tested, catalog.GreaterEqual, fmt.Sprint(low)), filter(remoteDefinition, tested, catalog.Less, fmt.Sprint(high)))
		spec.Cache = caches[trial%len(caches)]
		s := must(scan.New(spec))
		if trial%2 == 1 {
			s = must(s.Sift(t.Context(), 1<<20))
		}
		if got, want := must(sumWhere(t.Context(), s, summed, tested, low, high)), modelSum(summed, tested, low, high); got != want {
			t.Errorf("trial %d: column %d adds up to %d, want %d", trial, summed, got, want)
		}
	}
}

func TestReadingAheadSparesRequests(t *testing.T) {
	reads := func(ctx context.Context, ahead *fileio.Allowance) int64 {
		spec, store := remoteSpec(ahead)
		must(sumWhere(ctx, must(scan.New(spec)), 1, 3, 0, 0))
		return store.reads.Load()
	}
	// There is room for less than the passes read together, so each must give its bytes back.
	without, ahead := reads(t.Context(), nil), fileio.NewAllowance(24<<20)
	for pass := range 4 {
		if with := reads(t.Context(), ahead); with > without*2/3 {
			t.Errorf("pass %d made %d reads, and one that does not read ahead %d", pass, with, without)
		}
	}
}

func TestAPassThatEndsEarlyHasReadLittle(t *testing.T) {
	_, files := remoteTable()
	synctest.Test(t, func(t *testing.T) {
		spec, store := remoteSpec(fileio.NewAllowance(1 << 30))
		store.opening = func(path string) error {
			if path != files[0].Path {
				t.Errorf("opened %s for the first chunk", path)
			}
			return nil
		}
		must(must(scan.New(spec)).Open([]int{0, 1, 2, 3}).Next(t.Context()))
		if synctest.Wait(); store.bytes.Load() > files[0].Size*3/4 {
			t.Errorf("read %d bytes for one chunk, and the file has %d", store.bytes.Load(), files[0].Size)
		}
	})
}

func TestASlowPassFetchesLittleTwice(t *testing.T) {
	remoteTable()
	synctest.Test(t, func(t *testing.T) {
		bytes := func(pause time.Duration) int64 {
			spec, store := remoteSpec(fileio.NewAllowance(1 << 30))
			reader, rows := must(scan.New(spec)).Open([]int{1, 2, 3}), 0
			for ; rows < remoteFiles*remoteFileRows; time.Sleep(pause) {
				rows += must(reader.Next(t.Context())).Rows
			}
			return store.bytes.Load()
		}
		if quick, slow := bytes(0), bytes(time.Minute); slow > quick*3/2 {
			t.Errorf("a slow pass read %d bytes, and a quick one %d", slow, quick)
		}
	})
}

func TestAPassReadsAheadAgainAfterAPause(t *testing.T) {
	remoteTable()
	synctest.Test(t, func(t *testing.T) {
		reads := func(ahead *fileio.Allowance) int64 {
			spec, store := remoteSpec(ahead)
			reader := must(scan.New(spec)).Open([]int{1, 3})
			rows := must(reader.Next(t.Context())).Rows
			for time.Sleep(time.Minute); rows < remoteFiles*remoteFileRows; {
				rows += must(reader.Next(t.Context())).Rows
			}
			return store.reads.Load()
		}
		if with, without := reads(fileio.NewAllowance(1<<30)), reads(nil); with > without*3/4 {
			t.Errorf("it made %d reads, and one that does not read ahead %d", with, without)
		}
	})
}

func TestASearchDoesNotFetchItsOtherColumnsAhead(t *testing.T) {
	const row = 2*remoteFileRows + 5
	wanted := remoteValue(row, 1)
	bytes := func(columns ...int) int64 {
		spec, store := remoteSpec(fileio.NewAllowance(1<<30), filter(remoteDefinition, 1, catalog.In, fmt.Sprint(wanted)))
		for reader := must(scan.New(spec)).Feed(columns, new(atomic.Int64)); ; {
			if _, err := reader.NextPooled(t.Context()); errors.Is(err, io.EOF) {
				return store.bytes.Load()
			} else if err != nil {
				t.Fatal(err)
			}
		}
	}
	if one, all := bytes(1), bytes(0, 1, 2, 3); all > one*3/2 {
		t.Errorf("read %d bytes for all the columns of a few rows, and %d for the one that is searched", all, one)
	}
}

func TestRemoteFilesAreReadSideBySide(t *testing.T) {
	table, store := define("v int", 0, 0), &watchedStore{Store: storetest.NewDisk().Store("/t")}
	var files []*manifest.File
	var want []string
	for w := range manifest.WriteID(20) {
		files = append(files, insert(table, store, w+1, fmt.Sprint(w), "-1")...)
		want = append(want, fmt.Sprint(w))
	}
	for w, f := range slices.Clone(files) {
		_, ids, _ := read(specOf(table, store, []*manifest.File{f}))
		set := write.NewSet(table, store)
		set.Delete(setOf(ids[1]))
		files = append(files, must(set.WriteFiles(background, manifest.WriteID(100+w)))...)
	}
	for name, first := range map[string]int{"rows": 10, "deletes": 30} {
		for _, held := range []*cache.Cache{nil, cache.New(1 << 20)} {
			// One file cannot be opened until the next has been asked for.
			asked := make(chan struct{})
			ask := sync.OnceFunc(func() { close(asked) })
			spec := specOf(table, &watchedStore{Store: store.Store, opening: func(path string) error {
				switch path {
				case files[first+1].Path:
					ask()
				case files[first].Path:
					select {
					case <-asked:
					case <-time.After(time.Minute):
						return errors.New("the files are read one by one")
					}
				}
				return nil
			}}, files)
			spec.Ahead, spec.Cache = fileio.NewAllowance(1<<20), held
			if got, err := feedOf(spec); err != nil || !slices.Equal(got.rows, want) {
				t.Errorf("%s: got %v (%v)", name, got.rows, err)
			}
		}
	}
}

func TestReadingAheadReportsFailures(t *testing.T) {
	disk, files := remoteTable()
	sum := func() (int64, error) {
		spec, _ := remoteSpec(fileio.NewAllowance(64 << 20))
		return sumWhere(t.Context(), must(scan.New(spec)), 1, 2, 0, 1<<20)
	}
	want, failed := modelSum(1, 2, 0, 1<<20), 0
	for call := 1; call < 30; call += 3 {
		disk.FailAt(call, storage.ErrUnavailable)
		got, err := sum()
		if disk.Heal(); err != nil {
			failed++
		} else if got != want {
			t.Errorf("with call %d failing, got %d, want %d", call, got, want)
		}
	}
	if failed == 0 {
		t.Error("no failure was reported")
	}
	flip := func() {
		disk.Damage("/t/"+files[3].Path, func(b []byte) []byte { b = slices.Clone(b); b[len(b)/2] ^= 1; return b })
	}
	flip()
	defer flip()
	if _, err := sum(); !sqlerr.Is(err, sqlerr.DataCorrupted) || !strings.Contains(err.Error(), files[3].Path) {
		t.Errorf("a damaged file gave %v", err)
	}
}
