package acid

import (
	"testing"
	"time"

	"github.com/apache/arrow/go/v15/arrow"

	"acidgate/acid/catalog"
	"acidgate/acid/txn"
	"acidgate/sql/types"
)

// A statement is bound before it locks, and may ask for a version that came in between.
func TestPastIsNotReadAtAFormerScale(t *testing.T) {
	const fine = "0.12345678901234567891"
	for name, read := range map[string]func(*site, *txn.Statement, *catalog.Table) (types.Batch, error){
		"version": func(s *site, st *txn.Statement, def *catalog.Table) (types.Batch, error) {
			scan, err := st.ScanAt(def, def, s.version(), nil)
			if err != nil {
				return types.Batch{}, err
			}
			chunk, err := scan.Open([]int{0}).Next(ctx)
			return chunk.Batch, err
		},
		"changes": func(_ *site, st *txn.Statement, def *catalog.Table) (types.Batch, error) {
			changes, err := st.Changes(def, def, 0, nil, nil)
			if err != nil {
				return types.Batch{}, err
			}
			chunk, err := changes.Open([]int{0}).Next(ctx)
			return chunk.Batch, err
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSimulatedSite(t, Options{})
			s.each(create("t", func(t *catalog.Table) {
				t.Columns = []catalog.Column{{ID: 1, Name: "n", Type: types.ForColumn(types.Of(types.Numeric))}}
			}))
			rivals := []step{locked("t", txn.Write, func(st *txn.Statement, def *catalog.Table) error {
				v, err := types.ParseText(types.Of(types.Numeric), fine, time.UTC)
				s.ok(err)
				b := types.NewInputBuilder(def.Columns[0].Type)
				s.ok(b.Append(v))
				return st.Insert(ctx, def, types.Batch{Rows: 1, Columns: []arrow.Array{b.Finish()}})
			})}
			s.each(on("t", func(st *txn.Statement, def *catalog.Table) error {
				s.ok(st.Lock(ctx, txn.Access{Table: def, Intent: txn.Read}))
				s.each(rivals...)
				rivals = nil
				batch, err := read(s, st, def)
				if err != nil {
					return err
				}
				column := def.Columns[0].Type
				if got := string(types.AppendText(nil, column, types.ValueAt(column, batch.Columns[0], 0), time.UTC)); got != fine {
					t.Errorf("got %s", got)
				}
				return nil
			}))
		})
	}
}
