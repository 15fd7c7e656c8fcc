package exec

import (
	"slices"

	"acidgate/acid/txn"
	"acidgate/exec/admit"
	"acidgate/exec/quota"
)

// waits returns which sessions wait for which, for locks or for the engine.
func (g *Gateway) waits() quota.Waits {
	waits, sessions := quota.Waits{}, map[txn.ID]quota.Session{}
	for pid, b := range g.activity.All() {
		sessions[b.Transaction] = quota.Session(pid)
	}
	for _, w := range g.warehouse.LockWaits() {
		// A transaction without a session, such as a compaction's, may be a link of a chain.
		of := func(id int64) quota.Session {
			if s, found := sessions[txn.ID(id)]; found {
				return s
			}
			sessions[txn.ID(id)] = quota.Session(-len(sessions) - 1)
			return sessions[txn.ID(id)]
		}
		waits[of(w.Txn)] = append(waits[of(w.Txn)], of(w.For))
	}
	g.queue.Waits(func(waiting, busy []admit.Watcher) {
		var running []quota.Session
		for _, w := range busy {
			running = append(running, w.(*activity).session)
		}
		for _, w := range waiting {
			s := w.(*activity).session
			waits[s] = slices.Concat(waits[s], running)
		}
	})
	return waits
}
