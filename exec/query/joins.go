package query

import (
	"cmp"
	"errors"
	"slices"

	"acidgate/acid/table/scan"
	"acidgate/planner/plan"
	"acidgate/sql/types"
)

// Passing keys along joins.
//
// The smallest scan that has news is sifted, which counts the rows that pass its filters, and its
// keys become filters of the larger scans that it is joined to. Those then have news. So the
// filtered dimensions narrow a fact table, and what is left of that narrows the other dimensions.
// The engine gets few rows that join nothing, and true row counts by which to order the joins.

const (
	// maxKeys bounds the keys that one scan gives, and maxSifted the rows that it remembers.
	maxKeys, maxSifted = 2 << 20, 4 << 20
	// smallScan is so many rows that reading them twice does not matter.
	smallScan = 128 << 10
)

// joinedScan is a scan among those that pass keys.
type joinedScan struct {
	*tableSource
	// takers are the links that take its keys.
	takers []*taker
	// news says that it has filters of which its takers have not heard.
	news bool
	// narrowed says that it lacks a good part of its table, and previewed that its residue has been dealt with.
	narrowed, previewed bool
	// siftBytes is the memory of the rows that its last sift has listed.
	siftBytes int64
}

type taker struct {
	scan         *joinedScan
	column, from int
	// took is how many rows the source had when its keys were last taken, or -1.
	took int64
}

func (n *narrower) joins(tables []*tableSource) error {
	joined, byPlan := []*joinedScan(nil), map[*plan.Scan]*joinedScan{}
	of := func(t *tableSource) *joinedScan {
		if byPlan[t.plan] == nil {
			byPlan[t.plan] = &joinedScan{tableSource: t, news: true, narrowed: len(t.plan.Filters) > 0 || t.scan.Filtered() || t.scan.Sifted() > 0}
			joined = append(joined, byPlan[t.plan])
		}
		return byPlan[t.plan]
	}
	for _, t := range tables {
		for _, link := range t.plan.Links {
			from, ok := link.Source.(plan.ScanColumn)
			if source := n.scans[from.Scan]; ok && source != nil && source != t && from.Column < len(from.Scan.Table.Columns) {
				of(source).takers = append(of(source).takers, &taker{of(t), link.Column, from.Column, -1})
			}
		}
	}
	for {
		var next *joinedScan
		for _, s := range joined {
			if s.news && (next == nil || s.Rows() < next.Rows()) {
				next = s
			}
		}
		if next == nil {
			return nil
		}
		next.news = false
		if err := n.tell(next); err != nil {
			return err
		}
	}
}

// tell gives a scan's keys to those of its takers that can gain by them.
func (n *narrower) tell(s *joinedScan) error {
	if s.Rows() > n.most {
		return nil
	}
	var largest *taker
	if len(s.takers) > 0 {
		largest = slices.MaxFunc(s.takers, func(a, b *taker) int { return cmp.Compare(a.scan.Rows(), b.scan.Rows()) })
	}
	isSmallSide := func() bool { return largest != nil && s.Rows() <= largest.scan.Rows()/cheaply }
	if s.Rows() > smallScan && !isSmallSide() && (s.plan.MayStop || !s.scan.Cached()) {
		return nil
	}
	if err := n.sift(s); err != nil {
		return err
	}
	if residue := s.plan.Residue; !s.previewed && residue.Relation != nil && s.Rows() > 0 && largest != nil &&
		(isSmallSide() && largest.scan.Rows() >= previewRows || largest.scan.isPartitionedBy(largest.column) && s.Rows() <= smallScan) {
		s.previewed = true
		q := selecting(&plan.Ref{Relation: residue.Relation, Column: largest.from}, []plan.From{residue.Relation}, &plan.Logic{Operands: residue.Conditions})
		if err := n.among(s.tableSource, largest.from, q, true); err != nil {
			return err
		}
		if err := n.sift(s); err != nil {
			return err
		}
	}
	return n.giveKeys(s)
}

func (n *narrower) giveKeys(s *joinedScan) error {
	keys, collected := map[int]*scan.Values{}, int64(0)
	defer func() { n.Narrowing.give(collected) }()
	for _, t := range s.takers {
		if !t.gains(s) {
			continue
		}
		if keys[t.from] == nil {
			values, bytes := scan.NewValues(s.plan.Columns[t.from].Type), scan.ValuesBytes(s.Rows())
			if values == nil || !n.Narrowing.take(bytes) {
				continue
			}
			keys[t.from], collected = values, collected+bytes
			if err := s.scan.Collect(n.ctx, t.from, values); err != nil {
				return err
			}
		}
		if !n.Narrowing.take(keys[t.from].FilterBytes()) {
			continue
		}
		narrowed, err := t.scan.scan.Among(t.column, keys[t.from], false)
		if err != nil {
			return err
		}
		t.scan.narrowed = t.scan.narrowed || narrowed.Rows() < t.scan.Rows()*3/4
		t.scan.scan, t.scan.news, t.took = narrowed, true, s.Rows()
	}
	return nil
}

// gains reports whether the keys of a scan are likely to save more than it costs to collect them.
func (t *taker) gains(from *joinedScan) bool {
	// A whole table mostly has all the keys, so it must be cheap to find that out.
	const whole = 32
	switch rows, takes := from.Rows(), t.scan.Rows(); {
	case takes == 0 || rows > maxKeys || t.took >= 0 && 2*rows >= t.took:
		return false
	case t.scan.isPartitionedBy(t.column) && rows <= smallScan:
		return true
	case from.narrowed:
		return rows <= takes
	default:
		return rows <= takes/whole
	}
}

func (n *narrower) sift(s *joinedScan) error {
	before := s.Rows()
	most := min(before, maxSifted)
	// It decodes rows too.
	bytes := most*scan.SiftedRowBytes + 16*min(before, smallScan)
	if !s.scan.Filtered() || !n.Narrowing.take(bytes) {
		return nil
	}
	sifted, err := s.scan.Sift(n.ctx, most)
	if err != nil || sifted == s.scan {
		n.Narrowing.give(bytes)
		return err
	}
	n.Narrowing.give(bytes + s.siftBytes - sifted.Rows()*scan.SiftedRowBytes)
	s.scan, s.siftBytes, s.narrowed = sifted, sifted.Rows()*scan.SiftedRowBytes, s.narrowed || sifted.Rows() < before*3/4
	return nil
}

var errTooMany = errors.New("too many keys")

// among narrows a scan to the rows whose column has a value that a preview gives.
func (n *narrower) among(t *tableSource, column int, q *plan.Query, orNull bool) (err error) {
	keys, most := scan.NewValues(q.Columns[0].Type), min(max(t.Rows(), smallScan), maxKeys)
	var collected int64
	defer func() { n.Narrowing.give(collected) }()
	if keys != nil && n.preview(n.ctx, q, nil, func(batch types.Batch) error {
		bytes := scan.ValuesBytes(int64(batch.Rows))
		if !n.Narrowing.take(bytes) {
			return errTooMany
		}
		collected += bytes
		if keys.Add(scan.Chunk{Batch: batch}, 0); int64(keys.Len()) > most {
			return errTooMany
		}
		return nil
	}) && n.Narrowing.take(keys.FilterBytes()) {
		t.scan, err = t.scan.Among(column, keys, orNull)
	}
	return err
}
