package wire

import (
	"cmp"
	"crypto"
	"crypto/x509"
	"net"
	"time"

	"github.com/jackc/pgproto3/v2"
	"github.com/xdg-go/scram"

	"acidgate/acid/catalog"
	"acidgate/acid/catalog/auth"
	"acidgate/sql/sqlerr"
)

// AdminRole is the first role.
const AdminRole = catalog.AdminName

const (
	mechanismSCRAM     = "SCRAM-SHA-256"
	mechanismSCRAMPlus = "SCRAM-SHA-256-PLUS"
)

// endpointHashes gives the hash that RFC 5929 prescribes for each kind of certificate.
var endpointHashes = map[x509.SignatureAlgorithm]crypto.Hash{
	x509.SHA256WithRSA: crypto.SHA256, x509.SHA256WithRSAPSS: crypto.SHA256, x509.ECDSAWithSHA256: crypto.SHA256,
	x509.SHA384WithRSA: crypto.SHA384, x509.SHA384WithRSAPSS: crypto.SHA384, x509.ECDSAWithSHA384: crypto.SHA384,
	x509.SHA512WithRSA: crypto.SHA512, x509.SHA512WithRSAPSS: crypto.SHA512, x509.ECDSAWithSHA512: crypto.SHA512,
}

// endpointBinding ties a SCRAM exchange to the server's certificate, if its kind allows that.
func endpointBinding(leaf *x509.Certificate) scram.ChannelBinding {
	algorithm, ok := endpointHashes[leaf.SignatureAlgorithm]
	if !ok {
		return scram.ChannelBinding{}
	}
	hash := algorithm.New()
	hash.Write(leaf.Raw)
	return scram.ChannelBinding{Type: scram.ChannelBindingTLSServerEndpoint, Data: hash.Sum(nil)}
}

func isLoopback(address net.Addr) bool {
	tcp, ok := address.(*net.TCPAddr)
	return ok && tcp.IP.IsLoopback()
}

// CheckPeer refuses an address from which nobody can log in.
func (s *Server) CheckPeer(peer net.Addr) error {
	if s.adminCredentials == nil && !isLoopback(peer) {
		return sqlerr.New(sqlerr.InvalidAuthorizationSpecification, "a server without a password accepts connections from loopback only")
	}
	return nil
}

// CheckAccount refuses a client that may not do without a password, even if the server IsOpen.
func (s *Server) CheckAccount(client net.Conn) error {
	if err := s.accounts.Check(client); err != nil {
		return sqlerr.New(sqlerr.InvalidAuthorizationSpecification, "cannot log in without a password: %v", err).
			WithHint("Connect from the server's account, or give the role a password: with ALTER ROLE, or for %s with GATEWAY_ADMIN_PASSWORD.", AdminRole)
	}
	return nil
}

// IsOpen reports whether admin has no password, so that a client that CheckPeer and CheckAccount let by may be admin.
func (s *Server) IsOpen(roles catalog.Reader) bool {
	return s.adminCredentials == nil && roles.RoleByID(catalog.Admin).Verifier == ""
}

// demand is the password that a name must prove.
type demand struct {
	role        catalog.RoleID
	credentials scram.StoredCredentials
	// holds reports whether the credentials let the role in, as the roles are by then.
	holds func(catalog.Reader) bool
}

// demandOf gives a name that cannot log in by password a decoy, so that it fails as a wrong password does.
func (s *Server) demandOf(reader catalog.Reader, user string) demand {
	admin, role := reader.RoleByID(catalog.Admin), cmp.Or(reader.Role(user), &catalog.Role{})
	if s.adminCredentials != nil && role == admin {
		return demand{role.ID, *s.adminCredentials, func(catalog.Reader) bool { return true }}
	}
	credentials := auth.Decoy(admin.DecoySeed, user)
	stored, known := auth.ParseVerifier(role.Verifier)
	if known {
		credentials = stored
	}
	return demand{role.ID, credentials, func(later catalog.Reader) bool {
		now := later.RoleByID(role.ID)
		return known && now != nil && now.Verifier == role.Verifier && !now.Expired(time.Now())
	}}
}

// Verify checks a password that was sent as it is, by a peer that CheckPeer lets by.
func (s *Server) Verify(roles catalog.Reader, user, password string) (catalog.RoleID, bool) {
	d := s.demandOf(roles, user)
	return d.role, auth.Matches(d.credentials, password) && d.holds(roles)
}

// authenticate returns the role that the client claims to be, if it proves that.
// While admin has no password, no other role without one is asked either.
func (c *conn) authenticate(user string, roles func() catalog.Reader) (catalog.RoleID, error) {
	if err := c.server.CheckPeer(c.socket.RemoteAddr()); err != nil {
		return 0, err
	}
	reader := roles()
	if role := reader.Role(user); c.server.IsOpen(reader) && (role == nil || role.Verifier == "") {
		if err := c.server.CheckAccount(c.socket); err != nil {
			return 0, err
		}
		if role == nil {
			return 0, sqlerr.New(sqlerr.InvalidAuthorizationSpecification, `role "%s" does not exist`, user).
				WithHint("Connect as %[1]s, for example with psql -U %[1]s.", AdminRole)
		}
		return role.ID, nil
	}
	d := c.server.demandOf(reader, user)
	// The client may have stalled while its password was changed.
	return d.role, c.checkPassword(user, d.credentials, func() bool { return d.holds(roles()) })
}

// checkPassword runs a SCRAM exchange, which ends well if the credentials still hold by then.
func (c *conn) checkPassword(user string, credentials scram.StoredCredentials, hold func() bool) error {
	// As in PostgreSQL, the name in the exchange is ignored: the start-up message has named the user.
	verifier, err := scram.SHA256.NewServer(func(string) (scram.StoredCredentials, error) { return credentials, nil })
	if err != nil {
		return err
	}
	offer, binding := []string{mechanismSCRAM}, scram.ChannelBinding{}
	if c.encrypted && c.server.binding.IsSupported() {
		offer, binding = []string{mechanismSCRAMPlus, mechanismSCRAM}, c.server.binding
	}
	var first pgproto3.SASLInitialResponse
	if err := c.ask(&pgproto3.AuthenticationSASL{AuthMechanisms: offer}, &first); err != nil {
		return err
	}
	if first.AuthMechanism != mechanismSCRAM && first.AuthMechanism != offer[0] {
		return violation("client selected an invalid SASL authentication mechanism")
	}
	bound := len(first.Data) > 0 && first.Data[0] == 'p'
	exchange := verifier.NewConversationWithChannelBinding(binding)
	challenge, err := exchange.Step(string(first.Data))
	if err != nil || bound != (first.AuthMechanism == mechanismSCRAMPlus) {
		return violation("malformed SCRAM message")
	}
	var proof pgproto3.SASLResponse
	if err := c.ask(&pgproto3.AuthenticationSASLContinue{Data: []byte(challenge)}, &proof); err != nil {
		return err
	}
	signature, err := exchange.Step(string(proof.Data))
	if err != nil || !exchange.Valid() || !hold() {
		return sqlerr.New(sqlerr.InvalidPassword, `password authentication failed for user "%s"`, user).
			WithHint("Check the role's name and password. The first role is %s, with the server's GATEWAY_ADMIN_PASSWORD.", AdminRole)
	}
	c.out.send(&pgproto3.AuthenticationSASLFinal{Data: []byte(signature)})
	return nil
}

func (c *conn) ask(question pgproto3.BackendMessage, answer pgproto3.FrontendMessage) error {
	c.out.send(question)
	c.out.flush()
	if _, err := c.in.next(loginMessages); err != nil {
		return err
	}
	return c.in.decode(answer)
}
