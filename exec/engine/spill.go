package engine

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"

	"golang.org/x/sys/unix"
)

// spillDir returns where the latest database spills, or "".
func (e *Engine) spillDir() string {
	if e.options.SpillDir == "" {
		return ""
	}
	return filepath.Join(e.options.SpillDir, spillPrefix+strconv.Itoa(e.opened))
}

// limitSpill lets spilled data take nine tenths of the room on its disk. DuckDB
// would measure that only at its first spill, and keep the limit after a full disk
// has been freed. It runs under mu as a statement begins.
func (e *Engine) limitSpill(db *database, conn *connection) {
	if e.options.SpillDir == "" {
		return
	}
	free := e.freeBytes(e.options.SpillDir)
	if change := free - db.spillRoom; free < 0 || db.spillRoom > 0 && max(change, -change) <= db.spillRoom/16 {
		return
	}
	limit := free / 10 * 9
	files, _ := os.ReadDir(db.spillDir)
	for _, f := range files {
		if info, err := f.Info(); err == nil {
			limit += info.Size()
		}
	}
	// It fails if other statements have meanwhile spilled more, and the next one tries again.
	if conn.execute(fmt.Sprintf("SET max_temp_directory_size = '%dB'", limit)) == nil {
		db.spillRoom = max(free, 1)
	}
}

func freeBytes(dir string) int64 {
	var fs unix.Statfs_t
	// Some network file systems report no size at all.
	if unix.Statfs(dir, &fs) != nil || fs.Blocks == 0 {
		return -1
	}
	return int64(fs.Bavail) * int64(fs.Bsize) //nolint:unconvert // The types vary with the system.
}
