package catalog

import (
	"fmt"
	"hash/crc32"
	"iter"
	"math"
	"strconv"
	"strings"
)

// PartKind says what a Part is. The numbers are those of PostgreSQL's catalogs that list them, and go into their OIDs.
type PartKind uint32

// The kinds. PostgreSQL lists a KeyPart in the catalog of a CheckPart.
const (
	KeyPart     PartKind = 1
	DefaultPart PartKind = 2604
	CheckPart   PartKind = 2606
	IndexPart   PartKind = 2610
	RulePart    PartKind = 2618
)

// Part is a default, a constraint, an index or a view's rule: a piece of a table that PostgreSQL gives an OID of its own.
//
// The OID is a hash of what the part is, so it outlasts restarts and other objects' coming and
// going. Of two that collide, the later takes the next free number. No OID of a part is stored.
type Part struct {
	OID  uint32
	Kind PartKind
	// Place is a default's in Columns, a check's in Checks, or a key's in Keys.
	Place int
}

// The OIDs of parts. Drivers read an OID as a signed integer.
const firstPartOID, partOIDs = 1 << 30, math.MaxInt32 - 1<<30

func (s *Set) putParts(t *Table) {
	var parts []Part
	add := func(kind PartKind, place int, identity string) {
		n := crc32.ChecksumIEEE(fmt.Append(nil, t.ID, uint32(kind), " ", identity)) % partOIDs
		for s.partOwners.At(firstPartOID+n) != 0 {
			n = (n + 1) % partOIDs
		}
		parts, s.partOwners = append(parts, Part{firstPartOID + n, kind, place}), s.partOwners.With(firstPartOID+n, t.ID)
	}
	for i, column := range t.Columns {
		if column.Default != "" {
			add(DefaultPart, i, fmt.Sprint(column.ID))
		}
	}
	for i, check := range t.Checks {
		add(CheckPart, i, check.Name)
	}
	for i, k := range t.Keys {
		if k.IsConstraint() {
			add(KeyPart, i, k.Name)
		}
		if k.IsIndex() {
			add(IndexPart, i, k.Name)
		}
	}
	if t.IsView() {
		add(RulePart, 0, "")
	}
	if len(parts) > 0 {
		s.parts = s.parts.With(t.ID, parts)
	}
	for _, name := range t.partNames() {
		s.partNames = link(s.partNames, t.Database, name, t)
	}
}

func (s *Set) dropParts(t *Table) {
	if parts := s.parts.At(t.ID); parts != nil {
		for _, p := range parts {
			s.partOwners = s.partOwners.Without(p.OID)
		}
		s.parts = s.parts.Without(t.ID)
	}
	for _, name := range t.partNames() {
		s.partNames = unlink(s.partNames, t.Database, name)
	}
}

// partNames returns those of the checks and keys. Other tables may have the same, so each ends with a NUL and the table's ID.
func (t *Table) partNames() (names []string) {
	suffix := "\x00" + strconv.FormatInt(int64(t.ID), 10)
	for _, check := range t.Checks {
		names = append(names, check.Name+suffix)
	}
	for _, k := range t.Keys {
		names = append(names, k.Name+suffix)
	}
	return names
}

// Parts implements Reader.
func (s *Set) Parts(table ID) []Part { return s.parts.At(table) }

// TableOfPart implements Reader.
func (s *Set) TableOfPart(oid uint32) *Table { return s.tables.At(s.partOwners.At(oid)) }

// TablesFrom implements Reader.
func (s *Set) TablesFrom(database ID, first string) iter.Seq2[string, *Table] {
	return s.tableNames.At(database).From(first)
}

// PartsFrom implements Reader.
func (s *Set) PartsFrom(database ID, first string) iter.Seq2[string, *Table] {
	return func(yield func(string, *Table) bool) {
		for key, t := range s.partNames.At(database).From(first) {
			if name, _, _ := strings.Cut(key, "\x00"); !yield(name, t) {
				return
			}
		}
	}
}
