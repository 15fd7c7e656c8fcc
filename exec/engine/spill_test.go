package engine

import (
	"testing"

	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

func TestFullSpillDiskEndsWithTheShortage(t *testing.T) {
	const sort = "SELECT count(*) FROM (SELECT md5(range::VARCHAR) || repeat('x', 100) s FROM range(600000) ORDER BY s OFFSET 1)"
	e := open(t, Options{MemoryLimit: 64 << 20, Threads: 1, SpillDir: t.TempDir()})
	e.freeBytes = func(string) int64 { return 1 << 20 }
	r := newRun(t, e)
	_, err := collect(t.Context(), r, sort, bigint)
	if r.Close(); !sqlerr.Is(err, sqlerr.DiskFull) {
		t.Errorf("got %v", err)
	}
	e.freeBytes = freeBytes
	expect(t, newRun(t, e), sort, []types.Type{bigint}, "599999")
}
