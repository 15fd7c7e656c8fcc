package query

// The sizes of what a query scans.

import (
	"context"
	"slices"

	"acidgate/acid/catalog"
	"acidgate/planner/plan"
)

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
