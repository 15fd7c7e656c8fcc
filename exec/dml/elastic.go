package dml

import (
	"slices"

	"github.com/apache/arrow/go/v15/arrow"

	"acidgate/sql/types"
)

var floatKinds = map[arrow.Type]types.Kind{arrow.FLOAT32: types.Float4, arrow.FLOAT64: types.Float8}

// withoutFloats converts the floats that a plan sends for elastic columns.
func (s *sink) withoutFloats(batch types.Batch) (types.Batch, error) {
	for i := range s.Table.Columns {
		column := &s.Table.Columns[i]
		if column.Type.Whole == 0 {
			continue
		}
		floats := batch.Columns[s.Row+i]
		kind, isFloat := floatKinds[floats.DataType().ID()]
		if !isFloat {
			continue
		}
		from, numerics := types.Of(kind), types.NewInputBuilder(column.Type)
		for row := range batch.Rows {
			v, _, err := types.Carry(types.ValueAt(from, floats, row), from, column.Type, nil)
			if err == nil {
				err = numerics.Append(v)
			}
			if err != nil {
				return batch, err
			}
		}
		batch.Columns = slices.Clone(batch.Columns)
		batch.Columns[s.Row+i] = numerics.Finish()
	}
	return batch, nil
}

// conform gives a batch, whose elastic columns may have other scales, the types in columns.
func conform(columns []types.Type, batch types.Batch) (_ types.Batch, err error) {
	batch.Columns = slices.Clone(batch.Columns)
	for i := 0; i < len(columns) && err == nil; i++ {
		batch.Columns[i], err = types.Conform(columns[i], batch.Columns[i])
	}
	return batch, err
}

// stretched returns types grown to hold a batch, and whether any has another scale.
func stretched(columns []types.Type, batch types.Batch) (grown []types.Type, rescaled bool, err error) {
	grown = slices.Clone(columns)
	for i, t := range columns {
		if !t.IsElastic() {
			continue
		}
		if grown[i], err = types.StretchAll(t, batch.Columns[i]); err != nil {
			return nil, false, err
		}
		rescaled = rescaled || grown[i].HiveName() != t.HiveName()
	}
	return grown, rescaled, nil
}
