package exec

import (
	"slices"
	"time"

	"acidgate/acid/catalog"
	"acidgate/exec/syscat"
	"acidgate/planner"
	"acidgate/planner/builtin"
)

// plannerEnv returns what a statement that started then is bound against. It
// holds nothing that later changes, since the engine's threads read it.
func (s *Session) plannerEnv(reader catalog.Reader, started time.Time) *planner.Env {
	reader = s.visible(reader)
	shown, subject := s.vars.shown(s.block.tx), s.vars.subject(reader)
	session := &builtin.Env{
		Zone: shown.Zone, TransactionStart: started, StatementStart: started,
		User: s.vars.nameOf(reader, shown.Identity.Current), SessionUser: s.vars.nameOf(reader, shown.Identity.Session),
		Catalog: shown.Catalog, ProcessID: s.login.ProcessID,
		Setting: func(name string) (string, error) {
			if value, found := s.vars.assigned.latest(name); found {
				return value, nil
			}
			setting, err := shown.get(name)
			return setting.Value, err
		},
		Sequences:  s.sequences(reader, subject),
		SetSetting: s.vars.assigned.setter(shown.Values, s.vars.defaults),
	}
	if s.block.tx != nil {
		session.TransactionStart = s.block.tx.started
	}
	home := catalog.IDByName(reader, shown.Catalog)
	if own := reader.DatabaseByID(s.temporary); own != nil {
		session.Temporary = own.Name
	}
	for _, name := range shown.SearchPath {
		if len(session.SearchPath) == 0 && (name == catalog.TemporaryAlias || name != "" && name == session.Temporary) {
			session.CreatesTemporary = true
		}
		if name == "$user" {
			name = session.User
		}
		if db := reader.Database(home, name); db != nil && subject.Holds(db.ID, catalog.Usage) {
			name = db.Name
		} else if !syscat.HasDatabase(name) {
			continue
		}
		if !slices.Contains(session.SearchPath, name) {
			session.SearchPath = append(session.SearchPath, name)
		}
	}
	syscat.Attach(session, s.gateway.warehouse, &s.gateway.activity, reader, subject, shown.Values)
	syscat.AttachHoldings(session, s.prepared, &s.portals)
	return &planner.Env{
		Catalog: reader, Session: session, Subject: subject, System: syscat.Find, StrictPartitions: shown.StrictPartitions,
		History: s.gateway.warehouse,
	}
}

func (s *Session) systemEnv() syscat.Env {
	reader := s.visible(s.block.tx.Catalog())
	return syscat.Env{Warehouse: s.gateway.warehouse, Catalog: reader, Subject: s.vars.subject(reader), Home: catalog.IDByName(reader, s.vars.current.Catalog)}
}

// visible returns the catalog with the session's temporary database in it.
func (s *Session) visible(r catalog.Reader) catalog.Reader {
	return catalog.WithTemporary(r, s.temporary)
}
