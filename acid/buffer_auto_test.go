package acid

import (
	"maps"
	"testing"
	"time"

	"acidgate/acid/catalog"
	"acidgate/sql/sqlerr"
	"acidgate/storage"
)

// burst is how many small commits in a row get directories under write.buffer=auto.
const burst = 64

func keysBelow(n int64) rows {
	r := rows{}
	for k := range n {
		r[k] = k
	}
	return r
}

func TestAutoBuffersWhileCommitsComeQuickly(t *testing.T) {
	b := newBench(t, Options{FlushDelay: time.Hour})
	b.each(create("t"), create("other"))
	b.each(inserts("t", 0, burst)...)
	if b.waiting(0); len(b.directories("t")) != burst {
		t.Fatalf("a burst left %v", b.directories("t"))
	}
	b.each(inserts("t", burst, burst+6)...)
	b.each(insert("other", rows{1: 1}))
	b.waiting(6)
	b.laidOut("other", "delta_1_1_0")

	// After a pause, the commit that deletes a buffered row has a directory again.
	b.clock.Add(int64(11 * time.Second))
	b.each(remove("t", burst+5))
	b.waiting(0)
	if dirs := b.directories("t"); len(dirs) != burst+2 || dirs[0] != "delete_delta_71_71_0" {
		t.Fatalf("the table has %v", dirs)
	}
	b.crash()
	b.holds("t", keysBelow(burst+5))
	b.tidy()
}

func TestWhatNeverBuffers(t *testing.T) {
	large := keysBelow(2000)
	for name, c := range map[string]struct {
		opts   Options
		option func(*catalog.Table)
		rows   rows
	}{
		"a classic table":   {Options{TableDefaults: catalog.Defaults{catalog.BufferKey: "auto"}}, classic, rows{1: 1}},
		"its own false":     {Options{}, properties("write.buffer=false"), rows{1: 1}},
		"the server's":      {Options{TableDefaults: catalog.Defaults{catalog.BufferKey: "false"}}, properties(), rows{1: 1}},
		"one after a batch": {Options{}, properties(), large},
	} {
		t.Run(name, func(t *testing.T) {
			c.opts.FlushDelay = time.Hour
			b := newBench(t, c.opts)
			b.each(create("t", c.option))
			for range burst + 1 {
				b.each(insert("t", c.rows))
			}
			b.each(insert("t", rows{1: 1}))
			b.waiting(0)
		})
	}
}

func TestReportsOfFilesDoNotShowTheRate(t *testing.T) {
	b := newBench(t, Options{FlushDelay: time.Hour})
	b.each(create("t"))
	b.each(inserts("t", 0, burst+3)...)
	b.waiting(3)
	def := find(b.Catalog(), "t")
	files, err := b.AllFiles(def)
	if b.ok(err); len(files) != burst+1 || files[burst].Rows != 3 {
		t.Fatalf("%d files are listed", len(files))
	}
	before := b.Size(def)
	b.each(insert("t", rows{-1: 0}))
	b.waiting(1)
	if after := b.Size(def); after.Bytes <= before.Bytes || after.Rows != burst+4 {
		t.Fatalf("the size went from %+v to %+v", before, after)
	}
}

func TestAutoDoesNotHideAFailingStore(t *testing.T) {
	b := newBench(t, Options{FlushDelay: time.Hour})
	b.each(create("t"))
	b.each(inserts("t", 0, burst+1)...)
	b.disk.FailFrom(1, storage.ErrDiskFull)
	b.fails(b.Checkpoint(ctx), sqlerr.DiskFull)
	b.fails(b.commit(insert("t", rows{-1: 0})), sqlerr.DiskFull)
	b.waiting(1)
	b.disk.Heal()
	b.ok(b.Checkpoint(ctx))
	b.each(inserts("t", burst+1, burst+2)...)
	b.waiting(1)
	b.holds("t", keysBelow(burst+2))
}

func TestInlineCompactionUnderAuto(t *testing.T) {
	b := newBench(t, Options{FlushDelay: time.Hour})
	b.each(create("t", properties("hoodie.compact.inline=true")))
	b.each(inserts("t", 0, 74)...)
	b.waiting(4)
	b.laidOut("t", "base_70")
	b.each(inserts("t", 74, 75)...)
	b.laidOut("t", "base_75")
	b.holds("t", keysBelow(75))
}

// The commits go to directories, to the memtable, and to directories again.
func TestEveryFaultUnderAuto(t *testing.T) {
	steps := []step{insert("t", rows{1: 1, 2: 2}), change("t", 10, 1), insert("t", rows{3: 3}), remove("t", 1)}
	after := []rows{{}, {1: 1, 2: 2}, {1: 11, 2: 2}, {1: 11, 2: 2, 3: 3}, {2: 2, 3: 3}}
	for name, c := range faultKinds {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := newBench(t, Options{FlushDelay: time.Hour, BurstCommits: 1})
			for n := 1; ; n++ {
				b.each(create("t"))
				came := c.arm(b.site, n)
				var err error
				done := 0
				for ; done < len(steps); done++ {
					if done == 3 {
						b.waiting(2)
						b.clock.Add(int64(time.Minute))
					}
					if err = b.commit(steps[done]); err != nil {
						break
					}
				}
				last := !came()
				if last {
					b.ok(err)
					b.laidOut("t", "delete_delta_2_3", "delete_delta_4_4_0", "delta_1_1_0", "delta_2_3")
				}
				c.repair(b.site)
				if sqlerr.Is(err, sqlerr.TransactionResolutionUnknown) && maps.Equal(b.rows("t"), after[done+1]) {
					done++
				}
				b.holds("t", after[done])
				b.tidy()
				b.each(drop("t", false))
				if b.tidy(); last {
					t.Logf("%d faults", n-1)
					return
				}
			}
		})
	}
}
