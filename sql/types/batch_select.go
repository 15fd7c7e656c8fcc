package types

// ColumnRange returns count of the batch's columns, from first on.
func (b Batch) ColumnRange(first, count int) Batch {
	return Batch{Columns: b.Columns[first : first+count : first+count], Rows: b.Rows}
}

// Filter returns the rows for which keep, which is called on each in order, is true.
func (b Batch) Filter(keep func(row int) bool) Batch {
	kept := make([]int32, 0, b.Rows)
	for row := range b.Rows {
		if keep(row) {
			kept = append(kept, int32(row))
		}
	}
	if len(kept) == b.Rows {
		return b
	}
	return b.Take(kept)
}

// OfFields returns the types of some fields.
func OfFields(fields []Field) []Type {
	ts := make([]Type, len(fields))
	for i, f := range fields {
		ts[i] = f.Type
	}
	return ts
}
