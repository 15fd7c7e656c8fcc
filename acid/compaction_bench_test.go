package acid

import (
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"syscall"
	"testing"
	"time"

	"acidgate/acid/catalog"
	"acidgate/acid/maintain/compact"
	"acidgate/acid/txn"
	"acidgate/sql/types"
)

func pointUpdate(k int64) step {
	return locked("t", txn.Write, func(st *txn.Statement, t *catalog.Table) error {
		scan, err := st.Scan(t, []catalog.Filter{{Column: 0, Op: catalog.In, Values: []types.Value{types.NewInt(k)}}})
		if err != nil {
			return err
		}
		for reader := scan.Open([]int{0, catalog.ColPartition, catalog.ColWriteID, catalog.ColBucket, catalog.ColRowID}); ; {
			chunk, err := reader.Next(ctx)
			if err != nil {
				return err
			}
			for i := range chunk.Rows {
				if types.ValueAt(t.Columns[0].Type, chunk.Columns[0], i).Int() == k && (chunk.Keep == nil || slices.Contains(chunk.Keep, uint32(i))) {
					_, err := st.Delete(ctx, t, types.Batch{Columns: chunk.Slice(i, i+1).Columns[1:], Rows: 1})
					return errors.Join(err, put(st, t, rows{k: k}))
				}
			}
		}
	})
}

func countRows(into *int) step {
	return locked("t", txn.Read, func(st *txn.Statement, t *catalog.Table) error {
		scan, err := st.Scan(t, nil)
		if err != nil {
			return err
		}
		for reader := scan.Open([]int{1}); ; {
			chunk, err := reader.Next(ctx)
			if errors.Is(err, io.EOF) {
				return nil
			} else if err != nil {
				return err
			}
			if *into += len(chunk.Keep); chunk.Keep == nil {
				*into += chunk.Rows
			}
		}
	})
}

// diskUse counts blocks, since Badger's logs are sparse files.
func diskUse(dir string) (bytes int64) {
	entries, _ := os.ReadDir(dir)
	for _, e := range entries {
		if info, err := e.Info(); err == nil {
			bytes += info.Sys().(*syscall.Stat_t).Blocks * 512
		}
	}
	return bytes
}

// BenchmarkHotTable updates one row at a time beside a reader, on default
// settings, and logs what must stay flat. Give it time: -benchtime 10m -v.
func BenchmarkHotTable(b *testing.B) {
	const size, report = 100_000, 15 * time.Second
	s, all := newSite(b, Options{CacheBytes: 256 << 20, Compaction: new(compact.DefaultSettings())}), rows{}
	r := rand.New(rand.NewPCG(1, 1))
	for k := range int64(size) {
		all[k] = r.Int64()
	}
	s.each(create("t"), insert("t", all))
	root := s.Resolve(find(s.Catalog(), "t").Location)
	var reader sync.WaitGroup
	stop := make(chan struct{})
	reader.Go(func() {
		var reads []time.Duration
		var directories int
		for since := time.Now(); ; {
			select {
			case <-stop:
				return
			case <-time.After(20 * time.Millisecond):
			}
			start, n := time.Now(), 0
			if err := s.commit(countRows(&n)); err != nil || n != size {
				b.Errorf("read %d rows: %v", n, err)
			}
			reads = append(reads, time.Since(start))
			entries, _ := os.ReadDir(root)
			if directories = max(directories, len(entries)); time.Since(since) < report {
				continue
			}
			var memory runtime.MemStats
			runtime.GC()
			runtime.ReadMemStats(&memory)
			slices.Sort(reads)
			b.Logf("version %d: at most %d directories, heap %d MB, metadata %d MB, median read %v", s.txns.State().Version,
				directories, memory.HeapAlloc>>20, diskUse(filepath.Join(s.dir, "meta"))>>20, reads[len(reads)/2])
			since, reads, directories = time.Now(), nil, 0
		}
	})
	defer reader.Wait()
	defer close(stop)
	for b.Loop() {
		s.each(pointUpdate(r.Int64N(size)))
	}
}
