package exec

import (
	"slices"

	"acidgate/planner/plan"
	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

// claimRows runs SELECT FOR UPDATE into the spool, where each row keeps its identities.
func (x *execution) claimRows(p *plan.Statement) error {
	rows, err := x.query(p.Query)
	if err != nil {
		return err
	}
	return rows.each(func(batch types.Batch) error {
		for _, l := range p.RowLocks {
			if err := x.statement.Claim(x.ctx, l.Table, columnRange(batch, l.Identity, len(plan.IdentityColumns)), l.NoWait); err != nil {
				return err
			}
		}
		return x.spool().add(batch)
	})
}

// claimedRows yields the spool's rows, but for those that the transaction has updated or deleted by
// the time that they are fetched. So it judges no more rows at once than the result's reader wants.
func (x *execution) claimedRows(p *plan.Statement, result *Result) batches {
	hasChanged := func(rows types.Batch) bool {
		return slices.ContainsFunc(p.RowLocks, func(l plan.RowLock) bool {
			return x.within.HasDeleted(l.Table.ID, columnRange(rows, l.Identity, len(plan.IdentityColumns)))
		})
	}
	var rest types.Batch
	return func() (rows types.Batch, err error) {
		for rows.Rows == 0 {
			if rest.Rows == 0 {
				if rest, err = x.spool().next(); err != nil {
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
			rows = filter(rows, func(row int) bool { return !hasChanged(rows.Slice(row, row+1)) })
		}
		return columnRange(rows, 0, len(p.Columns)), nil
	}
}
