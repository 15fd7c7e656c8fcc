package meta

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"acidgate/acid/catalog"
	"acidgate/sql/sqlerr"
)

// modelled is a store in a data directory, and a map of the records that it should have.
type modelled struct {
	*Store
	t       *testing.T
	root    string
	random  *rand.Rand
	records map[string]string
	// lowest is the least number that a new key gets.
	lowest int64
}

func newModelled(t *testing.T) *modelled {
	m := &modelled{t: t, root: t.TempDir(), random: rand.New(rand.NewPCG(1, 2)), records: map[string]string{}}
	m.reopen()
	t.Cleanup(m.shut)
	return m
}

func openIn(root string) (*Store, error) {
	return Open(filepath.Join(root, "meta"), Options{Mark: filepath.Join(root, MarkFile)})
}

func (m *modelled) shut() {
	if m.Store != nil {
		must(m.t, m.Close())
		m.Store = nil
	}
}

// reopen has Badger put its memtable in a table.
func (m *modelled) reopen() {
	m.t.Helper()
	m.shut()
	var err error
	m.Store, err = openIn(m.root)
	must(m.t, err)
}

func (m *modelled) randomKey() []byte {
	if id := catalog.ID(m.random.IntN(3)); m.random.IntN(2) == 0 {
		return spaceTimeline.numbered(id, m.lowest+m.random.Int64N(700))
	}
	return spaceTimeline.named(3, "a/path/of/a/file"[:m.random.IntN(12)]+fmt.Sprint(m.random.IntN(30)))
}

// change makes some writes, none of which is a commit, with a checkpoint after each.
func (m *modelled) change(writes, changes int) {
	for range writes {
		m.log(1, changes)
		must(m.t, m.checkpoint(true))
	}
}

// log is change without the checkpoints.
func (m *modelled) log(writes, changes int) {
	for range writes {
		b := new(rawEdit)
		for range changes {
			if key := m.randomKey(); m.random.IntN(4) == 0 {
				b.remove(key)
				delete(m.records, string(key))
			} else {
				m.records[string(key)] = fmt.Sprint(m.random.Uint64())
				b.put(key, []byte(m.records[string(key)]))
			}
		}
		must(m.t, m.Write(b))
	}
}

func recordsOf(s *Store) (map[string]string, error) {
	all := map[string]string{}
	return all, s.scan(spaceTimeline.key(), nil, true, func(key, value []byte) error {
		all[string(key)] = string(value)
		return nil
	})
}

// image is the files of a data directory. That of an open store is what a kill would leave.
type image map[string][]byte

// imageOf reads until two passes agree, since Badger may be replacing files meanwhile.
func imageOf(t *testing.T, root string) (last image) {
	for {
		next := readImage(t, root)
		if last != nil && maps.EqualFunc(last, next, bytes.Equal) {
			return next
		}
		last = next
	}
}

func readImage(t *testing.T, root string) image {
	files := image{}
	for _, pattern := range []string{MarkFile, "meta/*"} {
		names, _ := filepath.Glob(filepath.Join(root, pattern))
		for _, name := range names {
			content, err := os.ReadFile(name)
			if os.IsNotExist(err) {
				return nil
			}
			must(t, err)
			// Badger's files are mostly empty at their ends.
			files[name[len(root)+1:]] = content[:min(len(content), len(bytes.TrimRight(content, "\x00"))+64)]
		}
	}
	return files
}

// with returns an image that has other content in a file, or with nil lacks it.
func (im image) with(name string, content []byte) image {
	changed := maps.Clone(im)
	if changed[name] = content; content == nil {
		delete(changed, name)
	}
	return changed
}

func (im image) write(t *testing.T) (root string) {
	root = t.TempDir()
	must(t, os.Mkdir(filepath.Join(root, "meta"), 0o700))
	for name, content := range im {
		must(t, os.WriteFile(filepath.Join(root, name), content, 0o600))
	}
	return root
}

func (im image) named(t *testing.T, ext string) string {
	for _, name := range slices.Sorted(maps.Keys(im)) {
		if strings.HasSuffix(name, ext) {
			return name
		}
	}
	t.Fatalf("there is no %s file", ext)
	return ""
}

// records opens the image. A refusal must say how to recover, and leave the tables.
func (im image) records(t *testing.T) (map[string]string, error) {
	t.Helper()
	root := im.write(t)
	s, err := openIn(root)
	if err == nil {
		defer s.Close()
		return recordsOf(s)
	}
	if !errors.Is(err, ErrDamaged) && !errors.Is(err, ErrBehind) || !sqlerr.Is(err, sqlerr.DataCorrupted) || sqlerr.From(err).Hint == "" {
		t.Errorf("an unclear refusal: %v", err)
	}
	left := imageOf(t, root)
	for name := range im {
		if _, ok := left[name]; !ok && strings.HasSuffix(name, tableExt) {
			t.Errorf("%s was removed by a start that was refused: %v", name, err)
		}
	}
	return nil, err
}

func flipped(content []byte, bit int) []byte {
	content = bytes.Clone(content)
	content[bit/8] ^= 1 << (bit % 8)
	return content
}

func TestDamagedFilesGiveAllRecordsOrARefusal(t *testing.T) {
	m := newModelled(t)
	m.change(10, 150)
	m.reopen()
	m.change(20, 10)
	m.log(20, 10)
	killed := imageOf(t, m.root)
	m.shut()
	for state, whole := range map[string]image{"killed": killed, "stopped": imageOf(t, m.root)} {
		random := rand.New(rand.NewPCG(3, 4))
		for _, name := range slices.Sorted(maps.Keys(whole)) {
			content := whole[name]
			if len(content) == 0 {
				continue
			}
			variants := map[string][]byte{"missing": nil, "empty": {}, "cut in half": content[:len(content)/2], "cut by a byte": content[:len(content)-1]}
			flips := 2
			if ext := filepath.Ext(name); ext == tableExt || ext == logExt || ext == editLogExt || strings.HasSuffix(name, "MANIFEST") {
				flips = 12
			}
			for i := range flips {
				// Half of them are in the last bytes, where a table has its index.
				bit := len(content)*8 - 1 - random.IntN(8*min(len(content), []int{len(content), 200}[i%2]))
				variants[fmt.Sprint("flipped at bit ", bit)] = flipped(content, bit)
			}
			for how, content := range variants {
				if got, err := whole.with(name, content).records(t); err == nil && !maps.Equal(got, m.records) {
					t.Errorf("%s, with %s %s: opened with %d records that are not the %d written", state, name, how, len(got), len(m.records))
				}
			}
		}
	}
}

func TestTornLastWriteRecoversByItself(t *testing.T) {
	m := newModelled(t)
	m.log(5, 10)
	before, want := imageOf(t, m.root), maps.Clone(m.records)
	m.log(1, 100)
	after := imageOf(t, m.root)
	log := after.named(t, editLogExt)
	start, end := len(before[log])-64, len(after[log])-64
	for _, lost := range [][2]int{{start, end}, {start + 3, end}, {(start + end) / 2, end}, {end - 8, end}, {start, start + 512}, {start + 512, start + 1024}} {
		torn := bytes.Clone(after[log])
		clear(torn[lost[0]:lost[1]])
		// It was never acknowledged, so the mark has not seen it.
		for _, mark := range [][]byte{before[MarkFile], nil} {
			if got, err := after.with(log, torn).with(MarkFile, mark).records(t); err != nil || !maps.Equal(got, want) {
				t.Errorf("without bytes %v of the last write: %d records, %v", lost, len(got), err)
			}
		}
		if _, err := after.with(log, torn).records(t); !errors.Is(err, ErrBehind) {
			t.Errorf("without bytes %v of an acknowledged write: %v", lost, err)
		}
	}
}

func TestTornCheckpointRecoversFromTheLog(t *testing.T) {
	m := newModelled(t)
	m.change(5, 10)
	m.log(1, 100)
	before := imageOf(t, m.root)
	must(t, m.checkpoint(true))
	after := imageOf(t, m.root)
	log, edits := after.named(t, logExt), before.named(t, editLogExt)
	start, end := len(before[log])-64, len(after[log])-64
	for _, lost := range [][2]int{{start, end}, {start + 3, end}, {(start + end) / 2, end}, {end - 8, end}, {start, start + 512}, {start + 512, start + 1024}} {
		torn := bytes.Clone(after[log])
		clear(torn[lost[0]:lost[1]])
		if got, err := after.with(log, torn).with(edits, before[edits]).records(t); err != nil || !maps.Equal(got, m.records) {
			t.Errorf("without bytes %v of the checkpoint: %d records, %v", lost, len(got), err)
		}
		if _, err := after.with(log, torn).records(t); !errors.Is(err, ErrBehind) {
			t.Errorf("without bytes %v of a checkpoint that had ended: %v", lost, err)
		}
	}
}

func TestDamageInsideALogIsRefusedWithoutAMark(t *testing.T) {
	m := newModelled(t)
	m.change(20, 10)
	m.log(20, 10)
	killed := imageOf(t, m.root).with(MarkFile, nil)
	for _, log := range []string{killed.named(t, logExt), killed.named(t, editLogExt)} {
		if _, err := killed.with(log, flipped(killed[log], 2*len(killed[log]))).records(t); !errors.Is(err, ErrBehind) {
			t.Errorf("%s: got %v", log, err)
		}
	}
}

func TestMissingFileOfTheLogIsRefusedWithoutAMark(t *testing.T) {
	m := newModelled(t)
	m.log(5, 10)
	must(t, m.rotate(true))
	m.log(5, 10)
	whole := imageOf(t, m.root).with(MarkFile, nil)
	if got, err := whole.records(t); err != nil || !maps.Equal(got, m.records) {
		t.Fatalf("got %d records, %v", len(got), err)
	}
	if _, err := whole.with(whole.named(t, editLogExt), nil).records(t); !errors.Is(err, ErrBehind) {
		t.Errorf("got %v", err)
	}
}

func TestOlderMetadataIsRefusedUntilTheLossIsAccepted(t *testing.T) {
	m := newModelled(t)
	m.change(5, 10)
	m.log(5, 10)
	older, want := imageOf(t, m.root), maps.Clone(m.records)
	m.change(5, 10)
	newer := imageOf(t, m.root)
	root := older.with(MarkFile, newer[MarkFile]).write(t)
	mark := filepath.Join(root, MarkFile)
	refused := func(when string) {
		t.Helper()
		if _, err := openIn(root); !errors.Is(err, ErrBehind) {
			t.Fatalf("%s: %v", when, err)
		}
	}
	refused("at first")
	s := open(t, filepath.Join(root, "meta"), Options{Mark: mark, Behind: true})
	for range 20 {
		must(t, s.Write(PutHold{&Hold{}}))
	}
	must(t, s.Close())
	refused("after more writes than were lost")
	must(t, RemoveMark(mark))
	accepted := imageOf(t, root)
	if got, err := accepted.records(t); err != nil || !maps.Equal(got, want) {
		t.Fatalf("got %d records, %v", len(got), err)
	}
}

// Badger merges what it can read of a damaged table, and then no checksum shows the loss.
func TestDamageUnderARunningStore(t *testing.T) {
	for _, merged := range []bool{false, true} {
		m := newModelled(t)
		m.change(10, 300)
		m.reopen()
		must(t, m.checkpoint(true))
		whole := imageOf(t, m.root)
		name := whole.named(t, tableExt)
		f, err := os.OpenFile(filepath.Join(m.root, name), os.O_WRONLY, 0)
		must(t, err)
		// The digits of a value are literals, so the block can still be decompressed.
		at := len(whole[name]) / 2
		at += slices.Min(slices.DeleteFunc(offsetsOf(whole[name][at:], m.records), func(i int) bool { return i < 0 }))
		_, err = f.WriteAt([]byte{whole[name][at] ^ 1}, int64(at))
		must(t, errors.Join(err, f.Close()))
		if merged {
			// This leaves a second table, which Badger then merges with the first.
			must(t, m.db.closeBadger())
			must(t, m.db.openBadger())
			for _, err := os.Stat(f.Name()); err == nil; _, err = os.Stat(f.Name()) {
				time.Sleep(time.Millisecond)
			}
			if got, err := recordsOf(m.Store); !errors.Is(err, ErrDamaged) {
				t.Errorf("a scan gave %d of %d records, and %v", len(got), len(m.records), err)
			}
			snapshot, release, err := m.Snapshot(t.Context())
			must(t, err)
			if err := snapshot.Export(nil, func([]byte) error { return nil }); !errors.Is(err, ErrDamaged) {
				t.Errorf("an export gave %v", err)
			}
			release()
		}
		if err := m.Verify(t.Context()); !errors.Is(err, ErrDamaged) {
			t.Errorf("merged %v: Verify gave %v", merged, err)
		}
		if err := m.Sync(); !sqlerr.Is(err, sqlerr.DataCorrupted) {
			t.Errorf("merged %v: a write gave %v", merged, err)
		}
		m.shut()
		if _, err := openIn(m.root); !errors.Is(err, ErrDamaged) {
			t.Errorf("merged %v: the next start gave %v", merged, err)
		}
	}
}

func offsetsOf(content []byte, records map[string]string) (offsets []int) {
	for _, value := range records {
		offsets = append(offsets, bytes.Index(content, []byte(value)))
	}
	return offsets
}

// Each scan agrees with a map, and fails if a record that it should pass has come or gone behind the store's back.
func TestScansAreChecked(t *testing.T) {
	m := newModelled(t)
	for round := range 200 {
		m.change(1, 20)
		start, most := m.randomKey(), 1+m.random.IntN(40)
		prefix := start[:len(spaceTimeline)+numberSize*m.random.IntN(2)]
		want := slices.DeleteFunc(slices.Sorted(maps.Keys(m.records)), func(key string) bool {
			return key < string(start) || !strings.HasPrefix(key, string(prefix))
		})
		want = want[:min(len(want), most)]
		scan := func() (got []string, err error) {
			err = m.db.read(nil, func(v *view) error {
				v.cover(m.recent, 0)
				return v.scan(prefix, start, false, func(key, _ []byte) error {
					if got = append(got, string(key)); len(got) == most {
						return errStop
					}
					return nil
				})
			})
			return got, err
		}
		if got, err := scan(); err != nil || !slices.Equal(got, want) {
			t.Fatalf("from %q got %q, %v; want %q", start, got, err, want)
		}
		if len(want) == 0 {
			continue
		}
		tamper := func(o op) { must(t, m.db.badger.Update(o.applyTo)) }
		key := want[m.random.IntN(len(want))]
		tamper(op{key: []byte(key), value: [][]byte{nil, []byte("older")}[round%2]})
		if got, err := scan(); !errors.Is(err, ErrDamaged) {
			t.Fatalf("with %q changed, got %q, %v", key, got, err)
		}
		tamper(op{key: []byte(key), value: []byte(m.records[key])})
		if _, there := m.records[string(start)]; !there {
			tamper(op{key: start, value: []byte("revived")})
			if got, err := scan(); !errors.Is(err, ErrDamaged) {
				t.Fatalf("with %q revived, got %q, %v", start, got, err)
			}
			tamper(op{key: start})
		}
	}
}

func TestAStartThatFailsDoesNotMarkWhatItReplayed(t *testing.T) {
	m := newModelled(t)
	m.log(5, 10)
	synced, acknowledged := imageOf(t, m.root), maps.Clone(m.records)
	m.log(1, 100)
	root := imageOf(t, m.root).with(MarkFile, synced[MarkFile]).write(t)
	failing := Faults{Write: func(func() error) error { return errors.ErrUnsupported }}
	if _, err := Open(filepath.Join(root, "meta"), Options{Mark: filepath.Join(root, MarkFile), Faults: failing}); !errors.Is(err, errors.ErrUnsupported) {
		t.Fatalf("the start gave %v", err)
	}
	log := synced.named(t, editLogExt)
	if got, err := imageOf(t, root).with(log, synced[log]).records(t); err != nil || !maps.Equal(got, acknowledged) {
		t.Errorf("after a loss of power: %d of %d records, %v", len(got), len(acknowledged), err)
	}
}

// After a failed sync, a record can be read until the power goes, and no later sync writes it.
func TestAReplayedGroupThatNeverReachedTheDiskLeavesNoGap(t *testing.T) {
	m := newModelled(t)
	m.log(5, 10)
	synced := imageOf(t, m.root)
	m.log(1, 100)
	root := imageOf(t, m.root).with(MarkFile, synced[MarkFile]).write(t)
	m.shut()
	var free atomic.Int64
	// This is room for the last group, and not for a checkpoint.
	free.Store(floorBytes + 32<<10)
	m.Store = open(t, filepath.Join(root, "meta"), Options{Mark: filepath.Join(root, MarkFile), Faults: Faults{FreeBytes: free.Load}})
	if free.Store(1 << 30); !m.putOff {
		t.Fatal("the checkpoint was made")
	}
	m.log(2, 10)
	killed, log := imageOf(t, root), synced.named(t, editLogExt)
	for name, im := range map[string]image{"a kill": killed, "a loss of power": killed.with(log, synced[log])} {
		if got, err := im.records(t); err != nil || !maps.Equal(got, m.records) {
			t.Errorf("after %s: %d of %d records, %v", name, len(got), len(m.records), err)
		}
	}
}
