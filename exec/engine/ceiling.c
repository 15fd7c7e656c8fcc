// DuckDB's memory limit leaves out the values that its functions compute, and one vector of 2,048
// large strings can take gigabytes before anything could interrupt it. But all that memory comes from
// three functions, for which the linker takes these. They count the large blocks, and past a
// ceiling refuse the largest. DuckDB then fails the statement.

#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

static _Atomic int64_t allocated, ceiling = INT64_MAX;

void acidgateSetCeiling(int64_t bytes) { ceiling = bytes; }

int64_t acidgateAllocated(void) { return allocated; }

#ifdef __linux__

void *duckdb_je_malloc(size_t);
void *duckdb_je_realloc(void *, size_t);
void duckdb_je_free(void *);

// The blocks of DuckDB's buffer manager are never refused, so a statement of ordinary rows is not.
enum { leastCounted = 32 << 10, leastRefused = 512 << 10 };

static int64_t counted(uint64_t size) { return size < leastCounted ? 0 : (int64_t)size; }

static void count(int64_t bytes) {
	if (bytes != 0) {
		atomic_fetch_add_explicit(&allocated, bytes, memory_order_relaxed);
	}
}

static int refused(uint64_t size) { return size >= leastRefused && allocated > ceiling; }

// duckdb::Allocator's DefaultAllocate, DefaultReallocate and DefaultFree.
void *duckdbAllocate(void *, uint64_t) __asm__("_ZN6duckdb9Allocator15DefaultAllocateEPNS_20PrivateAllocatorDataEm");
void *duckdbReallocate(void *, void *, uint64_t, uint64_t) __asm__("_ZN6duckdb9Allocator17DefaultReallocateEPNS_20PrivateAllocatorDataEPhmm");
void duckdbFree(void *, void *, uint64_t) __asm__("_ZN6duckdb9Allocator11DefaultFreeEPNS_20PrivateAllocatorDataEPhm");

void *duckdbAllocate(void *state, uint64_t size) {
	count(counted(size));
	void *block = refused(size) ? NULL : duckdb_je_malloc(size);
	if (!block) {
		count(-counted(size));
	}
	return block;
}

void *duckdbReallocate(void *state, void *old, uint64_t oldSize, uint64_t size) {
	count(counted(size) - counted(oldSize));
	void *block = size > oldSize && refused(size) ? NULL : duckdb_je_realloc(old, size);
	if (!block) {
		count(counted(oldSize) - counted(size));
	}
	return block;
}

void duckdbFree(void *state, void *block, uint64_t size) {
	duckdb_je_free(block);
	count(-counted(size));
}

#endif
