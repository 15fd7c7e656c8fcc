package sql

import (
	"math"

	pg "github.com/pganalyze/pg_query_go/v5"
)

// Declare is DECLARE CURSOR, with its options as they were written.
type Declare struct {
	source
	Name  string
	Query *Select

	Binary, Scroll, NoScroll, Insensitive, Asensitive, Hold bool
}

// Direction says how a Fetch reads its count.
type Direction uint8

// The directions.
const (
	Forward Direction = iota
	Backward
	Absolute
	Relative
)

// AllRows is the count of FETCH ALL.
const AllRows = math.MaxInt64

// Fetch is FETCH, or MOVE if Move.
type Fetch struct {
	source
	Cursor    string
	Move      bool
	Direction Direction
	Count     int64
}

// CloseCursor is CLOSE, of all cursors if Name is empty.
type CloseCursor struct {
	source
	Name string
}

func declare(n *pg.DeclareCursorStmt) *Declare {
	s := &Declare{Name: n.Portalname, Query: &Select{Stmt: n.Query.GetSelectStmt()}}
	// These are in the order of the bits that PostgreSQL's parser sets.
	for bit, option := range []*bool{&s.Binary, &s.Scroll, &s.NoScroll, &s.Insensitive, &s.Asensitive, &s.Hold} {
		*option = n.Options&(1<<bit) != 0
	}
	return s
}

var directions = map[pg.FetchDirection]Direction{
	pg.FetchDirection_FETCH_FORWARD: Forward, pg.FetchDirection_FETCH_BACKWARD: Backward,
	pg.FetchDirection_FETCH_ABSOLUTE: Absolute, pg.FetchDirection_FETCH_RELATIVE: Relative,
}
