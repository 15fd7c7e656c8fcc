package backup

import (
	"archive/tar"
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"acidgate/integration/harness"
	"acidgate/integration/peer"
)

// rewrite returns an archive with changed entries, and the checksum that the format asks for.
func rewrite(t *testing.T, archive []byte, change func(h *tar.Header, content []byte) []byte) []byte {
	var out bytes.Buffer
	r, w := tar.NewReader(bytes.NewReader(archive)), tar.NewWriter(&out)
	for {
		h, err := r.Next()
		if errors.Is(err, io.EOF) {
			must(t, w.Close())
			return out.Bytes()
		}
		must(t, err)
		content, err := io.ReadAll(r)
		must(t, err)
		content = change(h, content)
		h.Size = int64(len(content))
		if must(t, w.WriteHeader(h)); h.Name == "sha256" {
			content = fmt.Appendf(nil, "%x\n", sha256.Sum256(out.Bytes()))
		}
		_, err = w.Write(content)
		must(t, err)
	}
}

func TestArchives(t *testing.T) {
	g := start(t, "")
	g.run("CREATE TABLE t AS SELECT 1 AS k", "CREATE ROLE ann LOGIN PASSWORD 'x'")
	name := filepath.Join(t.TempDir(), "backup.tar")
	cmd := harness.Command(t, "backup")
	cmd.Env = append(cmd.Env, "GATEWAY_URL="+g.URL(), "GATEWAY_OUT="+name, "GATEWAY_WITH_DATA=true")
	must(t, cmd.Run())
	good, err := os.ReadFile(name)
	must(t, err)
	if info, _ := os.Stat(name); info.Mode() != 0o600 {
		t.Errorf("the backup has mode %v", info.Mode())
	}

	t.Run("tar lists it", func(t *testing.T) {
		listing, err := exec.Command(peer.Program(t, "tar"), "-tf", name).CombinedOutput()
		must(t, err)
		says(t, string(listing), "manifest.json\nmeta/000001\n", "/delta_0000001_0000001_0000/bucket_00000\nsha256\n")
	})

	t.Run("a bad one is refused", func(t *testing.T) {
		flipped := func(at int) []byte { return slices.Concat(good[:at], []byte{good[at] ^ 1}, good[at+1:]) }
		replaced := func(from, to string) []byte {
			return rewrite(t, good, func(_ *tar.Header, content []byte) []byte { return bytes.Replace(content, []byte(from), []byte(to), 1) })
		}
		renamed := func(kind byte, to string) []byte {
			return rewrite(t, good, func(h *tar.Header, content []byte) []byte {
				if !strings.HasSuffix(h.Name, "_orc_acid_version") {
					return content
				}
				h.Name, h.Typeflag = to, kind
				return nil
			})
		}
		for _, c := range []struct {
			archive []byte
			want    string
		}{
			{nil, "not a backup"},
			{good[:len(good)/2], "cut short"},
			{good[:len(good)-2048], "cut short"},
			{good[:len(good)-1], "cut short"},
			{flipped(bytes.Index(good, []byte("SCRAM"))), "does not match its checksum"},
			{flipped(bytes.LastIndex(good, []byte("ORC"))), "does not match its checksum"},
			{slices.Concat(good, good), "other bytes follow"},
			{replaced(`"backup_format": `, `"backup_format": 9`), "archive format 91"},
			{replaced(`"metadata_format": `, `"metadata_format": 9`), "metadata format 9"},
			{renamed(tar.TypeReg, "tables/1/../../../../escaped"), "no backup has an entry"},
			{renamed(tar.TypeReg, "secret.key"), "no backup has an entry"},
			{renamed(tar.TypeSymlink, "tables/1/link"), "no backup has an entry"},
			{replaced(`"path":"delta_0`, `"path":"../../0`), "it names the file"},
			{replaced(`"location":"warehouse/`, `"location":"../../abc/`), "must lie under the data directory"},
			{replaced(`"location":"warehouse/`, `"location":"meta/abcd/`), "the server's own directories"},
		} {
			dir := t.TempDir()
			must(t, os.WriteFile(filepath.Join(dir, "in"), c.archive, 0o600))
			says(t, fails(t, "restore", "--data", filepath.Join(dir, "data"), "--in", filepath.Join(dir, "in")), c.want)
			if left, _ := os.ReadDir(dir); len(left) != 1 {
				t.Errorf("refusing with %q left %v", c.want, left)
			}
		}
	})

	t.Run("a failure keeps the last backup", func(t *testing.T) {
		says(t, fails(t, "backup", "--url", strings.Replace(g.URL(), "admin", "ann:x", 1), "--out", name), "permission denied")
		says(t, fails(t, "backup", "--url", g.URL(), "--out", name, "--keep", "5"), "is not a duration")
		says(t, fails(t, "backup", "--url", g.URL(), "--out", filepath.Dir(name)), "not a regular file")
		flipByte(t, g.path("t/delta_0000001_0000001_0000/bucket_00000"))
		says(t, fails(t, "backup", "--url", g.URL(), "--out", name, "--with-data", "--keep", "1h"), "no backup was written", "checksum mismatch")
		g.want("SHOW BACKUPS")
		if now, _ := os.ReadFile(name); !bytes.Equal(now, good) || len(filesIn(filepath.Dir(name))) != 1 {
			t.Errorf("the backup has changed, or has company: %q", filesIn(filepath.Dir(name)))
		}
	})
}
