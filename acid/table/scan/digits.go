package scan

import "slices"

// Digits returns how many digits are enough for every value that the scan can
// give of a numeric column: fewer than its type has, if the files' ranges prove it.
func (s *Scan) Digits(column int) int {
	c := s.Table.Columns[column]
	declared := int(c.Type.Precision)
	if len(s.WriteSet.Batches) > 0 {
		return declared
	}
	digits := max(int(c.Type.Scale), 1)
	files := slices.Clip(s.files)
	for _, p := range s.inMemtable.pieces {
		files = append(files, scanFile{File: &p.File})
	}
	for _, f := range files {
		needed, known := f.Digits(&c)
		if !known {
			return declared
		}
		digits = max(digits, needed)
	}
	return digits
}
