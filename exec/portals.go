package exec

import (
	"context"
	"maps"
	"slices"
	"time"

	"acidgate/exec/syscat"
	"acidgate/sql/sqlerr"
)

// portals are a session's portals and cursors.
type portals struct {
	byName map[string]*Portal
	// tempDir takes the rows that a cursor keeps.
	tempDir string
	memory  *memory
}

func (ps *portals) add(p *Portal) error {
	if ps.byName[p.name] != nil {
		return sqlerr.New(sqlerr.DuplicateCursor, `cursor "%s" already exists`, p.name)
	}
	if p.name != "" {
		if err := ps.memory.retainPortal(p); err != nil {
			return err
		}
	}
	p.made, ps.byName[p.name] = time.Now(), p
	return nil
}

func (ps *portals) find(noun, name string) (*Portal, error) {
	if p := ps.byName[name]; p != nil {
		return p, nil
	}
	return nil, sqlerr.New(sqlerr.InvalidCursorName, `%s "%s" does not exist`, noun, name)
}

// close ends a portal, if there is one of that name.
func (ps *portals) close(name string) {
	if p := ps.byName[name]; p != nil {
		delete(ps.byName, name)
		ps.memory.kept.Give(p.keptBytes)
		p.closed = true
		p.release()
	}
}

func (ps *portals) closeIf(which func(*Portal) bool) {
	for name, p := range ps.byName {
		if which(p) {
			ps.close(name)
		}
	}
}

func anyPortal(*Portal) bool { return true }

func notHeld(p *Portal) bool { return !p.held }

// hold readies the portals for a commit. The rows that a cursor WITH
// HOLD has yet to give go to its spool, so it needs no snapshot and no lock afterwards.
func (ps *portals) hold(ctx context.Context) error {
	ps.closeIf(func(p *Portal) bool { return !p.held && (!p.hold || p.failed) })
	for _, p := range ps.byName {
		if !p.held {
			if err := p.drain(ctx, ps.tempDir); err != nil {
				return err
			}
		}
	}
	return nil
}

// Cursors lists them for pg_cursors.
func (ps *portals) Cursors() []syscat.Cursor {
	var all []syscat.Cursor
	for _, name := range slices.Sorted(maps.Keys(ps.byName)) {
		p := ps.byName[name]
		all = append(all, syscat.Cursor{Name: name, Text: p.Statement.listedText(), Made: p.made, Hold: p.hold, Binary: p.binary, Scroll: p.scroll})
	}
	return all
}
