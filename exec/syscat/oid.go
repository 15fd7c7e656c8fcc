package syscat

import (
	"hash/crc32"
	"maps"
	"math"
	"slices"
	"sync"

	"acidgate/acid/catalog"
	"acidgate/planner/plan"
)

// The OIDs that PostgreSQL fixes, and that tools know by heart.
const (
	pgCatalogOID  = 11
	tablespaceOID = 1663

	pgClassOID      = 1259
	pgNamespaceOID  = 2615
	pgConstraintOID = uint32(catalog.CheckPart)
	pgAmOID         = 2601
	pgAttrdefOID    = uint32(catalog.DefaultPart)
	pgRewriteOID    = uint32(catalog.RulePart)
)

// orcOID is that of the one access method. It lies just below builtinRange.
const orcOID = 9999

// oidRange gives OIDs to what has no ID in the catalog. An OID is a hash of the
// object's identity, so it outlasts restarts and other objects' coming and
// going. Of two that collide, the later takes the next free number.
type oidRange struct {
	first, end uint32
	taken      map[uint32]bool
}

// builtinRange is for the server's own objects.
func builtinRange() *oidRange { return &oidRange{orcOID + 1, catalog.FirstOID, map[uint32]bool{}} }

// defaultACLRange is for default privileges. Drivers read an OID as a signed integer.
func defaultACLRange() *oidRange { return &oidRange{1 << 30, math.MaxInt32, map[uint32]bool{}} }

func (r *oidRange) assign(identity string) uint32 {
	size := r.end - r.first
	n := crc32.ChecksumIEEE([]byte(identity)) % size
	for r.taken[n] {
		n = (n + 1) % size
	}
	r.taken[n] = true
	return r.first + n
}

// builtinObjects are the server's own schemas, relations and functions.
type builtinObjects struct {
	schemas   []schema
	classes   []class
	functions []function
	operators []function

	classByOID      map[uint32]class
	classOfRelation map[*Relation]class
	functionByOID   map[uint32]function
	functionsNamed  map[string][]function
}

// builtins waits for its first use, by when every relation and function is defined.
var builtins = sync.OnceValue(func() *builtinObjects {
	b := &builtinObjects{
		classByOID: map[uint32]class{}, classOfRelation: map[*Relation]class{},
		functionByOID: map[uint32]function{}, functionsNamed: map[string][]function{},
	}
	oids := builtinRange()
	for _, name := range slices.Sorted(maps.Keys(relations)) {
		s := schema{oid: pgCatalogOID, name: name}
		if name != pgCatalog {
			s.oid = oids.assign(name)
		}
		b.schemas = append(b.schemas, s)
		for _, name := range slices.Sorted(maps.Keys(relations[s.name])) {
			r := relations[s.name][name]
			c := class{Table: &catalog.Table{Name: name}, oid: r.oid, schema: s, isView: r.oid == 0}
			if c.isView {
				c.oid = oids.assign(s.name + "." + name)
			}
			for _, f := range r.columns {
				if f.Name != plan.TableOIDColumn {
					c.Columns = append(c.Columns, catalog.Column{Name: f.Name, Type: f.Type, Collation: f.Collation})
				}
			}
			b.classes, b.classByOID[c.oid], b.classOfRelation[r] = append(b.classes, c), c, c
		}
	}
	for _, f := range listFunctions(b.schemas) {
		f.oid = oids.assign(f.Signature())
		b.functions, b.functionByOID[f.oid] = append(b.functions, f), f
		b.functionsNamed[f.name] = append(b.functionsNamed[f.name], f)
	}
	b.operators = numberOperators(oids)
	return b
})
