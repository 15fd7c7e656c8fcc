package admin

import (
	"errors"
	"net"
	"net/http"
	"net/url"
	"strings"

	"go.uber.org/zap"

	"acidgate/acid/catalog"
	"acidgate/acid/catalog/auth"
	"acidgate/sql/sqlerr"
	"acidgate/wire"
)

// refusal is why a request is not served.
type refusal struct {
	status int
	reason string
}

func (r *refusal) Error() string { return r.reason }

var (
	errLogin = &refusal{http.StatusUnauthorized, "Log in as admin, with that role's password."}
	errHost  = &refusal{http.StatusForbidden,
		"A server without a password answers only at localhost or a loopback address, and not through a proxy. Set GATEWAY_ADMIN_PASSWORD."}
	errAccount = &refusal{http.StatusForbidden,
		"A server without a password answers only its own account of this machine, and root. Set GATEWAY_ADMIN_PASSWORD."}
)

// refuse answers a request that cannot be served.
func refuse(w http.ResponseWriter, err error) {
	r := &refusal{http.StatusServiceUnavailable, err.Error()}
	if errors.As(err, &r) && r.status == http.StatusUnauthorized {
		w.Header().Set("WWW-Authenticate", `Basic realm="acidgate", charset="UTF-8"`)
	}
	http.Error(w, r.reason, r.status)
}

// admit returns nil if the request is from a role that suffices, or needs no password.
func (s *Server) admit(r *http.Request, suffices func(auth.Subject) bool) error {
	var roles catalog.Reader
	if err := s.with(func(current *subject) error {
		roles = current.gateway.Roles()
		return nil
	}); err != nil {
		return err
	}
	peer := connOf(r).RemoteAddr()
	switch open, err := s.options.Logins.IsOpen(roles), s.options.Logins.CheckPeer(peer); {
	case err != nil:
		return &refusal{http.StatusForbidden, sqlerr.From(err).Message + ". Set GATEWAY_ADMIN_PASSWORD."}
	case open && !addressedLocally(r):
		return errHost
	case open && s.options.Logins.CheckAccount(connOf(r)) == nil:
		return nil
	case open && r.Header.Get("Authorization") == "":
		return errAccount
	}
	user, password, given := r.BasicAuth()
	if !given {
		return errLogin
	}
	select {
	case s.hashing <- struct{}{}:
		defer func() { <-s.hashing }()
	case <-r.Context().Done():
		return r.Context().Err()
	}
	id, ok := s.options.Logins.Verify(roles, user, password)
	if who := auth.As(roles, id); ok && roles.RoleByID(id).Login && suffices(who) {
		return nil
	}
	// The name is left out unless it is the expected one: it may be a password in the wrong field.
	s.options.Log.Info("refused a login on the HTTP port", zap.Stringer("client", peer), zap.Bool("as_admin", user == wire.AdminRole))
	return errLogin
}

// addressedLocally reports whether the client meant this machine. A page from
// elsewhere whose name has been pointed at loopback (DNS rebinding) did not,
// nor did the clients of a proxy that runs here.
func addressedLocally(r *http.Request) bool {
	if r.Header.Get("X-Forwarded-For")+r.Header.Get("Forwarded") != "" {
		return false
	}
	host := (&url.URL{Host: r.Host}).Hostname()
	return strings.EqualFold(host, "localhost") || net.ParseIP(host).IsLoopback()
}

func isRefusal(err error) bool { return errors.As(err, new(*refusal)) }
