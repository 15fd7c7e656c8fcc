package exec

import (
	"acidgate/acid/catalog"
	"acidgate/planner"
	"acidgate/planner/plan"
	"acidgate/sql/types"
)

func (a auditor) Default(t *catalog.Table, c catalog.Column) (value types.Value, volatile bool, err error) {
	p, err := planner.PlanDefault(a.x.env, c)
	if p == nil || err != nil {
		return types.Null, err == nil, err
	}
	row := p.Constant
	if row == nil {
		computed, err := a.x.audit(t, nil, func(*planner.Env) (*plan.Statement, error) { return p, nil })
		if err != nil {
			return types.Null, false, err
		}
		row = &computed
	}
	return types.ValueAt(p.Columns[0].Type, row.Columns[0], 0), false, nil
}
