// Package upgrade opens data directories and backups that earlier formats left. Each is an
// archive in testdata, beside the script that made it.
package upgrade

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"acidgate/integration/harness"
)

func TestFormat1(t *testing.T) {
	server := harness.StartWith(t, harness.Config{Dir: unpack(t, "testdata/format1.tar.gz")})
	const orders = "SELECT * FROM shop.orders ORDER BY id"

	// All that the script made is there.
	expect(t, server.URL(),
		orders, "1|acme|11.00 3|initech|30.00 4|nobody|40.00",
		"SELECT * FROM visits ORDER BY id", "1|/|2026-01-01 3|/b|2026-01-03",
		"SELECT * FROM classic ORDER BY n", "1 2",
		"INSERT INTO visits (page, day) VALUES ('/c', '2026-01-02') RETURNING id", "4",
		"INSERT INTO shop.orders VALUES (3, 'twice', 1)", "23505",
		"INSERT INTO shop.orders VALUES (9, 'owes', -1)", "23514")
	reader := url.URL{Scheme: "postgres", User: url.UserPassword("reader", "opens"), Host: server.Addr(), Path: "hive"}
	expect(t, reader.String(), "SELECT id FROM shop.large ORDER BY id", "3 4", orders, "42501")

	// What format 2 adds works on it. Version 8 was the table's last, and a compaction took the files of 4.
	expect(t, server.URL(),
		"SELECT * FROM shop.orders FOR SYSTEM_VERSION AS OF 4", "55000",
		"ALTER TABLE shop.orders SET TBLPROPERTIES ('history.retention'='1 day', 'write.buffer'='true')", "",
		"ALTER TABLE shop.orders ADD COLUMN paid boolean DEFAULT true", "",
		"UPDATE shop.orders SET paid = false WHERE id = 3", "",
		"ALTER TABLE shop.orders COMPACT 'major' AND WAIT", "",
		"DELETE FROM shop.orders WHERE id = 1", "")
	server.Kill()
	server.Restart()
	expect(t, server.URL(),
		orders, "3|initech|30.00|f 4|nobody|40.00|t",
		"SELECT * FROM shop.orders FOR SYSTEM_VERSION AS OF 8 ORDER BY id", "1|acme|11.00 3|initech|30.00 4|nobody|40.00",
		"SELECT id, _change_type FROM table_changes('shop.orders', 8) ORDER BY _version, 2", "3|delete 3|insert 1|delete")
	if out, err := harness.Command(t, "check", "--url", server.URL()).CombinedOutput(); err != nil {
		t.Errorf("gateway check: %v\n%s", err, out)
	}
}

// expect takes pairs of a statement and its rows or SQLSTATE.
func expect(t *testing.T, address string, pairs ...string) {
	t.Helper()
	conn := harness.Connect(t, address).PgConn()
	for i := 0; i < len(pairs); i += 2 {
		result := conn.ExecParams(t.Context(), pairs[i], nil, nil, nil, nil).Read()
		var got []string
		for _, row := range result.Rows {
			got = append(got, string(bytes.Join(row, []byte("|"))))
		}
		if refusal, ok := errors.AsType[*pgconn.PgError](result.Err); ok {
			got = []string{refusal.Code}
		} else if result.Err != nil {
			t.Fatal(result.Err)
		}
		if strings.Join(got, " ") != pairs[i+1] {
			t.Errorf("%s\n got %q (%v)\nwant %q", pairs[i], got, result.Err, pairs[i+1])
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func gunzip(t *testing.T, path string) []byte {
	t.Helper()
	packed, err := os.ReadFile(path)
	must(t, err)
	stream, err := gzip.NewReader(bytes.NewReader(packed))
	must(t, err)
	content, err := io.ReadAll(stream)
	must(t, err)
	return content
}

// unpack gives the files the modes that they had.
func unpack(t *testing.T, path string) string {
	t.Helper()
	dir, archive := t.TempDir(), tar.NewReader(bytes.NewReader(gunzip(t, path)))
	for {
		entry, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return dir
		}
		must(t, err)
		name := filepath.Join(dir, entry.Name)
		if entry.Typeflag == tar.TypeDir {
			must(t, os.MkdirAll(name, 0o700))
		} else {
			content, err := io.ReadAll(archive)
			must(t, err)
			must(t, os.WriteFile(name, content, 0o600))
		}
		must(t, os.Chmod(name, entry.FileInfo().Mode().Perm()))
	}
}
