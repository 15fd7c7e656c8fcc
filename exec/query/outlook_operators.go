package query

// What DuckDB's operators take of memory.

import (
	"acidgate/exec/engine"
)

// How DuckDB takes memory.
const (
	// A hash table takes a block for each partition and thread however few its rows, and another for strings.
	blockBytes, partitions = 256 << 10, 16
	// Operators pass on vectors of this many rows, and one that keeps the first rows of an order starts with six.
	vectorRows, topRows = 2048, 6 * 2048
	// runBytes is for the connection, the plan and the buffer of results.
	runBytes = 2 << 20
	// entryBytes is what a hash table or a sort adds to a row.
	entryBytes = 32
)

// reserve counts memory that is taken at once, of which rows fill some.
func (s *surveyor) reserve(bytes, filled float64) {
	s.fixed += bytes
	s.hollow += max(bytes-filled, 0)
}

// vectors counts room for that many rows.
func (s *surveyor) vectors(room float64, of shape) {
	s.reserve(room*of.width, min(room, of.rows)*of.width)
}

func (s *surveyor) threadsFor(rows float64) float64 {
	return min(s.threads, 1+float64(int64(min(rows, maxGuess)/engine.RowsPerThread)))
}

// hold counts rows that are kept, and may spill.
func (s *surveyor) hold(rows shape) {
	s.reorders = true
	s.spilling += rows.bytes() + rows.rows*entryBytes
}

func (s *surveyor) hashTable(rows shape, parts float64) {
	blocks := min(parts, max(rows.rows, 1)) * s.threadsFor(rows.rows)
	if rows.strings > 0 {
		blocks *= 2
	}
	s.hashTables++
	s.reserve(blocks*blockBytes, rows.bytes())
	s.hold(rows)
}

func (s *surveyor) joinTable(rows shape) { s.hashTable(rows, partitions) }

// groupTable has few partitions until it has many rows.
func (s *surveyor) groupTable(rows shape) { s.hashTable(rows, min(partitions, 4+rows.rows/scanRows)) }
