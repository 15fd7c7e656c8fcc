package engine

/*
#cgo linux LDFLAGS: -Wl,--allow-multiple-definition

#include <stdint.h>

void acidgateSetCeiling(int64_t);
int64_t acidgateAllocated(void);
*/
import "C"

// allocated returns the bytes of the large blocks that DuckDB holds in this process. Outside Linux it is 0.
func allocated() int64 { return int64(C.acidgateAllocated()) }

// setCeiling runs under mu, whenever a database's limit has changed, or the side one's users. ceiling.c describes it.
func (e *Engine) setCeiling() {
	if e.options.Headroom == 0 {
		return
	}
	bytes := e.options.MemoryLimit + e.options.Headroom
	for _, db := range e.current {
		if bytes += db.extra; db.aside && db.users > 0 {
			bytes += e.options.SideLimit / 2 // Its hash tables must not leave the main one short.
		}
	}
	C.acidgateSetCeiling(C.int64_t(bytes))
}
