package query

// An outlook is a rough guess from a plan and the sizes of its tables. It knows nothing of how
// selective a condition is. A guess that is too high costs some concurrency, and one that is too low a second try.

import (
	"context"
	"slices"

	"acidgate/acid/catalog"
	"acidgate/acid/table/scan"
	"acidgate/exec/admit"
	"acidgate/exec/engine"
	"acidgate/exec/engine/dialect"
	"acidgate/planner/plan"
	"acidgate/sql/types"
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

// How DuckDB takes memory.
const (
	// A hash table takes a block for each partition and thread however few its rows, and another for strings.
	blockBytes, partitions = 256 << 10, 16
	// Operators pass on vectors of this many rows, and one that keeps the first rows of an order starts with six.
	vectorRows, topRows = 2048, 6 * 2048
	// runBytes is for the connection, the plan and the buffer of results.
	runBytes = 2 << 20
	// entryBytes is what a hash table or a sort adds to a row.
	entryBytes = 32
)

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

// shape is a number of rows, the bytes that each takes in a vector, and those that it takes beside that.
type shape struct{ rows, width, strings float64 }

func (s shape) bytes() float64 { return s.rows * (s.width + s.strings) }

func (s shape) beside(other shape) shape {
	return shape{s.rows, s.width + other.width, s.strings + other.strings}
}

// with adds a column. If its values vary in size, they take that many bytes.
func (s shape) with(t types.Type, bytes float64) shape {
	switch {
	case t.IsNested():
		return s.beside(shape{width: 32, strings: max(bytes, 4*stringBytes)})
	case varies(t):
		return s.beside(shape{width: 16, strings: max(bytes, stringBytes)})
	case t.Kind == types.Numeric || t.Kind == types.Interval:
		return s.beside(shape{width: 16})
	}
	return s.beside(shape{width: 8})
}

func varies(t types.Type) bool { return t.IsString() || t.Kind == types.Bytea || t.Kind >= types.UUID }

// shapeOf takes a value that varies in size to be as large as the largest column that it is made of.
func (s *surveyor) shapeOf(rows float64, exprs ...plan.Expr) shape {
	out := shape{rows: rows}
	for _, e := range exprs {
		var bytes float64
		plan.Contains(e, func(e plan.Expr) bool {
			if ref, ok := e.(*plan.Ref); ok && varies(ref.Type()) {
				bytes = max(bytes, s.valueBytes[ref.Relation])
			}
			return false
		})
		out = out.with(e.Type(), bytes)
	}
	return out
}

// perValue spreads the bytes of a row over those of its columns that vary in size.
func perValue(rowBytes float64, columns []types.Field) float64 {
	varying := 0.0
	for _, c := range columns {
		if varies(c.Type) {
			varying++
		}
	}
	return rowBytes / max(varying, 1)
}

// tables tells the sizes of what a query scans.
type tables interface {
	rows(*plan.Scan) float64
	rowBytes(*plan.Scan) float64
}

// scanned is the tables of a runner. A scan that fails here will fail again when it is read.
type scanned struct {
	ctx    context.Context
	runner *Runner
	// keyed says that the direct executor has given up on the query, which so finds its rows by keys.
	keyed bool
}

func (t scanned) rows(p *plan.Scan) float64 {
	if !t.keyed && !p.ListsChanges() {
		if source, err := t.runner.tableSource(p); err == nil {
			return float64(source.Rows())
		}
	}
	return unknownRows
}

func (t scanned) rowBytes(p *plan.Scan) (bytes float64) {
	if !p.ListsChanges() {
		if source, err := t.runner.tableSource(p); err == nil {
			bytes, _ = source.scan.RowBytes(t.ctx)
		}
	}
	return bytes
}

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

// reserve counts memory that is taken at once, of which rows fill some.
func (s *surveyor) reserve(bytes, filled float64) {
	s.fixed += bytes
	s.hollow += max(bytes-filled, 0)
}

// vectors counts room for that many rows.
func (s *surveyor) vectors(room float64, of shape) {
	s.reserve(room*of.width, min(room, of.rows)*of.width)
}

func (s *surveyor) threadsFor(rows float64) float64 {
	return min(s.threads, 1+float64(int64(min(rows, maxGuess)/engine.RowsPerThread)))
}

// hold counts rows that are kept, and may spill.
func (s *surveyor) hold(rows shape) {
	s.reorders = true
	s.spilling += rows.bytes() + rows.rows*entryBytes
}

func (s *surveyor) hashTable(rows shape, parts float64) {
	blocks := min(parts, max(rows.rows, 1)) * s.threadsFor(rows.rows)
	if rows.strings > 0 {
		blocks *= 2
	}
	s.hashTables++
	s.reserve(blocks*blockBytes, rows.bytes())
	s.hold(rows)
}

func (s *surveyor) joinTable(rows shape) { s.hashTable(rows, partitions) }

// groupTable has few partitions until it has many rows.
func (s *surveyor) groupTable(rows shape) { s.hashTable(rows, min(partitions, 4+rows.rows/scanRows)) }

func (s *surveyor) query(q *plan.Query) (out shape) {
	if op := q.SetOp; op != nil {
		out = s.query(op.Left)
		out.rows += s.query(op.Right).rows
		if !op.All || op.Op != "UNION" {
			s.groupTable(out)
		}
		return out
	}
	sel := q.Select
	in := s.product(sel.From, sel.Where)
	if sel.Grouped {
		in.rows = s.groups(sel, in.rows)
	}
	out = s.shapeOf(s.expressions(in, q.Exprs()...), sel.Outputs...)
	s.mostRows = max(s.mostRows, out.rows)
	s.vectors(2*vectorRows, out)
	if sel.Distinct || len(sel.DistinctOn) > 0 {
		s.groupTable(out)
	}
	limit, offset := constantOr(q.Limit, maxGuess), constantOr(q.Offset, 0)
	if len(q.OrderBy) > 0 && limit+offset <= max(topRows, out.rows/100) {
		s.reorders = true
		// Each thread has a heap, and there are two more. Few rows ever get into them.
		heaps := s.threadsFor(in.rows) + 2
		s.reserve(heaps*max(topRows, 2*(limit+offset))*out.width, heaps*min(out.rows, limit+offset)*out.width)
	} else if len(q.OrderBy) > 0 {
		s.hold(out)
		s.hold(out)
	}
	out.rows = min(out.rows, limit)
	return out
}

func constantOr(e plan.Expr, otherwise float64) float64 {
	if c, ok := e.(*plan.Const); ok && c.T.IsInteger() && !c.Current().IsNull() {
		return float64(c.Current().Int())
	}
	return otherwise
}

// groups returns how many a block may make of its rows.
func (s *surveyor) groups(sel *plan.Select, rows float64) float64 {
	keys := s.shapeOf(rows*float64(max(len(sel.GroupingSets), 1)), sel.GroupBy...)
	if len(sel.GroupBy) == 0 {
		keys.rows = 1
	}
	for _, e := range sel.Aggregates {
		if a, ok := e.(*plan.Aggregate); ok && a.Distinct {
			s.groupTable(s.shapeOf(rows, a.Operands...).beside(keys))
		}
	}
	block := groupedBlock{rows, s.collected(sel, rows)}
	if dialect.MayUseSlabs(sel) {
		s.slabbing.blocks[sel.Aggregates[0]] = block
	}
	if dialect.MayUseSlabs(sel) && s.slabbing.chooses(block) {
		s.spilling += block.kept
	} else {
		s.fixed += block.kept
	}
	if len(sel.GroupBy) > 0 {
		s.groupTable(keys.beside(shape{width: 16 * float64(len(sel.Aggregates))}))
	}
	return keys.rows
}

// collected returns the bytes that a block's aggregates take if they keep each of their values.
func (s *surveyor) collected(sel *plan.Select, rows float64) (bytes float64) {
	for _, e := range sel.Aggregates {
		if a, ok := e.(*plan.Aggregate); ok && a.KeepsValues() {
			kept := slices.DeleteFunc(plan.Operands(a), func(e plan.Expr) bool { _, constant := e.(*plan.Const); return constant })
			bytes += 2 * s.shapeOf(rows, kept...).bytes()
		}
	}
	return bytes
}

// expressions counts the subqueries and windows that are computed over some rows, and returns how many rows come of it.
func (s *surveyor) expressions(over shape, exprs ...plan.Expr) float64 {
	rows, seen := over.rows, map[plan.Expr]bool{}
	var windows []*plan.Window
	visitor := plan.Visitor{Expr: func(e plan.Expr) bool {
		switch e := e.(type) {
		case *plan.Subquery:
			if !seen[e] {
				seen[e] = true
				s.subquery(e, over)
			}
			return false
		case *plan.Aggregate:
			if w := e.Over; w != nil && !slices.ContainsFunc(windows, func(other *plan.Window) bool { return slices.EqualFunc(other.PartitionBy, w.PartitionBy, plan.Equal) }) {
				windows = append(windows, w)
				s.groupTable(over)
				s.hold(over)
			}
		case *plan.Call:
			if plan.IsSetReturning(e) {
				rows = max(rows, over.rows*s.setRows(e))
			}
		}
		return true
	}}
	for _, e := range exprs {
		visitor.Walk(e)
	}
	return rows
}

func (s *surveyor) subquery(e *plan.Subquery, over shape) {
	rows := s.query(e.Query)
	switch e.Kind {
	case plan.ArraySubquery:
		s.fixed += 2 * rows.bytes()
	case plan.AnySubquery:
		s.joinTable(rows)
		s.expressions(over, e.Left)
	}
	// It is joined twice to the outer values that it reads. To find out whether it reads any would take a walk at each depth.
	if sel := e.Query.Select; e.Kind != plan.AnySubquery && (sel == nil || sel.Where != nil || len(sel.From) == 0) {
		s.joinTable(shape{rows: over.rows, width: 8}.beside(rows))
		s.joinTable(shape{rows: over.rows, width: 8})
	}
	s.reorders = true
}

// setRows returns how many rows a set-returning call gives.
func (s *surveyor) setRows(call *plan.Call) float64 {
	const shortSet = 10
	if call.Func.Name != "generate_series" || !call.Result.IsInteger() {
		return shortSet
	}
	step := 1.0
	if len(call.Operands) == 3 {
		step = constantOr(call.Operands[2], 1)
	}
	if step == 0 {
		return 1
	}
	first := constantOr(call.Operands[0], 0)
	rows := max((constantOr(call.Operands[1], first+shortSet)-first)/step+1, 1)
	s.sourceRows += min(rows, longSeries)
	return rows
}

// product is for the items of a FROM. As many are taken to be joined by a key as there are equalities.
func (s *surveyor) product(items []plan.From, where plan.Expr) shape {
	all, keys := shape{rows: 1}, equalities(where)
	for i, item := range items {
		if i == 0 {
			all = s.from(item)
		} else {
			all = s.join(all, s.from(item), i <= keys)
		}
	}
	return all
}

func equalities(condition plan.Expr) (n int) {
	for _, e := range plan.Conjuncts(condition) {
		if plan.Contains(e, func(e plan.Expr) bool {
			call, ok := e.(*plan.Call)
			_, alike := e.(*plan.NotDistinct)
			return alike || ok && call.Func.Name == "=" && !slices.ContainsFunc(call.Operands, func(e plan.Expr) bool { _, constant := e.(*plan.Const); return constant })
		}) {
			n++
		}
	}
	return n
}

func (s *surveyor) join(left, right shape, keyed bool) shape {
	smaller, joined := right, left.beside(right)
	if left.rows < right.rows {
		smaller = left
	}
	if keyed {
		joined.rows = max(left.rows, right.rows)
		s.joinTable(smaller)
	} else {
		joined.rows = min(left.rows*right.rows, maxGuess)
		s.hold(smaller)
	}
	s.vectors(vectorRows, joined)
	s.mostRows = max(s.mostRows, joined.rows)
	return joined
}

func (s *surveyor) from(from plan.From) shape {
	if join, ok := from.(*plan.Join); ok {
		joined := s.join(s.from(join.Left), s.from(join.Right), equalities(join.On) > 0)
		s.expressions(joined, join.On)
		return joined
	}
	rel := from.(*plan.Relation)
	var read []types.Type
	for column := range s.read[rel] {
		if column >= 0 && column < len(rel.Columns) {
			read = append(read, rel.Columns[column].Type)
		}
	}
	var out shape
	switch {
	case rel.Scan != nil:
		if out.rows = s.scan(rel.Scan); rel.Scan.Table != nil && slices.ContainsFunc(read, varies) {
			out.strings = s.tables.rowBytes(rel.Scan)
		}
	case rel.Query != nil:
		out = s.query(rel.Query)
	case rel.CTE != nil:
		out = s.cte(rel.CTE)
	case rel.Functions != nil:
		for _, call := range rel.Functions.Calls {
			out.rows = max(out.rows, s.setRows(call))
		}
	default:
		out.rows = float64(len(rel.Values))
		s.expressions(shape{rows: 1}, slices.Concat(rel.Values...)...)
	}
	s.valueBytes[rel], out = perValue(out.strings, rel.Columns), shape{rows: out.rows}
	for _, t := range read {
		out = out.with(t, s.valueBytes[rel])
	}
	if rel.Scan != nil {
		// The rows of a thread's chunk are held twice: as they were decoded, and as the engine passes them on.
		chunk := min(min(out.rows, scanRows)*(out.width+out.strings), scan.ChunkBytes)
		s.fixed += (chunk + min(vectorRows*out.strings, chunk)) * s.threadsFor(out.rows)
		s.scanBytes += out.bytes()
	}
	s.mostRows = max(s.mostRows, out.rows)
	return out
}

func (s *surveyor) cte(cte *plan.CTE) shape {
	s.slabbing.uses[cte]++
	if _, met := s.ctes[cte]; !met {
		s.ctes[cte] = shape{rows: unknownRows} // A recursive one meets itself.
		rows := s.query(cte.Query)
		s.ctes[cte] = rows
		s.hold(rows)
	}
	return s.ctes[cte]
}

func (s *surveyor) scan(scan *plan.Scan) float64 {
	switch {
	case scan.Fence != nil:
		s.fixed += runBytes
		return s.query(scan.Fence).rows
	case scan.Table != nil:
		rows := s.tables.rows(scan)
		s.readsTable, s.sourceRows = true, s.sourceRows+rows
		return min(rows, rowsByKey(scan))
	case scan.Rows != nil:
		s.sourceRows += float64(scan.Rows.Rows)
		return float64(scan.Rows.Rows)
	}
	s.readsCatalog = s.readsCatalog || scan.System != nil
	return unknownRows
}

// rowsByKey returns how many rows a scan's filters leave, if they name the values of a key.
func rowsByKey(scan *plan.Scan) float64 {
	least := float64(maxGuess)
	for _, key := range scan.Table.LookupKeys() {
		rows := 1.0
		if !key.IsUnique() {
			rows = unknownRows
		}
		for _, place := range scan.Table.Places(key.Columns) {
			if i := slices.IndexFunc(scan.Filters, func(f catalog.Filter) bool { return f.Column == place && f.Op == catalog.In }); i >= 0 {
				rows *= float64(len(scan.Filters[i].Values))
			} else {
				rows *= maxGuess
			}
		}
		least = min(least, rows)
	}
	return least
}
