package query

// An outlook is a rough guess from a plan and the sizes of its tables. It knows nothing of how
// selective a condition is. A guess that is too high costs some concurrency, and one that is too low a second try.

import (
	"context"
	"slices"

	"acidgate/exec/admit"
	"acidgate/planner/plan"
)

// outlook is what is expected of a query on the engine.
type outlook struct {
	need admit.Need
	// steady says that each run gives the same rows in the same order.
	steady            bool
	volatile, effects bool
	// plausibleRows is how many it may give without multiplying those of its tables.
	plausibleRows int64
	slabbing      slabbing
}

// Guesses at what a plan does not tell.
const (
	unknownRows = 1000
	stringBytes = 24
	// A scan decodes up to scanRows at a time on each thread.
	scanRows = 1 << 16
	// A quick query handles no more than quickRows at any step, scans no more than quickBytes, and has no more than quickTables hash tables.
	quickRows, quickBytes, quickTables = 20_000, 16 << 20, 3
	// A series counts as no more than longSeries rows of a table.
	longSeries = 5_000_000
	// maxGuess keeps products within an integer.
	maxGuess = 1 << 50
)

// surveyor adds up an outlook.
type surveyor struct {
	tables  tables
	threads float64
	// read has the columns that some expression reads, and ctes the shape of each CTE that has been met.
	read map[*plan.Relation]map[int]bool
	ctes map[*plan.CTE]shape
	// valueBytes has the usual size of a relation's strings and lists.
	valueBytes map[*plan.Relation]float64

	slabbing                slabbing
	fixed, spilling, hollow float64
	// mostRows is the most at any step, and sourceRows those of all tables and series.
	mostRows, sourceRows float64
	scanBytes            float64
	hashTables           int
	// reorders says that the order of some rows is up to the engine.
	reorders, readsTable, readsCatalog bool
}

func newSurveyor(q *plan.Query, tables tables, threads int) *surveyor {
	s := &surveyor{tables: tables, threads: float64(threads), read: map[*plan.Relation]map[int]bool{}, fixed: runBytes}
	s.ctes, s.valueBytes = map[*plan.CTE]shape{}, map[*plan.Relation]float64{}
	s.slabbing = slabbing{blocks: map[plan.Expr]groupedBlock{}, uses: map[*plan.CTE]int{}}
	plan.Visitor{Expr: func(e plan.Expr) bool {
		if ref, ok := e.(*plan.Ref); ok {
			if s.read[ref.Relation] == nil {
				s.read[ref.Relation] = map[int]bool{}
			}
			s.read[ref.Relation][ref.Column] = true
		}
		return true
	}}.WalkQuery(q)
	return s
}

func (r *Runner) outlookOf(ctx context.Context, q *plan.Query, anyOrder bool) outlook {
	keyed := r.Choices != nil && slices.ContainsFunc(*r.Choices, func(c choice) bool { return c.query == q && c.direct != nil })
	s := newSurveyor(q, scanned{ctx, r, keyed}, r.Engine.Threads())
	s.slabbing.most = float64(r.Queue.Capacity() / 2)
	s.query(q)
	bounded := func(n float64) int64 { return int64(min(n, maxGuess)) }
	o := outlook{volatile: q.IsVolatile(), effects: q.HasEffect(), plausibleRows: bounded(4*s.sourceRows + 1_000_000)}
	o.slabbing = s.slabbing
	o.steady = !o.volatile && !s.reorders && !anyOrder
	o.need = admit.Need{Fixed: bounded(s.fixed), Spilling: bounded(s.spilling), Hollow: bounded(s.hollow)}
	if s.readsCatalog && !s.readsTable && s.sourceRows <= quickRows {
		o.need.Quick, o.need.Spilling = true, 0
	} else {
		o.need.Quick = s.mostRows <= quickRows && s.scanBytes <= quickBytes && (keyed || s.hashTables <= quickTables)
	}
	return o
}
