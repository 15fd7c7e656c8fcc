package admit

// Need is an estimate of a query's memory, in bytes.
type Need struct {
	// Fixed is what cannot spill, and Spilling what can.
	Fixed, Spilling int64
	// Hollow is the part of Fixed that the engine counts but never writes to, and that so is not resident.
	Hollow int64
	// Quick says that the query reads only the catalog, or few rows.
	Quick bool
}

// Step says how much room a query asks for. It takes a later step each time that it runs out of memory.
type Step int

const (
	// Shared runs it beside others, as far as their needs allow.
	Shared Step = iota
	// aloneAside runs a quick one with the side lane to itself.
	aloneAside
	// Alone runs it with the main lane to itself.
	Alone
	// hollowed also raises the engine's limit by what is counted but not resident.
	hollowed
	// stretched also raises it by what the rest of the process can spare.
	stretched
)

// spillRoom is what a query that spills needs for each thread, to do so at a good pace.
const spillRoom = 256 << 20

// grant returns the bytes of a lane that a query takes. One that spills leaves room for small ones.
func (q *Queue) grant(l *lane, need Need, step Step) int64 {
	most := l.capacity / 4 * 3
	if step != Shared || need.Fixed > most {
		return l.capacity
	}
	return min(need.Fixed+min(need.Spilling, spillRoom*int64(q.options.Threads)), most)
}

// extra returns by how much the engine's limit is raised at a step.
func (q *Queue) extra(need Need, step Step) int64 {
	switch step {
	case aloneAside, hollowed:
		return need.Hollow / 4 * 5
	case stretched:
		return need.Hollow*2 + q.options.Spare
	}
	return 0
}

// NextStep returns the step at which to run again a query that ran out of memory, if there is
// one. overLimit says that it was the process that did, so that a higher limit would not help.
func (t *Ticket) NextStep(overLimit bool) (Step, bool) {
	t.queue.mu.Lock()
	defer t.queue.mu.Unlock()
	switch {
	case t.Step == Shared && t.Quick && !overLimit:
		return aloneAside, true
	case t.Step < Alone && (t.crowded || t.Aside() || t.squeezed > 0):
		return Alone, true
	case overLimit:
		return 0, false
	case t.Step < hollowed && t.Hollow > t.lane.capacity/4:
		return hollowed, true
	}
	return stretched, t.Step < stretched
}
