package compact

import (
	"sync"

	"acidgate/acid/catalog"
)

// watchlist is what the initiator has yet to look at. It is safe for concurrent use.
type watchlist struct {
	// news receives a value after each addition.
	news   chan struct{}
	mu     sync.Mutex
	tables map[catalog.ID]*watch
}

// watch is some partitions of a table, or the whole of it.
type watch struct {
	whole      bool
	partitions map[string]bool
}

func newWatchlist() *watchlist {
	return &watchlist{news: make(chan struct{}, 1), tables: map[catalog.ID]*watch{}}
}

// add lists some partitions of a table, or with none all of them.
func (l *watchlist) add(id catalog.ID, partitions ...string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.tables[id] == nil {
		l.tables[id] = &watch{partitions: map[string]bool{}}
	}
	w := l.tables[id]
	w.whole = w.whole || len(partitions) == 0
	for _, name := range partitions {
		w.partitions[name] = true
	}
	select {
	case l.news <- struct{}{}:
	default:
	}
}

// take empties the list.
func (l *watchlist) take() map[catalog.ID]*watch {
	l.mu.Lock()
	defer l.mu.Unlock()
	select {
	case <-l.news:
	default:
	}
	taken := l.tables
	l.tables = map[catalog.ID]*watch{}
	return taken
}
