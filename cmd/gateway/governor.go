package main

// The shares of the budget bound what Go and DuckDB count. The governor holds the process to
// the limit also where they count too little, by watching what is resident. As that rises:
//
//  1. Past the limit, the pages that C code has freed go back to the system.
//  2. Past 1.1 times the limit, Go's heap and the cache in it give way to what lies outside them.
//  3. Past 1.125 times, the engine's queries take turns, and idle ones give up their memory.
//  4. Past 1.2 times, if the engine is the cause, its queries are stopped. Each may try again alone.
//
// It also watches what Go's heap holds beside the cache, since statements, transactions and cursors
// may together take more than their share. Then the cache shrinks by as much, and the engine by up to a half.
// Held rows go to files sooner, and what clients send ahead stays in their sockets.

import (
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"acidgate/acid"
	"acidgate/exec/admit"
	"acidgate/exec/engine"
	"acidgate/exec/stream"
	"acidgate/wire"
)

const (
	// The governor looks again before a process that grows at fastestGrowth bytes a second could reach its limit.
	fastestGrowth               = 4 << 30
	shortestPause, longestPause = 5 * time.Millisecond, time.Second
	// trimPause is the least time between two trims, whose pages may soon be wanted again.
	trimPause = 50 * time.Millisecond
	// lendingStep keeps the loan from changing with each look.
	lendingStep = 8 << 20
)

// usage is the resident bytes, and those of them that are not Go's.
type usage struct{ resident, outside int64 }

func currentUsage() usage {
	samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	metrics.Read(samples)
	resident := residentMemory()
	return usage{resident, resident - int64(samples[0].Value.Uint64()-samples[1].Value.Uint64())}
}

// heapGauge tells how much of Go's heap is in use and not the cache's, as of the last collection.
type heapGauge struct {
	cycles uint64
	bytes  int64
}

func (g *heapGauge) read(warehouse *acid.Warehouse) int64 {
	samples := []metrics.Sample{{Name: "/gc/cycles/total:gc-cycles"}, {Name: "/gc/heap/live:bytes"}}
	if metrics.Read(samples); samples[0].Value.Uint64() != g.cycles {
		g.cycles, g.bytes = samples[0].Value.Uint64(), int64(samples[1].Value.Uint64())-warehouse.CachedBytes()
	}
	return g.bytes
}

// shares is by how much the governor has changed the budget.
type shares struct {
	// lent is what Go's heap gives up for what lies outside it, and overflow what the heap needs beyond its room beside the cache.
	lent, overflow int64
	// slack is what an overflowing heap may have for garbage, since nothing else is using it.
	slack int64
}

// overflow leaves the collector some room to work in.
func (b budget) overflow(inUse int64) int64 {
	return max(inUse+b.total/16-(b.heap-b.cache)+lendingStep-1, 0) / lendingStep * lendingStep
}

// heapLimit returns Go's soft limit. One below what is in use would only keep the collector running.
func (b budget) heapLimit(s shares) int64 {
	if s.overflow == 0 {
		return b.heap - s.lent
	}
	return b.heap - min(s.lent, b.cache-s.overflow) + s.slack
}

func (b budget) slack(now usage, s shares) int64 {
	if s.overflow == 0 {
		return 0
	}
	return min(max(b.total-now.outside-b.heapLimit(s), 0), b.total/5) / lendingStep * lendingStep
}

// loan returns how much of its share Go's heap must give up. The program itself, which takes atRest, is not held against a small limit.
func (b budget) loan(now, atRest usage) int64 {
	excess := now.outside - max(b.total/10*11-b.heap, atRest.outside+b.engine)
	return min(max(excess+lendingStep-1, 0)/lendingStep*lendingStep, b.spare())
}

// isPressed reports whether more is resident than all the shares explain.
func (b budget) isPressed(now, atRest usage) bool {
	return now.resident > max(b.total/8*9, atRest.resident+b.heap+b.engine+2*lendingStep)
}

// isOverrun reports whether the engine's queries must be stopped.
func (b budget) isOverrun(now, atRest usage) bool {
	return now.resident > b.total+max(b.total/5, 100<<20) && now.outside > atRest.outside+b.engine+b.spare()
}

// govern runs the governor until stop is called. It does nothing where resident memory cannot be told.
func govern(b budget, warehouse *acid.Warehouse, queue *admit.Queue, server *wire.Server) (stop func()) {
	atRest, stopped := currentUsage(), make(chan struct{})
	if atRest.resident == 0 {
		return func() {}
	}
	go func() {
		var afterTrim int64
		var changed shares
		var heap heapGauge
		var trimmed time.Time
		var pressed bool
		for now := atRest; ; {
			select {
			case <-stopped:
				return
			case <-time.After(min(max(time.Duration(float64(b.total-now.resident)/fastestGrowth*float64(time.Second)), shortestPause), longestPause)):
			}
			now = currentUsage()
			afterTrim = min(afterTrim, now.resident)
			if now.resident > max(b.total, afterTrim+lendingStep) && time.Since(trimmed) > trimPause || b.isOverrun(now, atRest) {
				engine.Trim()
				now = currentUsage()
				afterTrim, trimmed = now.resident, time.Now()
			}
			wanted := shares{lent: b.loan(now, atRest), overflow: b.overflow(heap.read(warehouse))}
			// Until the limit is near, Go is not using what it would lend.
			if now.resident <= b.total {
				wanted.lent = min(wanted.lent, changed.lent)
			}
			if wanted.slack = b.slack(now, wanted); wanted != changed {
				if b.apply(wanted, warehouse, queue, server); wanted.lent > changed.lent {
					debug.FreeOSMemory()
					now = currentUsage()
				}
				changed = wanted
			}
			if b.isPressed(now, atRest) != pressed {
				pressed = !pressed
				queue.SetPressed(pressed)
			}
			if b.isOverrun(now, atRest) {
				queue.Relieve()
			}
		}
	}()
	return func() { close(stopped) }
}

func (b budget) apply(s shares, warehouse *acid.Warehouse, queue *admit.Queue, server *wire.Server) {
	warehouse.LendCache(s.lent + s.overflow)
	queue.Squeeze(min(s.overflow, b.engine/2))
	stream.Squeeze(s.overflow)
	server.Squeeze(s.overflow)
	limitHeap(b.heapLimit(s))
}

// limitHeap sets Go's soft limit, unless the environment has.
func limitHeap(bytes int64) {
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(bytes)
	}
}
