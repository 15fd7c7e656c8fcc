package main

import (
	"fmt"
	"io/fs"
	"path"
	"strconv"
	"strings"

	"acidgate/planner/builtin"
)

const minMemoryLimit = 128 << 20

// maxOverhead is the most that is set aside for what neither Go nor DuckDB
// counts: the program, its stacks, and memory that is freed but not yet returned.
const maxOverhead = 128 << 20

// budget is memory.limit, shared out.
type budget struct {
	total int64
	// engine is DuckDB's, outside Go's heap.
	engine int64
	// heap is Go's soft limit. It holds cache and writeSets, and leaves room for rows on their way.
	heap             int64
	cache, writeSets int64
}

// shareMemory divides the limit, which by default is three quarters of what is available.
func shareMemory(s *settings, available int64) (budget, error) {
	b := budget{total: s.memoryLimit, cache: s.cacheSize}
	if b.total == 0 {
		b.total = max(available/4*3, minMemoryLimit)
	}
	if b.cache < 0 {
		b.cache = b.total / 4
	}
	if b.cache > b.total/4*3 {
		return budget{}, fmt.Errorf("cache.size (%dMB) may be at most three quarters of memory.limit (%dMB)", b.cache>>20, b.total>>20)
	}
	rest := b.total - b.cache - min(b.total/8, maxOverhead)
	b.engine, b.writeSets = rest/2, rest/8
	b.heap = b.cache + rest - b.engine
	return b, nil
}

// statements is for the large statements that are read, parsed and bound at once. Like the bounds that follow,
// it is no share of its own: what it takes is Go's heap.
func (b budget) statements() int64 { return b.total / 4 }

func (b budget) keyClaims() int64 { return b.total / 4 }

func (b budget) readAhead() int64 { return b.total / 16 }

// prefetch is for what scans fetch from remote stores before they need it.
func (b budget) prefetch() int64 { return b.total / 16 }

// largestValue is the most that a function may make of one string or list.
func (b budget) largestValue() int { return int(min(b.total/8, builtin.MaxValueBytes)) }

// headroom is what DuckDB may take beyond its limit.
func (b budget) headroom() int64 { return b.total / 5 }

// spare returns how much of heap Go can do without, while the engine needs more than its share.
func (b budget) spare() int64 { return b.cache + (b.heap-b.cache)/4 }

// cgroupMemory lowers the machine's memory to the tightest limit on the
// process's control groups and their ancestors. root is the file system's.
func cgroupMemory(root fs.FS, machine int64) int64 {
	groups, _ := fs.ReadFile(root, "proc/self/cgroup")
	for line := range strings.Lines(string(groups)) {
		_, line, _ = strings.Cut(strings.TrimSpace(line), ":")
		controllers, group, _ := strings.Cut(line, ":")
		file, ok := map[string]string{"": "memory.max", "memory": "memory.limit_in_bytes"}[controllers]
		for dir := path.Join("/", group); ok; dir, ok = path.Dir(dir), dir != "/" {
			text, _ := fs.ReadFile(root, path.Join("sys/fs/cgroup", controllers, dir, file))
			if limit, err := strconv.ParseInt(strings.TrimSpace(string(text)), 10, 64); err == nil {
				machine = min(machine, limit)
			}
		}
	}
	return machine
}
