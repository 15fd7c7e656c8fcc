package exec

import (
	"slices"
	"strings"
	"time"

	"acidgate/acid/catalog"
	"acidgate/exec/query"
	"acidgate/exec/settings"
	"acidgate/exec/syscat"
	"acidgate/planner"
	"acidgate/planner/builtin"
)

// environment is what a session's statements are bound against, for as long as its catalog and its settings last.
type environment struct {
	shown shown
	key   planKey
	// reusesPlans is false under plan_cache_mode = force_custom_plan.
	reusesPlans bool

	planner planner.Env
	session builtin.Env
	system  syscat.Session
}

// planKey is all that a plan depends on, beside its statement and its values.
type planKey struct {
	catalog          catalog.Reader
	temporary        catalog.ID
	identity         settings.Identity
	zone             *time.Location
	home, searchPath string
	strictPartitions bool
	executors        query.Executors
}

// binding is an environment as one statement has it. Nothing in it changes later, since the engine's threads read it.
type binding struct {
	*environment
	env       planner.Env
	functions builtin.Env
	objects   syscat.Objects
	sequences sequences
}

// bind readies b for a statement that started then, on that view of the catalog.
func (s *Session) bind(b *binding, reader catalog.Reader, started time.Time) {
	e, shown := s.environment, s.vars.shown(s.block.tx)
	if e == nil || e.key.catalog != reader || e.key.temporary != s.temporary || e.shown != shown {
		e = s.newEnvironment(reader, shown)
		s.environment = e
	}
	b.environment, b.env, b.functions = e, e.planner, e.session
	b.sequences = sequences{counters: s.gateway.warehouse.Counters(), reader: e.planner.Catalog, subject: e.planner.Subject, drawn: &s.drawn}
	b.env.Session, b.functions.Sequences, b.functions.TransactionStart, b.functions.StatementStart = &b.functions, &b.sequences, started, started
	if tx := s.block.tx; tx != nil {
		b.functions.TransactionStart, b.sequences.tx, b.sequences.readOnly = tx.started, tx.Txn, tx.modes.readOnly
	}
	b.objects.Attach(&b.functions, &e.system)
}

// plannerEnv returns what a statement that started then is bound against.
func (s *Session) plannerEnv(reader catalog.Reader, started time.Time) *planner.Env {
	b := new(binding)
	s.bind(b, reader, started)
	return &b.env
}

func (s *Session) newEnvironment(all catalog.Reader, shown shown) *environment {
	reader := s.visible(all)
	subject, home := s.vars.subject(reader), catalog.IDByName(reader, shown.Catalog)
	e := &environment{shown: shown, reusesPlans: !shown.CustomPlans, session: builtin.Env{
		Zone: shown.Zone, User: s.vars.nameOf(reader, shown.Identity.Current), SessionUser: s.vars.nameOf(reader, shown.Identity.Session),
		Catalog: shown.Catalog, ProcessID: s.login.ProcessID,
		Setting: func(name string) (string, error) {
			if value, found := s.vars.assigned.latest(name); found {
				return value, nil
			}
			setting, err := shown.get(name)
			return setting.Value, err
		},
		SetSetting: s.vars.assigned.setter(shown.Values, s.vars.defaults),
	}}
	session := &e.session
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
	e.planner = planner.Env{Catalog: reader, Subject: subject, System: syscat.Find, StrictPartitions: shown.StrictPartitions, History: s.gateway.warehouse}
	e.planner.Reserve = s.memory.reservePlan
	e.system = syscat.Session{
		Env:      syscat.Env{Warehouse: s.gateway.warehouse, Catalog: reader, Subject: subject, Home: home},
		Settings: shown.Values, Activity: &s.gateway.activity, Executions: s.gateway.executions, Statements: s.prepared, Cursors: &s.portals,
	}
	e.key = planKey{
		all, s.temporary, shown.Identity, shown.Zone, shown.Catalog, strings.Join(session.SearchPath, "\x00"), shown.StrictPartitions,
		query.Executors{Direct: shown.DirectExecutor, Lookups: shown.IndexScans, Optimize: shown.Optimizer},
	}
	return e
}

func (s *Session) systemEnv() syscat.Env {
	b := new(binding)
	s.bind(b, s.block.tx.Catalog(), time.Time{})
	return b.system.Env
}

// visible returns the catalog with the session's temporary database in it.
func (s *Session) visible(r catalog.Reader) catalog.Reader {
	return catalog.WithTemporary(r, s.temporary)
}
