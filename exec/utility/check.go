package utility

import (
	"context"

	"acidgate/acid/catalog"
	"acidgate/exec/syscat"
	"acidgate/planner/define"
	"acidgate/sql"
	"acidgate/sql/types"
)

// Check runs CHECK TABLE and CHECK ALL TABLES, which give a row for each finding.
func (e *Env) Check(ctx context.Context, s *sql.CheckTables) (rows types.Batch, err error) {
	var t *catalog.Table
	if s.Table != nil {
		if t, err = define.FindStored(e.Planner, s.Table); err != nil {
			return rows, err
		}
	}
	report, err := e.System.Warehouse.Check(ctx, t)
	if err != nil {
		return rows, err
	}
	for _, name := range report.Unlisted {
		e.inform("The directory of %q belongs to another server, so it was not searched for strays.", name)
	}
	e.inform("Checked %d table(s): %d file(s), %.1f MB.", report.Tables, report.Files, float64(report.Bytes)/(1<<20))
	return syscat.Findings(report.Findings).Read(e.System)
}
