package move

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"acidgate/acid/state"
	"acidgate/acid/table/fileio"
	"acidgate/acid/table/manifest"
	"acidgate/storage"
)

const (
	parallelCopies = 8
	reportInterval = 2 * time.Second
)

// Progress says how far a move is. The totals grow as the table is written.
type Progress struct {
	Files, TotalFiles int64
	Bytes, TotalBytes int64
	// Switching says that the move now waits for the table's writers, and will
	// keep them out while it copies the rest.
	Switching bool
}

// copier makes one store hold a table's current files.
//
// It has no snapshot, so it holds up no cleaning. A file may therefore vanish
// under it, but only after it has left the file list, to which it never returns.
// The exception is a table with a retention: its history is pinned, and copied too.
type copier struct {
	from, to storage.Store
	// latest returns the table's data, or an error if it has been dropped.
	latest func() (state.Table, error)
	// history is nil, or returns the files that have left the list and are pinned.
	history func() ([]state.File, error)
	report  func(Progress)

	// past is what history gave for the last round.
	past []*manifest.File
	// begun has the files of which anything may be in the target. Between
	// rounds, those that are current are there whole, and durable.
	begun                  map[*manifest.File]bool
	files, bytes           atomic.Int64
	totalFiles, totalBytes int64
}

func (c *copier) progress() Progress {
	return Progress{Files: c.files.Load(), TotalFiles: c.totalFiles, Bytes: c.bytes.Load(), TotalBytes: c.totalBytes}
}

// difference returns the files that the target lacks, and those it should not have.
func (c *copier) difference(data state.Table) (missing, stale []*manifest.File) {
	extra := maps.Clone(c.begun)
	want := func(files []*manifest.File) {
		for _, f := range files {
			if delete(extra, f); !c.begun[f] {
				missing = append(missing, f)
			}
		}
	}
	want(c.past)
	for _, p := range data.Partitions.All() {
		want(p.Files)
	}
	return missing, slices.Collect(maps.Keys(extra))
}

// recall brings past up to some data. A file that has been copied keeps its entry.
func (c *copier) recall(data state.Table) error {
	if c.history == nil {
		return nil
	}
	past, err := c.history()
	current, copied := map[string]bool{}, map[string]*manifest.File{}
	for _, p := range data.Partitions.All() {
		for _, f := range p.Files {
			current[f.Path] = true
		}
	}
	for f := range c.begun {
		copied[f.Path] = f
	}
	c.past = nil
	for _, f := range past {
		if !current[f.Path] {
			c.past = append(c.past, cmp.Or(copied[f.Path], f.File))
		}
	}
	return err
}

// matches reports whether the target holds exactly those data.
func (c *copier) matches(data state.Table) bool {
	missing, stale := c.difference(data)
	return len(missing)+len(stale) == 0
}

// round brings the target up to the table as it is now, and returns how many
// files it had to copy. After an error the copier is of no more use.
func (c *copier) round(ctx context.Context) (int, error) {
	data, err := c.latest()
	if err == nil {
		err = c.recall(data)
	}
	if err != nil {
		return 0, err
	}
	missing, stale := c.difference(data)
	if len(stale) > 0 {
		if err := fileio.RemoveFiles(ctx, c.to, stale); err != nil {
			return 0, err
		}
	}
	for _, f := range stale {
		delete(c.begun, f)
	}
	first := c.totalFiles == 0
	for _, f := range missing {
		c.begun[f] = true
		c.totalFiles, c.totalBytes = c.totalFiles+1, c.totalBytes+f.Size
	}
	if first && len(missing) > 0 {
		c.report(c.progress())
	}

	done := make(chan error, 1)
	go func() { done <- c.copyAll(ctx, missing) }()
	tick := time.NewTicker(reportInterval)
	defer tick.Stop()
	for {
		select {
		case err := <-done:
			return len(missing), err
		case <-tick.C:
			c.report(c.progress())
		}
	}
}

// copyAll copies files durably. The first of each directory takes its markers along.
func (c *copier) copyAll(ctx context.Context, files []*manifest.File) error {
	var mu sync.Mutex
	var written []string
	g, copying := errgroup.WithContext(ctx)
	g.SetLimit(parallelCopies)
	marked := map[string]bool{}
	for _, f := range files {
		if copying.Err() != nil {
			break
		}
		markers := f.Kind != manifest.Original && !marked[f.Dir()]
		marked[f.Dir()] = true
		g.Go(func() error {
			paths, err := c.copyIfCurrent(copying, f, markers)
			mu.Lock()
			defer mu.Unlock()
			written = append(written, paths...)
			return err
		})
	}
	if err := g.Wait(); err != nil {
		return err
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	return fileio.StoreError(c.to.Sync(ctx, written))
}

func (c *copier) current(f *manifest.File) (bool, error) {
	data, err := c.latest()
	return err == nil && (c.history != nil || slices.Contains(data.Partitions.At(f.Partition).Files, f)), err
}

// copyIfCurrent returns the paths to sync.
func (c *copier) copyIfCurrent(ctx context.Context, f *manifest.File, markers bool) (paths []string, err error) {
	var counted int64
	defer func() {
		if err == nil {
			c.files.Add(1)
			c.bytes.Add(f.Size - counted)
		}
	}()
	if current, err := c.current(f); !current {
		return nil, err
	}
	err = fileio.CopyFile(ctx, c.from, c.to, f, func(n int64) {
		counted += n
		c.bytes.Add(n)
	})
	if err == nil && markers {
		paths, err = fileio.CopyMarkers(ctx, c.from, c.to, f.Dir())
	}
	if current, dropped := c.current(f); !current {
		return nil, dropped
	}
	return append(paths, f.Path), err
}
