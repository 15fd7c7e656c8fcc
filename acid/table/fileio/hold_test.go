package fileio

import (
	"bytes"
	"context"
	"math/rand/v2"
	"testing"
	"testing/synctest"
	"time"

	"acidgate/acid/table/manifest"
	"acidgate/storage"
	"acidgate/storage/datafile"
	"acidgate/storage/storetest"
)

func storedNoise(t *testing.T, size int) (*storetest.Disk, *manifest.File, []byte) {
	disk, data := storetest.NewDisk(), storetest.Noise(size)
	summed := &SummingWriter{To: new(bytes.Buffer)}
	if _, err := summed.Write(data); err != nil {
		t.Fatal(err)
	}
	if err := storage.WriteFile(t.Context(), disk.Store("/t"), "f", data); err != nil {
		t.Fatal(err)
	}
	return disk, &manifest.File{Path: "f", Size: summed.Size, Checksums: summed.Sums}, data
}

func TestReadsAreRightWhateverIsHeld(t *testing.T) {
	disk, summed, data := storedNoise(t, 5<<20+77)
	rng := rand.New(rand.NewPCG(1, 2))
	someRange := func() datafile.Range {
		start := rng.Int64N(summed.Size)
		return datafile.Range{Start: start, End: min(start+rng.Int64N(1<<rng.IntN(22)), summed.Size)}
	}
	for trial := range 60 {
		src := &Source{Ctx: t.Context(), store: disk.Store("/t"), File: []*manifest.File{summed, {Path: "f", Size: summed.Size}}[trial%2]}
		var all []*Held
		wanted := []datafile.Range{someRange(), someRange(), someRange(), someRange()}
		for i := 0; i < len(wanted); i += 2 {
			held, err := src.Hold(wanted[i:i+2], 8<<20, NewAllowance(64<<20))
			if err != nil {
				t.Fatal(err)
			}
			src.Use(held)
			all = append(all, held)
		}
		calls := disk.Calls()
		for i, r := range append(wanted, someRange(), someRange()) {
			p := make([]byte, r.End-r.Start)
			if _, err := src.ReadAt(p, r.Start); err != nil || !bytes.Equal(p, data[r.Start:r.End]) {
				t.Fatalf("trial %d: %v differs (%v)", trial, r, err)
			}
			if i < len(wanted) && disk.Calls() != calls {
				t.Fatalf("trial %d: %v was held, and was read again", trial, r)
			}
		}
		for _, held := range all {
			held.Release()
		}
	}
}

func TestAllowanceComesBack(t *testing.T) {
	for name, end := range map[string]func(*Held, context.CancelFunc){
		"released":  func(h *Held, _ context.CancelFunc) { h.Release() },
		"cancelled": func(_ *Held, cancel context.CancelFunc) { cancel() },
		"forgotten": func(*Held, context.CancelFunc) { time.Sleep(longestHold) },
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				disk, f, _ := storedNoise(t, 1<<20)
				allowance := NewAllowance(4 << 20)
				fill := func(ctx context.Context) (all []*Held) {
					for {
						src := &Source{Ctx: ctx, store: disk.Store("/t"), File: f}
						held, err := src.Hold([]datafile.Range{{End: f.Size}}, f.Size, allowance)
						if err != nil {
							t.Fatal(err)
						} else if held == nil || len(all) > 4 {
							return all
						}
						all = append(all, held)
					}
				}
				ctx, cancel := context.WithCancel(t.Context())
				defer cancel()
				first := fill(ctx)
				for _, held := range first {
					end(held, cancel)
				}
				synctest.Wait()
				if second := fill(t.Context()); len(first) != 4 || len(second) != 4 {
					t.Errorf("there was room for %d, and then for %d, want 4", len(first), len(second))
				}
			})
		})
	}
}
