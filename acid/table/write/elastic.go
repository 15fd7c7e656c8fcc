package write

import (
	"slices"

	"acidgate/acid/catalog"
	"acidgate/acid/internal/arrays"
	"acidgate/acid/table/schema"
)

// growth is the columns as they had to be for the rows from that number on.
type growth struct {
	row     int64
	columns []catalog.Column
}

// follow takes a definition that may have other scales, and brings the batches to them.
func (p *Set) follow(t *catalog.Table) error {
	if t != p.table && len(p.batches) > 0 && !catalog.SameColumns(t, p.table) {
		batches := slices.Clone(p.batches)
		for i := range batches {
			var err error
			if batches[i].Batch, err = schema.Conformed(t, batches[i].Batch); err != nil {
				return err
			}
			arrays.Share(batches[i].Columns...)
		}
		p.batches, p.view = batches, nil
	}
	p.table = t
	return nil
}

// Needs returns the table's columns as the inserted rows made them grow, or nil if they did not.
func (p *Set) Needs() []catalog.Column {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.growths) == 0 {
		return nil
	}
	return p.growths[len(p.growths)-1].columns
}
