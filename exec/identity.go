package exec

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"acidgate/acid/catalog"
	"acidgate/acid/catalog/auth"
	"acidgate/acid/txn"
	"acidgate/exec/authorize"
	"acidgate/exec/settings"
	"acidgate/planner"
	"acidgate/planner/plan"
	"acidgate/sql/sqlerr"
)

// subject returns who the session's statements run as. A role that the session
// could no longer switch to may do nothing.
func (s *Session) subject(r catalog.Reader) auth.Subject {
	who := s.scope.current.Identity
	if who.Session != s.role && !auth.As(r, s.role).IsAdministrator() ||
		who.Current != who.Session && !auth.As(r, who.Session).IsMember(who.Current) {
		return auth.Subject{}
	}
	return auth.As(r, who.Current)
}

// maySet fails for a setting that the session's role may not change.
func (s *Session) maySet(name string) error {
	return settings.MaySet(name, func() bool { return s.subject(s.tx.Catalog()).IsAdministrator() })
}

// dispatch runs the statement, if the session's role may. One that makes
// attempts is judged again for each; any other resolves its names in x.env.
func (x *execution) dispatch() (*Result, error) {
	run := commandFor(x.syntax).run
	if run == nil {
		return x.refuse()
	}
	if reader := x.tx.Catalog(); !x.subject(reader).IsAdministrator() {
		x.env = x.plannerEnv(reader, x.started)
		if err := authorize.Statement(x.env, x.syntax); err != nil {
			return nil, err
		}
	}
	return run(x)
}

// judgedEnv returns the names and rights by which dispatch let the statement run.
func (x *execution) judgedEnv() *planner.Env {
	if x.env == nil {
		x.env = x.plannerEnv(x.tx.Catalog(), x.started)
	}
	return x.env
}

// acquireFor takes a plan's locks, if the session may run it. Privileges may be
// revoked during the wait, so they are checked after it as well.
func (x *execution) acquireFor(p *plan.Statement, all []txn.Access) error {
	if err := authorize.Plan(x.env.Catalog, x.env.Subject, p); err != nil {
		return err
	}
	if err := x.acquire(all); err != nil {
		return err
	}
	now := x.statement.Catalog()
	return authorize.Plan(now, x.subject(now), p)
}

// mayRead reports whether an error may quote the table's values.
func (x *execution) mayRead(t *catalog.Table) bool {
	return x.env.Subject.Holds(t.ID, catalog.Select)
}

// mayAbort returns 42501 unless each of the transactions that is open is of a
// role whose sessions this one may end.
func (x *execution) mayAbort(ids []int64) error {
	reader := x.tx.Catalog()
	for _, t := range x.gateway.warehouse.Transactions() {
		if slices.Contains(ids, int64(t.ID)) && !x.subject(reader).MaySignal(reader.RoleByID(t.Role)) {
			return sqlerr.New(sqlerr.InsufficientPrivilege, "permission denied to abort transaction %d", t.ID).
				WithDetail("It belongs to another role.")
		}
	}
	return nil
}

// nameOf returns the name of one of the session's roles, even if it has been dropped.
func (s *Session) nameOf(r catalog.Reader, id catalog.RoleID) string {
	if role := r.RoleByID(id); role != nil {
		return role.Name
	}
	return s.login.User
}

// identify returns values with the role or the session user changed, if the session may.
func (s *Session) identify(r catalog.Reader, values *settings.Values, setting, name string) (*settings.Values, error) {
	user, role := r.RoleByID(values.Identity.Session), r.Role(name)
	isRole := strings.EqualFold(setting, settings.Role)
	switch {
	case !isRole && role == nil && name == s.login.User:
		// The role that logged in may have been renamed since.
		role = r.RoleByID(s.role)
	case isRole && name == settings.NoRole && user != nil:
		return values.As(user, nil), nil
	}
	switch {
	case role == nil:
		return nil, sqlerr.New(sqlerr.InvalidParameterValue, `role "%s" does not exist`, name)
	case isRole && user != nil && auth.As(r, user.ID).IsMember(role.ID):
		return values.As(user, role), nil
	case isRole:
		return nil, sqlerr.New(sqlerr.InsufficientPrivilege, `permission denied to set role "%s"`, name)
	case role.ID != s.role && !auth.As(r, s.role).IsAdministrator():
		return nil, sqlerr.New(sqlerr.InsufficientPrivilege, "permission denied to set session authorization")
	}
	return values.As(role, nil), nil
}

// setIdentity runs SET ROLE and SET SESSION AUTHORIZATION.
func (s *Session) setIdentity(setting, name string, local bool) error {
	changed, err := s.identify(s.tx.Catalog(), s.scope.current, setting, name)
	if err != nil {
		return err
	}
	if s.scope.current = changed; !local {
		s.scope.lasting = s.scope.lasting.WithIdentityOf(changed)
	}
	return nil
}

// roleSetting checks the setting of ALTER ROLE ... SET.
func (s *Session) roleSetting(set *pg.VariableSetStmt) (catalog.Setting, error) {
	if isTransactionMode(set.Name) || settings.IsIdentity(set.Name) || set.Kind != pg.VariableSetKind_VAR_SET_VALUE {
		return catalog.Setting{}, sqlerr.Unsupported("this setting in ALTER ROLE")
	}
	if err := s.maySet(set.Name); err != nil {
		return catalog.Setting{}, err
	}
	value, err := settingText(set.Name, set.Args)
	if err != nil {
		return catalog.Setting{}, err
	}
	changed, _, err := s.defaults.With(set.Name, value)
	if err != nil {
		return catalog.Setting{}, err
	}
	setting, err := changed.Get(set.Name)
	return catalog.Setting{Name: setting.Name, Value: value}, err
}

// noticeOrWarn sends a message with the severity that its SQLSTATE's class implies.
func (s *Session) noticeOrWarn(message *sqlerr.Error) {
	if strings.HasPrefix(string(message.Code), "01") {
		s.warn(message)
	} else {
		s.notice(message)
	}
}
