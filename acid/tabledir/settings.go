package tabledir

// Changes of settings.
//
// Each directory keeps the settings of its table, database and catalog, so it
// can be cleaned after any of them has been dropped. A change has three steps:
//
//  1. CheckSettings, in the statement, tries the new settings on the stores.
//     Where they lead to another endpoint, it needs proof of the same files.
//  2. CheckEndpoints, in the order of commits, finds the tables that a
//     concurrent transaction has put beyond that proof. It calls no store.
//  3. Apply, after the commit, hands the settings to the directories.

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"

	"acidgate/acid/catalog"
	"acidgate/acid/catalog/access"
	"acidgate/acid/state"
	"acidgate/acid/table/manifest"
	"acidgate/sql/sqlerr"
	"acidgate/storage"
)

// alias is proof that another volume holds a directory's files.
type alias struct {
	// idle says that the proof is only of the files up to write id last, since
	// the directory's own endpoint did not answer.
	idle bool
	last manifest.WriteID
	// flushes is how many flushes had begun to write.
	flushes int
}

// settings keeps a directory's site on the store that has its files, while the settings that lead there change.
type settings struct {
	at        *placement
	record    *record
	ids       *WriteIDs
	publisher *Publisher

	mu sync.Mutex
	// aliases are the other volumes that were proven to hold the files.
	aliases map[string]alias
}

// idleProof returns the proof for the files that there are now, and whether more are being written.
func (ss *settings) idleProof() (_ alias, writing bool) {
	writes := ss.ids.now()
	flushing, flushes := ss.publisher.flushing()
	return alias{idle: true, last: writes.last, flushes: flushes}, flushing || len(writes.open) > 0
}

// swapAliases is for two directories that swap sites.
func (ss *settings) swapAliases(other *settings) {
	ss.mu.Lock()
	defer ss.mu.Unlock()
	other.mu.Lock()
	defer other.mu.Unlock()
	ss.aliases, other.aliases = other.aliases, ss.aliases
}

// reaches reports whether the settings lead to the directory's files.
func (ss *settings) reaches(chain access.Chain) bool {
	site := ss.at.site.Load()
	volume := site.volumeBy(chain)
	if volume == site.volume() {
		return true
	}
	now, _ := ss.idleProof()
	ss.mu.Lock()
	defer ss.mu.Unlock()
	a, proven := ss.aliases[volume]
	return proven && (!a.idle || a == now)
}

// levelOf returns the settings that a change defines, if it defines any.
func levelOf(c catalog.Change) (access.Level, bool) {
	switch {
	case c.Catalog != nil:
		return access.NewLevel(c.Catalog.ID, c.Catalog.Properties, c.Catalog.Secrets), true
	case c.Database != nil:
		return access.NewLevel(c.Database.ID, c.Database.Properties, c.Database.Secrets), true
	case c.Table != nil:
		return access.NewLevel(c.Table.ID, c.Table.Properties, c.Table.Secrets), true
	}
	return access.Level{}, false
}

// heirs returns the directories that take settings from what a change defines.
func (r *Registry) heirs(c catalog.Change) []*Dir {
	level, defines := levelOf(c)
	switch {
	case !defines:
		return nil
	case c.Table == nil:
		return slices.DeleteFunc(r.all(), func(d *Dir) bool {
			return !slices.ContainsFunc(d.site.Load().Chain(), func(l access.Level) bool { return l.ID == level.ID })
		})
	}
	if d := r.Dir(level.ID); d != nil {
		return []*Dir{d}
	}
	return nil
}

// chainAfter returns the directory's settings after a change that gave the set.
// The table is nil if the set does not have it.
func (ss *settings) chainAfter(c catalog.Change, set *catalog.Set) (access.Chain, *catalog.Table) {
	if t := set.TableByID(ss.at.id); t != nil {
		return access.Of(set, t), t
	}
	level, _ := levelOf(c)
	chain := slices.Clone(ss.at.site.Load().Chain())
	for i := range chain {
		if chain[i].ID == level.ID {
			chain[i] = level
		}
	}
	return chain, nil
}

// chainIn returns the directory's settings in the set. If the table is gone,
// it takes the levels that remain, unless they now lead elsewhere.
func (ss *settings) chainIn(set *catalog.Set) access.Chain {
	if t := set.TableByID(ss.at.id); t != nil {
		return access.Of(set, t)
	}
	old := ss.at.site.Load().Chain()
	chain := slices.Clone(old)
	for i, level := range chain {
		change := catalog.Change{Catalog: set.CatalogByID(level.ID), Database: set.DatabaseByID(level.ID)}
		if latest, exists := levelOf(change); exists {
			chain[i] = latest
		}
	}
	if !ss.reaches(chain) {
		return old
	}
	return chain
}

// CheckSettings proves that the tables which inherit from a changed definition
// can still be written, and are still where they were. The set has the change.
func (r *Registry) CheckSettings(ctx context.Context, c catalog.Change, set *catalog.Set, current *state.State) error {
	type verdict struct {
		identity
		err error
	}
	// One table speaks for all that share its volume and its settings.
	verdicts := map[string]verdict{}
	for _, d := range r.heirs(c) {
		site := d.site.Load()
		chain, t := d.settings.chainAfter(c, set)
		if site.local() && c.Table != nil && len(chain[0].Settings) > 0 {
			return onLocalDisk("table", c.Table.Name)
		}
		resolved := site.resolve(chain)
		moves := site.volumeBy(chain) != site.volume()
		if resolved.Same(site.resolve(site.Chain())) || t == nil && !moves {
			continue
		}
		if site.external {
			if err := site.checkExternal(ctx, chain, t); err != nil {
				return err
			}
			continue
		}
		next, key := site.by(chain), fmt.Sprint(site.volume(), resolved)
		v, tried := verdicts[key]
		switch {
		case tried:
		case moves:
			v.identity, v.err = site.compare(ctx, next)
		default:
			v.err = next.probe(ctx)
		}
		verdicts[key] = v
		err := v.err
		if moves && err == nil {
			err = d.settings.proveAlias(ctx, next, v.identity, current.Tables.At(d.id))
		}
		switch {
		case err == nil:
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case t == nil:
			// A dropped table keeps its settings, and an uncommitted one is checked at its commit.
		case moves:
			return sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "cannot point table %q at %s: %v", t.Name, next.volume(), err).
				WithDetail("Its files are in %s, and changing a setting does not move them.", site.volume()).
				WithHint("To take a table to another store, use ALTER TABLE ... MOVE TO.")
		default:
			return err
		}
	}
	return nil
}

var (
	errOtherStore = errors.New("that is another store")
	errWriting    = errors.New("the present endpoint does not answer, and a write to the table is under way")
	errIncomplete = errors.New("the present endpoint does not answer, and the new one does not hold all the table's files")
)

// proveAlias notes that next has the directory's files. If the two could not be
// compared, next must hold the token and each file of a table that is not being written.
func (ss *settings) proveAlias(ctx context.Context, next *Site, found identity, data state.Table) error {
	a, writing := ss.idleProof()
	a.idle = found == unknown
	switch {
	case found == different:
		return errOtherStore
	case a.idle && writing:
		return errWriting
	case a.idle:
		if err := next.holds(ctx, ss.record.get().Tokens, data); err != nil {
			return err
		}
	}
	ss.mu.Lock()
	defer ss.mu.Unlock()
	if ss.aliases == nil {
		ss.aliases = map[string]alias{}
	}
	ss.aliases[next.volume()] = a
	return nil
}

// holds fails unless the site has one of the tokens, and the files at their sizes.
func (s *Site) holds(ctx context.Context, tokens []string, data state.Table) error {
	err := s.promptly(ctx, func(ctx context.Context, store storage.Store) error {
		token, err := readToken(ctx, store, ownerFile)
		if err == nil && (token == "" || !slices.Contains(tokens, token)) {
			return errIncomplete
		}
		return err
	})
	listed := map[string][]storage.Entry{}
	for _, p := range data.Partitions.All() {
		for _, f := range p.Files {
			dir, name := path.Split(f.Path)
			if _, ok := listed[dir]; !ok && err == nil {
				err = s.promptly(ctx, func(ctx context.Context, store storage.Store) (err error) {
					listed[dir], err = store.List(ctx, strings.TrimSuffix(dir, "/"))
					return err
				})
			}
			isFile := func(e storage.Entry) bool {
				return e.Name == name && (e.Size == f.Size || f.Streaming && e.Size > f.Size)
			}
			if err == nil && !slices.ContainsFunc(listed[dir], isFile) {
				return errIncomplete
			}
		}
	}
	return err
}

// CheckEndpoints fails if changes, made to head, would part a table from its files.
func (r *Registry) CheckEndpoints(head *catalog.Set, changes []catalog.Change) error {
	set := head.Apply(changes...)
	var tables []*catalog.Table
	for _, c := range changes {
		switch {
		case c.Catalog != nil:
			for _, db := range set.Databases(c.Catalog.ID) {
				tables = append(tables, set.Tables(db.ID)...)
			}
		case c.Database != nil:
			tables = append(tables, set.Tables(c.Database.ID)...)
		case c.Table != nil:
			tables = append(tables, set.TableByID(c.Table.ID))
		}
	}
	for _, t := range tables {
		if t == nil {
			continue
		}
		if d, _ := r.holder(t); d != nil && !d.settings.reaches(access.Of(set, t)) {
			return sqlerr.New(sqlerr.SerializationFailure, "could not serialize access due to a concurrent change").
				WithDetail("Table %q would no longer resolve to the endpoint that has its files.", t.Name).
				WithHint("The transaction might succeed if retried.")
		}
	}
	return nil
}

// redefine gives the directories the settings of the latest commit.
func (r *Registry) redefine(changes []catalog.Change) {
	set := r.latest().Catalog
	for _, c := range changes {
		for _, d := range r.heirs(c) {
			d.History.Reconsider()
			if chain, t := d.settings.chainAfter(c, set); t == nil && d.settings.reaches(chain) || t != nil && t.Move == d.site.Load().move {
				d.settings.follow(chain)
			}
		}
	}
}

// follow gives the directory new settings. They ride along with the next sync,
// which is no later than the commit that drops any of their objects.
func (ss *settings) follow(chain access.Chain) {
	ss.mu.Lock()
	defer ss.mu.Unlock()
	r, site := ss.at.registry, ss.at.site.Load()
	if slices.EqualFunc(site.Chain(), chain, access.Level.Same) {
		return
	}
	if site.setChain(chain); site.local() {
		return
	}
	r.mu.Lock()
	if dir := r.dirs[ss.at.id]; dir != nil && dir.placement == ss.at && !site.external {
		r.places = r.places.Without(site.place)
		site.place = site.placeBy(chain)
		r.places = r.places.With(site.place, dir)
	}
	r.mu.Unlock()
	// If the metadata store has stopped, the next start reads the catalog.
	_, _ = ss.record.update(nil)
}
