package exec

import (
	"slices"

	"acidgate/exec/stream"
	"acidgate/planner/plan"
	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

// claimRows runs SELECT FOR UPDATE into the spool, where each row keeps its identities.
func (a *attempt) claimRows(p *plan.Statement) error {
	rows, err := a.query(p.Query)
	if err != nil {
		return err
	}
	return rows.Each(func(batch types.Batch) error {
		for _, l := range p.RowLocks {
			if err := a.statement.Claim(a.ctx, l.Table, batch.ColumnRange(l.Identity, len(plan.IdentityColumns)), l.NoWait); err != nil {
				return err
			}
		}
		return a.held.Add(batch)
	})
}

// claimedRows yields the spool's rows, but for those that the transaction has updated or deleted by
// the time that they are fetched. So it judges no more rows at once than the result's reader wants.
func (a *attempt) claimedRows(p *plan.Statement, result *Result) stream.Batches {
	hasChanged := func(rows types.Batch) bool {
		return slices.ContainsFunc(p.RowLocks, func(l plan.RowLock) bool {
			return a.tx.HasDeleted(l.Table.ID, rows.ColumnRange(l.Identity, len(plan.IdentityColumns)))
		})
	}
	var rest types.Batch
	return func() (rows types.Batch, err error) {
		for rows.Rows == 0 {
			if rest.Rows == 0 {
				if rest, err = a.held.Next(); err != nil {
					return types.Batch{}, err
				}
			}
			if rows, rest = rest, (types.Batch{}); result.wanted > 0 && result.wanted < int64(rows.Rows) {
				rows, rest = rows.Slice(0, int(result.wanted)), rows.Slice(int(result.wanted), rows.Rows)
			}
			if !hasChanged(rows) {
				break
			}
			if p.Query.Limit != nil || p.Query.Offset != nil {
				return types.Batch{}, sqlerr.Unsupported("fetching a row that its own transaction has since changed, from FOR UPDATE with LIMIT or OFFSET,").
					WithHint("Fetch the rows before you change them.")
			}
			rows = rows.Filter(func(row int) bool { return !hasChanged(rows.Slice(row, row+1)) })
		}
		return rows.ColumnRange(0, len(p.Columns)), nil
	}
}
