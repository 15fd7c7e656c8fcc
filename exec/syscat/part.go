package syscat

import (
	"cmp"
	"slices"

	"acidgate/acid/catalog"
)

// part is a catalog.Part with its class.
type part struct {
	oid uint32
	// catalog is the OID of the relation that lists the part.
	catalog uint32
	of      class
	// index is a default's place in Columns, a check's in Checks, or a key's in Keys.
	index int
}

func (o *Objects) partsOf(c class, catalogOID uint32) (parts []part) {
	for _, p := range o.env.Catalog.Parts(c.ID) {
		if p.Kind == catalog.PartKind(catalogOID) {
			parts = append(parts, part{p.OID, catalogOID, c, p.Place})
		}
	}
	return parts
}

// parts returns those that one catalog lists, the oldest class's first.
func (o *Objects) parts(catalogOID uint32) (parts []part) {
	classes := o.userClasses()
	slices.SortFunc(classes, func(a, b class) int { return cmp.Compare(a.ID, b.ID) })
	for _, c := range classes {
		parts = append(parts, o.partsOf(c, catalogOID)...)
	}
	return parts
}

func (o *Objects) part(catalogOID, oid uint32) (part, bool) {
	c, found := o.userClass(o.env.Catalog.TableOfPart(oid))
	if !found {
		return part{}, false
	}
	return first(o.partsOf(c, catalogOID), func(p part) bool { return p.oid == oid })
}

// indexOID returns the OID of the index of a table's key, or 0.
func (o *Objects) indexOID(table catalog.ID, index int) uint32 {
	p, _ := first(o.env.Catalog.Parts(table), func(p catalog.Part) bool { return p.Kind == catalog.IndexPart && p.Place == index })
	return p.OID
}

// indexNamed returns the OID of an index, or 0.
func (o *Objects) indexNamed(database catalog.ID, name string) uint32 {
	if t, index := catalog.FindIndex(o.env.Catalog, database, name); t != nil {
		return o.indexOID(t.ID, index)
	}
	return 0
}
