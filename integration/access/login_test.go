package access

import (
	"errors"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"

	"acidgate/integration/harness"
	"acidgate/integration/peer"
)

// login returns why a server turns a role away, with the role's name left out, or nil.
func login(t *testing.T, server *harness.Server, role, password string) *pgconn.PgError {
	t.Helper()
	conn, err := pgconn.Connect(t.Context(), as(server.URL(), role, password))
	var refused *pgconn.PgError
	if errors.As(err, &refused) {
		refused.Message = strings.ReplaceAll(refused.Message, role, "")
		return refused
	}
	if err != nil {
		t.Fatal(err)
	}
	_ = conn.Close(t.Context())
	return nil
}

func expectLogin(t *testing.T, server *harness.Server, role, password, code string) {
	t.Helper()
	if err := login(t, server, role, password); err == nil && code != "" || err != nil && err.Code != code {
		t.Errorf("%s with %q: got %v, want %q", role, password, err, code)
	}
}

// challenge returns the salt and the iterations that a name is given.
func challenge(t *testing.T, server *harness.Server, role string) string {
	socket, err := net.Dial("tcp", server.Addr())
	if err != nil {
		t.Fatal(err)
	}
	defer socket.Close()
	client := pgproto3.NewFrontend(socket, socket)
	client.Send(&pgproto3.StartupMessage{ProtocolVersion: pgproto3.ProtocolVersion30, Parameters: map[string]string{"user": role}})
	client.Send(&pgproto3.SASLInitialResponse{AuthMechanism: "SCRAM-SHA-256", Data: []byte("n,,n=,r=abcdefgh")})
	for err = client.Flush(); err == nil; {
		var message pgproto3.BackendMessage
		message, err = client.Receive()
		if answer, ok := message.(*pgproto3.AuthenticationSASLContinue); ok {
			_, salt, _ := strings.Cut(string(answer.Data), ",s=")
			return salt
		}
	}
	t.Fatal(err)
	return ""
}

func TestPasswords(t *testing.T) {
	const secret = "hunter2 é"
	server := harness.StartWith(t, harness.Config{Password: password})
	admin := connect(t, server, "admin")
	admin.run(`CREATE USER ann PASSWORD '` + secret + `'; CREATE USER bare; CREATE USER late PASSWORD 'pw' VALID UNTIL '2001-01-01';
		CREATE ROLE staff PASSWORD 'pw'; CREATE USER barred PASSWORD 'pw'; REVOKE CONNECT ON CATALOG hive FROM PUBLIC; GRANT CONNECT ON CATALOG hive TO ann, bare`)
	expectLogin(t, server, "ann", secret, "")
	expectLogin(t, server, "staff", password, "28000")
	expectLogin(t, server, "barred", password, "42501")
	wrong := login(t, server, "ann", password)
	for _, role := range []string{"stranger", "bare", "late"} {
		if got := login(t, server, role, password); got == nil || wrong == nil || wrong.Code != "28P01" || *got != *wrong {
			t.Errorf("%s gets %+v, and a wrong password %+v", role, got, wrong)
		}
	}
	admin.fails("ALTER ROLE admin PASSWORD 'other'", "55000")
	admin.fails("ALTER ROLE admin NOLOGIN", "42501")
	admin.fails("ALTER ROLE ann PASSWORD 'md5"+strings.Repeat("0", 32)+"'", "0A000")

	// No result, error, log or file has a password, and none but the metadata a verifier.
	watcher := connect(t, server, "admin")
	admin.run("ALTER ROLE ann PASSWORD '" + secret + "'")
	shown := watcher.run("SELECT query FROM pg_stat_activity")
	for _, relation := range []string{"pg_roles", "pg_authid", "pg_shadow", "pg_user"} {
		shown += watcher.run("SELECT * FROM " + relation)
	}
	admin.run("CREATE ROLE unset; SET ROLE ann")
	if got := admin.run("SELECT count(*) FROM pg_authid WHERE rolpassword IS NULL"); got != watcher.run("SELECT 0::bigint") {
		t.Errorf("an ordinary role learns which roles have no password: %s", got)
	}
	admin.run("RESET ROLE")
	for _, mistake := range []string{"CREATE USER x PASSWORD hunter2", "CREATE USER x PASSWORD 'hunter2", "CREATE USER x PASWORD 'a' 'hunter2'", "ALTER USER ann 'hunter2'"} {
		shown += admin.try(mistake).Err.Message
	}
	if shown += server.Log(); strings.Contains(shown, "hunter2") || strings.Contains(shown, "SCRAM-SHA-256$") {
		t.Errorf("a password shows in %s", shown)
	}
	genuine, decoy := challenge(t, server, "ann"), challenge(t, server, "stranger")
	server.Stop()
	err := filepath.WalkDir(server.Dir, func(path string, _ fs.DirEntry, err error) error {
		if content, _ := os.ReadFile(path); strings.Contains(string(content), "hunter2") {
			t.Errorf("%s has a password", path)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}

	server.Password = ""
	server.Restart()
	expectLogin(t, server, "bare", "", "")
	expectLogin(t, server, "ann", "guess", "28P01")
	connect(t, server, "admin").run("ALTER ROLE admin PASSWORD 'stored'; ALTER ROLE ann PASSWORD NULL")
	expectLogin(t, server, "admin", "stored", "")
	for _, role := range []string{"admin", "bare", "stranger"} {
		expectLogin(t, server, role, password, "28P01")
	}
	expectLogin(t, server, "ann", secret, "28P01")
	if again := challenge(t, server, "stranger"); again != decoy || len(decoy) != len(genuine) || decoy == challenge(t, server, "other") {
		t.Errorf("the challenges tell who exists: %q for a role, and %q and then %q for none", genuine, decoy, again)
	}
}

func TestConnectionLimits(t *testing.T) {
	server := harness.Start(t, "--set", "max_connections=4", "--set", "superuser_reserved_connections=1")
	connect(t, server, "admin").expect("CREATE USER ann CONNECTION LIMIT 1; CREATE USER bob; SHOW max_connections", "4")
	ann := connect(t, server, "ann")
	ann.run("SELECT 1")
	expectLogin(t, server, "ann", "", "53300")
	connect(t, server, "bob").run("SELECT 1")
	expectLogin(t, server, "bob", "", "53300")
	connect(t, server, "admin").run("SELECT 1")
	expectLogin(t, server, "admin", "", "53300")

	ann.clients.Disconnect("")
	harness.Eventually(t, "a free slot", func() bool { return login(t, server, "admin", "") == nil })
}

func TestPsql(t *testing.T) {
	program, server := peer.Program(t, "psql"), harness.StartWith(t, harness.Config{Password: password})
	psql := func(url, input, command string) string {
		cmd := exec.Command(program, "-XAt", "-R", "\n", "-d", url, "-c", command)
		// Without a terminal, psql reads a password from its input.
		cmd.Stdin, cmd.SysProcAttr = strings.NewReader(input), &syscall.SysProcAttr{Setsid: true}
		output, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%s: %v\n%s", command, err, output)
		}
		return string(output)
	}
	connect(t, server, "admin").run(`CREATE USER ann PASSWORD 'pw' CONNECTION LIMIT 9; CREATE SCHEMA shop AUTHORIZATION ann; CREATE TABLE t (a int);
		GRANT SELECT ON t TO ann WITH GRANT OPTION; GRANT CREATE ON DATABASE hive TO ann; GRANT USAGE ON SCHEMA shop TO PUBLIC;
		CREATE TABLE closed (a int); ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO ann; ALTER ROLE ann SET lock_timeout = 5000`)
	psql(as(server.URL(), "ann", password), "fresh\nfresh\n", `\password`)
	expectLogin(t, server, "ann", password, "28P01")
	for command, want := range map[string]string{
		`\du`:   "ann|9 connections",
		`\dp t`: "public|t|table|admin=arwdDxt/admin\nann=r*/admin|",
		`\dn+`:  "shop|ann|ann=UC/ann\n=U/ann|",
		`\l+`:   "=Tc/admin\nadmin=CTc/admin\nann=C/admin",
		`\ddp`:  "admin||table|admin=arwdDxt/admin\nann=r/admin",
		`\drds`: "ann||lock_timeout=5000",
		`\dt+`:  "public|closed|table|admin|permanent|orc||",
	} {
		if got := psql(as(server.URL(), "ann", "fresh"), "", command); !strings.Contains(got, want) {
			t.Errorf("%s: got %q, want %q in it", command, got, want)
		}
	}
}
