package meta

// Badger's files are inspected before Badger opens them. On meeting damage it
// would end the process, or cut a log short and remove tables without a word.

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/dgraph-io/badger/v4"
	"github.com/dgraph-io/badger/v4/table"
)

// The extensions of Badger's files.
const (
	tableExt    = ".sst"
	logExt      = ".mem"
	valueLogExt = ".vlog"
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// files are the names of Badger's files, by extension. MANIFEST and the like have none.
type files map[string][]string

func (d *database) list() (files, error) {
	entries, err := os.ReadDir(d.dir)
	found := files{}
	for _, e := range entries {
		found[filepath.Ext(e.Name())] = append(found[filepath.Ext(e.Name())], e.Name())
	}
	return found, err
}

// absent reports whether no store has ever been in the directory.
func (f files) absent() bool {
	return len(f[tableExt])+len(f[logExt])+len(f[editLogExt]) == 0 && !slices.Contains(f[""], badger.ManifestFilename)
}

func (d *database) path(name string) string { return filepath.Join(d.dir, name) }

// inspect removes what a crash left empty, and fails if a file is damaged.
// With cutLogs, it lets Badger end a log at the damage.
func (d *database) inspect(cutLogs bool) (files, error) {
	if err := d.removeEmptyLogs(); err != nil {
		return nil, fmt.Errorf("could not open metadata directory %q: %w", d.dir, err)
	}
	found, err := d.list()
	if err != nil || found.absent() {
		return found, err
	}
	for _, name := range found[valueLogExt] {
		if start, err := readStart(d.path(name), logHeaderBytes); err != nil {
			return nil, err
		} else if !isLogHeader(start) {
			return nil, d.damage("the value log %s has a bad header", name)
		}
	}
	logged := map[uint64]bool{}
	var broken error
	for _, name := range found[logExt] {
		content, err := os.ReadFile(d.path(name))
		if err != nil {
			return nil, err
		}
		if !isLogHeader(content) {
			return nil, d.damage("the log %s has a bad header", name)
		}
		// Each write is synced before the next begins, so a crash tears only the last.
		if sound, later := readLog(content, logged); later > 1 && !cutLogs {
			broken = d.behind("the log %s is damaged at byte %d, before the last %d writes", name, sound, later)
		}
	}
	if err := d.inspectKeyRegistry(); err != nil {
		return nil, err
	}
	if err := d.inspectManifest(found[tableExt], logged); err != nil {
		return nil, err
	}
	return found, broken
}

func isSystemError(err error) bool {
	_, ok := errors.AsType[*fs.PathError](err)
	return ok
}

func (d *database) inspectKeyRegistry() error {
	// Badger's errors do not tell a file that cannot be read from one that is damaged.
	if _, err := os.ReadFile(d.path(badger.KeyRegistryFileName)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if _, err := badger.OpenKeyRegistry(badger.KeyRegistryOptions{Dir: d.dir, ReadOnly: true}); err != nil {
		return d.damage("%s cannot be read", badger.KeyRegistryFileName).WithHint("That file holds no data. Remove it, and start again.")
	}
	return nil
}

// inspectManifest checks the list of tables, and each table. logged has the numbers of the writes in the logs.
func (d *database) inspectManifest(tables []string, logged map[uint64]bool) error {
	f, err := os.Open(d.path(badger.ManifestFilename))
	if errors.Is(err, fs.ErrNotExist) {
		return d.damage("%s is missing", badger.ManifestFilename)
	} else if err != nil {
		return err
	}
	defer f.Close()
	manifest, _, err := badger.ReplayManifestFile(f, 0, d.options())
	if isSystemError(err) {
		return err
	} else if err != nil {
		return d.damage("%s cannot be read: %v", badger.ManifestFilename, err)
	}
	var lastID, lastWrite uint64
	for id := range manifest.Tables {
		written, err := d.inspectTable(id)
		if err != nil {
			return err
		}
		lastID, lastWrite = max(lastID, id), max(lastWrite, written)
	}
	// A crash can leave a table that is not listed, but never one with writes that no other file has.
	for _, name := range tables {
		if id, ok := table.ParseFileID(name); ok && id > lastID {
			if written, err := d.inspectTable(id); err == nil && written > lastWrite && !logged[written] {
				return d.damage("%s is cut short, and does not list %s", badger.ManifestFilename, name)
			}
		}
	}
	return nil
}

// inspectTable checks a table's index and all its blocks, and returns the number of its last write.
func (d *database) inspectTable(id uint64) (lastWrite uint64, err error) {
	name := table.IDToFilename(id)
	content, err := os.ReadFile(d.path(name))
	if errors.Is(err, fs.ErrNotExist) {
		return 0, d.damage("%s is missing", name)
	} else if err != nil {
		return 0, err
	}
	defer func() {
		if recover() != nil || err != nil {
			err = d.damage("%s does not match its checksums", name)
		}
	}()
	opts := d.options()
	t, err := table.OpenInMemoryTable(content, id, &table.Options{
		BlockSize: opts.BlockSize, Compression: opts.Compression, ChkMode: opts.ChecksumVerificationMode,
	})
	if err != nil {
		return 0, err
	}
	return t.MaxVersion(), t.VerifyChecksum()
}

// inspectTables checks the tables of a Badger that is open, and may be merging them.
func (v *view) inspectTables(ctx context.Context) error {
	for _, t := range v.badger.Tables() {
		if err := ctx.Err(); err != nil {
			return err
		}
		_, err := v.db.inspectTable(t.ID)
		if err != nil && slices.ContainsFunc(v.badger.Tables(), func(now badger.TableInfo) bool { return now.ID == t.ID }) {
			return err
		}
	}
	return nil
}

// A log starts with the id of an encryption key, which is 0, and 12 random bytes.
// Each entry has two bytes of flags; the lengths of its key and its value, and an
// expiry, as varints; the key; the value; and a checksum of all that. The last entry of
// a write has a key that starts with endOfWrite, and the write's number in decimal.
const (
	logHeaderBytes = 20
	endOfWrite     = "!badger!txn"
	// endHeaderBytes is what comes before the key of such an entry.
	endHeaderBytes = 5
)

func isLogHeader(content []byte) bool {
	return len(content) >= logHeaderBytes && binary.BigEndian.Uint64(content) == 0
}

// readLog returns how many bytes of a log are sound, and how many writes end
// after those. It adds the numbers of all its writes to logged.
func readLog(content []byte, logged map[uint64]bool) (sound, later int) {
	for sound = logHeaderBytes; ; {
		_, size := logEntry(content[sound:])
		if size == 0 {
			break
		}
		sound += size
	}
	for at := logHeaderBytes; ; at++ {
		i := bytes.Index(content[at:], []byte(endOfWrite))
		if i < 0 {
			return sound, later
		}
		at += i
		value, _ := logEntry(content[at-endHeaderBytes:])
		if number, err := strconv.ParseUint(string(value), 10, 64); err == nil {
			if logged[number] = true; at > sound {
				later++
			}
		}
	}
}

// logEntry returns the value and the size of the entry that b starts with, or the size 0.
func logEntry(b []byte) (value []byte, size int) {
	var fields [3]uint64
	size = 2
	for i := range fields {
		var n int
		if fields[i], n = binary.Uvarint(b[min(size, len(b)):]); n <= 0 || fields[i] > uint64(len(b)) {
			return nil, 0
		}
		size += n
	}
	start := size + int(fields[0])
	end := start + int(fields[1])
	if end+crc32.Size > len(b) || crc32.Checksum(b[:end], castagnoli) != binary.BigEndian.Uint32(b[end:]) {
		return nil, 0
	}
	return b[start:end], end + crc32.Size
}
