package engine

/*
#include <stddef.h>
#include <stdlib.h>

#ifdef __GLIBC__
#include <malloc.h>

// DuckDB keeps its buffers in a jemalloc of its own, and all else in the C library's heap.
int duckdb_je_mallctl(const char *, void *, size_t *, void *, size_t) __attribute__((weak));

static void trim(void) {
	if (duckdb_je_mallctl) {
		duckdb_je_mallctl("arena.4096.purge", NULL, NULL, NULL, 0); // 4096 stands for all.
	}
	malloc_trim(0);
}
#else
static void trim(void) {}
#endif
*/
import "C"

import "fmt"

// Trim gives the system the pages that DuckDB and other C code have freed.
func Trim() { C.trim() }

// Place says where a run gets its memory.
type Place struct {
	// Aside picks the side database.
	Aside bool
	// Extra changes the database's limit until its next run starts. Only a run that has the database to itself may raise it.
	Extra int64
}

// Place sets where the run starts next. It must not have started, or else be suspended.
func (r *Run) Place(place Place) { r.place = place }

func (e *Engine) memoryLimit(db *database) int64 {
	if db.aside {
		return e.options.SideLimit
	}
	return e.options.MemoryLimit
}

// limitMemory runs under mu as a statement begins. A lower limit is refused
// while more than that is in use, and then the next statement tries again.
func (e *Engine) limitMemory(db *database, conn *connection, extra int64) {
	if limit := e.memoryLimit(db); limit > 0 && extra != db.extra && conn.execute(fmt.Sprintf("SET max_memory = '%dB'", limit+extra)) == nil {
		db.extra = extra
		e.setCeiling()
	}
}
