package exec

import (
	"errors"
	"io"
	"strings"

	"acidgate/acid/catalog"
	"acidgate/acid/table/scan"
	"acidgate/acid/txn"
	"acidgate/planner"
	"acidgate/planner/plan"
	"acidgate/sql"
	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

// The most keys that a statement holds in memory to look up at once.
const (
	maxHeldKeys     = 1 << 17
	maxHeldKeyBytes = 16 << 20
)

// verifier checks that the rows which a statement writes leave keys unique.
//
// It checks when the statement has written all of them, so an UPDATE may swap
// two keys. It holds their keys until then, and looks those up. If there are too
// many it keeps only their range, and has the engine look for a duplicate in it.
type verifier struct {
	x     *execution
	write *plan.Write
	sets  []*scan.KeySet
	// held has the key's columns for each set, and slots the slot of each of those rows.
	held        [][]types.Batch
	slots       [][]int32
	keys, bytes int64
	overflowed  bool
}

func (x *execution) newVerifier(w *plan.Write) *verifier {
	v := &verifier{x: x, write: w, held: make([][]types.Batch, len(w.Keys)), slots: make([][]int32, len(w.Keys))}
	for _, key := range w.Keys {
		v.sets = append(v.sets, scan.NewKeySet(w.Table, key))
	}
	return v
}

// add notes rows that have all the table's columns.
func (v *verifier) add(rows types.Batch) error {
	for i, set := range v.sets {
		keys := set.Of(rows)
		for row := range keys.Rows {
			slot, _ := set.Add(keys, row)
			v.slots[i] = append(v.slots[i], slot)
		}
		v.held[i], v.keys, v.bytes = append(v.held[i], keys), v.keys+int64(keys.Rows), v.bytes+keys.Bytes()
	}
	if v.keys <= maxHeldKeys && v.bytes <= maxHeldKeyBytes {
		return nil
	}
	return v.overflow()
}

func (v *verifier) overflow() error {
	// A load need not go on to its end to learn of a repeat among these.
	if err := v.firstDuplicate(make([]txn.Occupants, len(v.sets))); err != nil {
		return err
	}
	err := v.x.statement.ClaimAllKeys(v.x.ctx, v.write.Table, v.sets...)
	for i, set := range v.sets {
		set.Forget()
		v.held[i], v.slots[i] = nil, v.slots[i][:0]
	}
	v.keys, v.bytes, v.overflowed = 0, 0, true
	return err
}

// verifyKeys ends a statement's writes.
func (x *execution) verifyKeys() error {
	v := x.verifier
	if x.verifier = nil; v == nil {
		return nil
	}
	if v.overflowed {
		if err := v.overflow(); err != nil {
			return err
		}
		for _, set := range v.sets {
			if duplicate, err := v.x.findDuplicate(v.write.Table, set.Key, set.Filters()); err != nil || duplicate.Rows > 0 {
				return v.violation(err, set.Key, duplicate, 0)
			}
		}
	}
	if v.keys == 0 {
		return nil
	}
	found, err := v.x.statement.FindKeys(v.x.ctx, v.write.Table, v.sets, txn.Verify)
	if err != nil {
		return err
	}
	return v.firstDuplicate(found)
}

// firstDuplicate reports the first row whose key an older or an earlier row has.
func (v *verifier) firstDuplicate(found []txn.Occupants) error {
	first, key := len(v.slots[0]), -1
	for i, set := range v.sets {
		others := make([]int32, len(set.Hashes()))
		for _, slot := range found[i].Slots {
			others[slot]++
		}
		for _, slot := range v.slots[i] {
			if found[i].Own && slot != scan.NoSlot {
				others[slot]--
			}
		}
		for row, slot := range v.slots[i][:first] {
			if slot == scan.NoSlot {
				continue
			}
			if others[slot] > 0 {
				first, key = row, i
				break
			}
			others[slot] = 1
		}
	}
	if key < 0 {
		return nil
	}
	held := v.held[key]
	for ; first >= held[0].Rows; held = held[1:] {
		first -= held[0].Rows
	}
	return v.violation(nil, v.sets[key].Key, held[0], first)
}

// violation returns the 23505 for a row of a key's columns, unless there is another error.
func (v *verifier) violation(other error, key *catalog.Key, keys types.Batch, row int) error {
	if other != nil {
		return other
	}
	x, t := v.x, v.write.Table
	err := x.keyError(t, key, `duplicate key value violates unique constraint "%s"`)
	// The key may hold values that the role did not give, and may not read.
	if x.mayRead(t) {
		err.Detail = x.describeKey(t, key, keys, row) + " already exists."
	}
	return err
}

func (x *execution) keyError(t *catalog.Table, key *catalog.Key, format string) *sqlerr.Error {
	err := sqlerr.New(sqlerr.UniqueViolation, format, key.Name)
	err.Table, err.Constraint = t.Name, key.Name
	if db := x.env.Catalog.DatabaseByID(t.Database); db != nil {
		err.Schema = db.Name
	}
	return err
}

func (x *execution) describeKey(t *catalog.Table, key *catalog.Key, keys types.Batch, row int) string {
	var names, values []string
	for i, place := range t.Places(key.Columns) {
		c, text := t.Columns[place], "null"
		if v := types.ValueAt(c.Type, keys.Columns[i], row); !v.IsNull() {
			text = string(types.AppendText(nil, c.Type, v, x.Zone()))
		}
		names, values = append(names, sql.QuoteName(c.Name)), append(values, text)
	}
	return "Key (" + strings.Join(names, ", ") + ")=(" + strings.Join(values, ", ") + ")"
}

// findDuplicate returns a value of a key that several rows have, or no row. The
// transaction must have claimed all the table's keys.
func (x *execution) findDuplicate(t *catalog.Table, key *catalog.Key, filters []catalog.Filter) (types.Batch, error) {
	// The statement's own rows may have made a column grow.
	if now := x.statement.Catalog().TableByID(t.ID); now != nil {
		var err error
		if t, err = t.Grown(now.Columns); err != nil {
			return types.Batch{}, err
		}
	}
	for previous := uint64(0); ; {
		duplicate, err := x.audit(t, filters, func(env *planner.Env) (*plan.Statement, error) { return planner.PlanDuplicate(env, t, key) })
		if err != nil || duplicate.Rows == 0 || !t.Transactional {
			return duplicate, err
		}
		// Another transaction may be deleting one of the rows, and this waits for it.
		set := scan.NewKeySet(t, key)
		set.Add(duplicate, 0)
		found, err := x.statement.FindKeys(x.ctx, t, []*scan.KeySet{set}, txn.Verify)
		if err != nil || len(found[0].Slots) > 1 || set.Hashes()[0] == previous {
			return duplicate, err
		}
		previous = set.Hashes()[0]
	}
}

// audit returns the row, if any, of a query on a table's latest rows and all the
// transaction's changes. Any earlier query of the statement must be done with.
func (x *execution) audit(t *catalog.Table, filters []catalog.Filter, bind func(*planner.Env) (*plan.Statement, error)) (types.Batch, error) {
	env := *x.env
	env.Catalog = x.statement.Catalog()
	p, err := bind(&env)
	if err != nil {
		return types.Batch{}, err
	}
	for _, scan := range p.Scans {
		latest, done, err := x.statement.ScanLatest(t, append(filters, scan.Filters...))
		if err != nil {
			return types.Batch{}, err
		}
		defer done()
		if x.scans == nil {
			x.scans = map[*plan.Scan]*tableSource{}
		}
		x.scans[scan] = &tableSource{plan: scan, scan: latest}
	}
	x.closeRun()
	defer x.closeRun()
	rows, err := x.query(p.Query)
	if err != nil {
		return types.Batch{}, err
	}
	row, err := rows()
	if errors.Is(err, io.EOF) {
		return types.Batch{}, nil
	}
	return row, err
}

func (x *execution) closeRun() {
	if x.run != nil {
		x.run.Close()
		x.run = nil
	}
}

// auditor checks a table's rows against a new constraint, for package ddl.
type auditor struct{ x *execution }

func (a auditor) Any(t *catalog.Table, condition string) (bool, error) {
	row, err := a.x.audit(t, nil, func(env *planner.Env) (*plan.Statement, error) { return planner.PlanOffender(env, t, condition) })
	return row.Rows > 0, err
}

func (a auditor) CheckUnique(t *catalog.Table, key *catalog.Key) error {
	x := a.x
	// Rows that the transaction wrote before there was a key have no claims of their own.
	if err := x.statement.ClaimAllKeys(x.ctx, t); err != nil {
		return err
	}
	duplicate, err := x.findDuplicate(t, key, nil)
	if err != nil || duplicate.Rows == 0 {
		return err
	}
	violation := x.keyError(t, key, `could not create unique index "%s"`)
	if x.mayRead(t) {
		violation.Detail = x.describeKey(t, key, duplicate, 0) + " is duplicated."
	}
	return violation
}

func (a auditor) Furthest(t *catalog.Table, column string, highest bool) (types.Value, error) {
	row, err := a.x.audit(t, nil, func(env *planner.Env) (*plan.Statement, error) { return planner.PlanFurthest(env, t, column, highest) })
	if err != nil {
		return types.Null, err
	}
	return types.ValueAt(types.Of(types.Int8), row.Columns[0], 0), nil
}
