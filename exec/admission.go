package exec

import (
	"strings"
	"sync"

	"acidgate/acid/catalog"
	"acidgate/acid/catalog/auth"
	"acidgate/exec/settings"
	"acidgate/sql/sqlerr"
)

// Limits bound the sessions that are open at once.
type Limits struct {
	// Connections is max_connections. The last Reserved of them are for administrators.
	Connections, Reserved int
}

// DefaultLimits hold where no others are set.
var DefaultLimits = Limits{Connections: 1000, Reserved: 3}

// seats counts the open sessions.
type seats struct {
	mu     sync.Mutex
	limits Limits
	total  int
	byRole map[catalog.RoleID]int
}

func (s *seats) take(role *catalog.Role) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.total >= s.limits.Connections:
		return sqlerr.New(sqlerr.TooManyConnections, "sorry, too many clients already")
	case role.Superuser:
	case s.total >= s.limits.Connections-s.limits.Reserved:
		return sqlerr.New(sqlerr.TooManyConnections, "remaining connection slots are reserved for administrators")
	case role.ConnectionLimit != catalog.NoLimit && s.byRole[role.ID] >= role.ConnectionLimit:
		return sqlerr.New(sqlerr.TooManyConnections, `too many connections for role "%s"`, role.Name)
	}
	s.total++
	s.byRole[role.ID]++
	return nil
}

func (s *seats) release(role catalog.RoleID) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.total--
	if s.byRole[role]--; s.byRole[role] == 0 {
		delete(s.byRole, role)
	}
}

// Roles returns the latest committed roles, for checking a password.
func (g *Gateway) Roles() catalog.Reader { return g.warehouse.Catalog() }

// findRole returns the role of a login, if it may still log in.
func findRole(r catalog.Reader, login Login) (*catalog.Role, error) {
	role := r.RoleByID(login.Role)
	switch {
	case role == nil:
		return nil, sqlerr.New(sqlerr.InvalidAuthorizationSpecification, `role "%s" does not exist`, login.User)
	case !role.Login:
		return nil, sqlerr.New(sqlerr.InvalidAuthorizationSpecification, `role "%s" is not permitted to log in`, login.User)
	}
	return role, nil
}

func mayConnect(r catalog.Reader, role *catalog.Role, catalogName string) error {
	who, id := auth.As(r, role.ID), catalog.IDByName(r, catalogName)
	if who.Owns(id) {
		return nil
	}
	return who.Need(id, catalog.Connect)
}

// startingValues applies the role's settings to the server's, and then the client's.
func (v *variables) startingValues(r catalog.Reader, server *settings.Values, role *catalog.Role, assignments [][2]string) (_ *settings.Values, err error) {
	values := server.As(role, nil)
	for _, setting := range role.Settings {
		// One that is no longer valid, such as a lost time zone, must not lock the role out.
		if changed, _, err := values.With(setting.Name, setting.Value); err == nil {
			values = changed
		}
	}
	for _, a := range assignments {
		if strings.EqualFold(a[0], settings.Role) {
			values, err = v.identify(r, values, a[0], a[1])
		} else if err = settings.MaySet(a[0], auth.As(r, role.ID).IsAdministrator); err == nil {
			values, _, err = values.With(a[0], a[1])
		}
		if err != nil {
			return nil, err
		}
	}
	return values, nil
}
