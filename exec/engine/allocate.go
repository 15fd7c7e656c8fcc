package engine

/*
#include <stdbool.h>
#include <stdint.h>

bool acidgateAssignString(void *, uint64_t, const char *, uint64_t);
bool acidgateResizeList(void *, uint64_t);
*/
import "C"

import (
	"unsafe"

	duckdb "github.com/duckdb/duckdb-go-bindings"
)

// These take DuckDB's memory, from inside a callback. If there is none they
// panic with ErrOutOfMemory, which Run.guard makes the statement's error.

// assignString has a vector copy a string.
func assignString(v duckdb.Vector, row int, bytes []byte) {
	if !C.acidgateAssignString(v.Ptr, C.uint64_t(row), (*C.char)(unsafe.Pointer(unsafe.SliceData(bytes))), C.uint64_t(len(bytes))) {
		panic(ErrOutOfMemory)
	}
}

// resizeList sets how many elements the lists of a vector have in all.
func resizeList(v duckdb.Vector, elements int) {
	if !C.acidgateResizeList(v.Ptr, C.uint64_t(elements)) {
		panic(ErrOutOfMemory)
	}
}
