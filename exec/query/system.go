package query

import (
	"slices"

	"acidgate/acid/catalog"
	"acidgate/exec/syscat"
	"acidgate/planner/builtin"
	"acidgate/planner/plan"
	"acidgate/sql/types"
)

// systemScans computes the system relations that one query reads, and of each only the rows that the query can use.
//
// A relation is searched if a condition that all its rows must meet compares one of its keys with few values. Those
// are constants, or come from a relation that has been searched before: the query gets no other rows of that one,
// so it has no other values to compare with. Thus one name leads from pg_class to pg_attribute, and on to pg_attrdef.
type systemScans struct {
	query   *plan.Query
	session *builtin.Env
	// searched is nil until the first relation is wanted.
	searched map[*plan.Scan]types.Batch
}

// systemSite is where a query reads a system relation.
type systemSite struct {
	*plan.Relation
	system *syscat.Relation
	block  *plan.Select
	// conditions hold for each of its rows that makes a difference, unless they hold for NULL.
	conditions []plan.Expr
}

// systemRows gives a preview, which is only a part of the query, all of a relation.
func (r *Runner) systemRows(scan *plan.Scan) (types.Batch, error) {
	if s := r.system; s != nil {
		if err := s.searchAll(); err != nil {
			return types.Batch{}, err
		}
		if rows, found := s.searched[scan]; found {
			return rows, nil
		}
	}
	return scan.System.(*syscat.Relation).Read(syscat.EnvOf(r.Session))
}

func (s *systemScans) searchAll() error {
	if s.searched != nil {
		return nil
	}
	s.searched = map[*plan.Scan]types.Batch{}
	sites := systemSites(s.query)
	for before := -1; before < len(s.searched); {
		before = len(s.searched)
		for _, site := range sites {
			if _, done := s.searched[site.Scan]; done {
				continue
			}
			if err := s.search(site); err != nil {
				return err
			}
		}
	}
	return nil
}

func systemSites(q *plan.Query) (sites []*systemSite) {
	byScan := map[*plan.Scan]*systemSite{}
	var visit func(block *plan.Select, from plan.From, conditions []plan.Expr)
	visit = func(block *plan.Select, from plan.From, conditions []plan.Expr) {
		if join, ok := from.(*plan.Join); ok {
			left, right, both := conditions, conditions, slices.Concat(conditions, plan.Conjuncts(join.On))
			if join.Kind == "INNER" || join.Kind == "RIGHT" {
				left = both
			}
			if join.Kind == "INNER" || join.Kind == "LEFT" {
				right = both
			}
			visit(block, join.Left, left)
			visit(block, join.Right, right)
		} else if rel := from.(*plan.Relation); rel.Scan == nil || rel.Scan.System == nil {
			return
		} else if seen := byScan[rel.Scan]; seen == nil {
			byScan[rel.Scan] = &systemSite{rel, rel.Scan.System.(*syscat.Relation), block, conditions}
			sites = append(sites, byScan[rel.Scan])
		} else if seen.block != block {
			seen.conditions = nil
		}
	}
	plan.Visitor{Query: func(q *plan.Query) {
		for i := 0; q.Select != nil && i < len(q.Select.From); i++ {
			visit(q.Select, q.Select.From[i], plan.Conjuncts(q.Select.Where))
		}
	}}.WalkQuery(q)
	return sites
}

// search adds a relation to those that are searched, if some condition lets it.
func (s *systemScans) search(site *systemSite) error {
	if site.system.IsEmpty() {
		rows, err := site.system.Read(syscat.EnvOf(s.session))
		s.searched[site.Scan] = rows
		return err
	}
	var searches []syscat.Search
	for _, f := range site.Scan.Filters {
		if f.Op == catalog.In && site.system.IsSearchedBy(f.Column) {
			searches = append(searches, syscat.Search{Column: f.Column, Values: f.Values})
		}
	}
	for _, e := range site.conditions {
		searches = append(searches, s.searchesBy(site, e)...)
	}
	slices.SortStableFunc(searches, func(a, b syscat.Search) int { return breadth(a) - breadth(b) })
	for _, search := range searches {
		if rows, ok, err := site.system.Search(syscat.EnvOf(s.session), search); ok {
			s.searched[site.Scan] = rows
			return err
		}
	}
	return nil
}

// breadth is less for a search that is likely to find fewer tables.
func breadth(s syscat.Search) int {
	const ofPattern = 10
	if s.Pattern != nil {
		return ofPattern
	}
	return len(s.Values)
}

var namePatterns = map[string]func(string) *syscat.NamePattern{"~~": syscat.LikePattern, "~": syscat.RegexPattern}

// searchesBy returns the searches that find all the rows for which a condition holds.
func (s *systemScans) searchesBy(site *systemSite, condition plan.Expr) (searches []syscat.Search) {
	try := func(key plan.Expr, others ...plan.Expr) (search syscat.Search, ok bool) {
		ref := plan.ComparedColumn(key)
		if ref == nil || ref.Relation != site.Relation || !site.system.IsSearchedBy(ref.Column) ||
			slices.ContainsFunc(others, func(e plan.Expr) bool { return !comparesAsKey(ref.Type(), e.Type()) }) {
			return search, false
		}
		values, ok := (&valueFinder{systemScans: s}).ofAll(others)
		return syscat.Search{Column: ref.Column, Values: values}, ok
	}
	add := func(search syscat.Search, ok bool) {
		if ok {
			searches = append(searches, search)
		}
	}
	switch e := condition.(type) {
	case *plan.Const:
		// It has replaced the other conditions. No row passes it, so a search of any key for no value will do.
		for column := range site.Columns {
			add(syscat.Search{Column: column}, site.system.IsSearchedBy(column) && (e.Current().IsNull() || !e.Current().Bool()))
		}
	case *plan.InList:
		add(try(e.Arg, e.List...))
	case *plan.Subquery:
		if e.Kind == plan.AnySubquery && e.Comparison == "=" {
			add(try(e.Left, &plan.Subquery{Query: e.Query}))
		}
	case *plan.Call:
		if patternOf := namePatterns[e.Func.Name]; len(e.Operands) != 2 {
			return nil
		} else if e.Func.Name == "=" {
			add(try(e.Operands[0], e.Operands[1]))
			add(try(e.Operands[1], e.Operands[0]))
		} else if patternOf != nil {
			if search, ok := try(e.Operands[0], e.Operands[1]); ok && len(search.Values) == 1 && !search.Values[0].IsNull() {
				search.Pattern, search.Values = patternOf(search.Values[0].Str()), nil
				add(search, search.Pattern != nil)
			}
		}
	}
	return searches
}

// comparesAsKey reports whether a value of a type equals a key only if it is the same name or number.
func comparesAsKey(key, t types.Type) bool {
	if key.IsString() {
		return t.Kind == types.Name || t.Kind == types.Text || t.Kind == types.Varchar
	}
	return t.Kind == types.OID
}
