package meta

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"acidgate/acid/catalog"
	"acidgate/acid/memtable"
	"acidgate/acid/state"
	"acidgate/acid/table/manifest"
)

func filled[T any](t *testing.T) *T {
	v := new(T)
	fill(t, reflect.ValueOf(v).Elem(), nil, new(int64))
	return v
}

func roundTrip(t *testing.T, edit Edit, head *state.State) []byte {
	t.Helper()
	encoded, err := encodeEdits([]Edit{edit})
	must(t, err)
	if decoded, err := decodeEdits(encoded, head); err != nil || !reflect.DeepEqual(decoded, []Edit{edit}) {
		t.Errorf("a %T does not survive its encoding: %v", edit, err)
	}
	for size := 1; size < len(encoded); size += 1 + size/8 {
		if _, err := decodeEdits(encoded[:size], head); err == nil {
			t.Errorf("the first %d bytes of a %T pass for a whole one", size, edit)
		}
	}
	return encoded
}

func TestEditsCarryEveryField(t *testing.T) {
	for kind, example := range jsonEdits {
		if kind == rawKind {
			continue
		}
		edit := reflect.New(reflect.TypeOf(example)).Elem()
		fill(t, edit, nil, new(int64))
		roundTrip(t, edit.Interface().(Edit), nil)
	}
	c := &state.Commit{Instant: time.Unix(1, 2).UTC(), User: "ann", Tables: []state.TableChange{filled[state.Write](t), filled[state.Flush](t)}}
	c.Definitions = []catalog.Change{*filled[catalog.Change](t)}
	roundTrip(t, commitEdit{c}, nil)
}

// Each line of the golden file has a kind and an edit, as a release has stored it.
func TestEditsKeepTheirStoredForm(t *testing.T) {
	content, err := os.ReadFile("testdata/edits.txt")
	must(t, err)
	missing := maps.Clone(jsonEdits)
	delete(missing, rawKind)
	for line := range bytes.Lines(content) {
		var kind editKind
		name, golden, _ := bytes.Cut(bytes.TrimSpace(line), []byte(" "))
		_, err := fmt.Sscan(string(name), &kind)
		must(t, err)
		stored := encoder{data: []byte{byte(kind)}}
		stored.bytes(golden)
		edits, err := decodeEdits(stored.data, nil)
		must(t, err)
		if got, err := encodeEdits(edits); err != nil || !bytes.Equal(got, stored.data) {
			t.Errorf("got %q, %v; want %s", got, err, line)
		}
		delete(missing, kind)
	}
	for _, edit := range missing {
		t.Errorf("the golden file has no %T", edit)
	}
}

func TestCommitsAndRunsKeepTheirStoredForm(t *testing.T) {
	table, input := &catalog.Table{ID: 1}, &manifest.File{Path: "in", Kind: manifest.Delta}
	head, _ := (&state.State{Catalog: new(catalog.Set)}).Apply(&state.Commit{
		Definitions: []catalog.Change{{Table: table}}, Tables: []state.TableChange{&state.Write{Table: 2, Added: []*manifest.File{input}}},
	})
	w, err := memtable.LoadWrite(table, 7, 2, []byte{0, 1, 1, 'p', 0, 1, 0, 0})
	must(t, err)
	files := []*manifest.File{{Path: "f", Kind: manifest.Base, Rows: 3}}
	c := &state.Commit{Instant: time.Unix(1_700_000_000, 5).UTC(), User: "ann", Definitions: []catalog.Change{{DropRole: 20000}}, Tables: []state.TableChange{
		&state.Buffered{Table: 1, Operation: "INSERT", Write: w, Partitions: []string{"q"}},
		&state.Compaction{Table: 2, ID: 9, Operation: "MAJOR", Inputs: []*manifest.File{input}, Outputs: files},
		&state.Flush{Table: 3, Through: 4, Files: files},
		&state.Write{
			Table: 4, Operation: "MERGE", WriteIDs: []manifest.WriteID{5, 6}, Listed: map[string][]*manifest.File{"l": files},
			Replaced: []string{"r"}, Partitions: map[string]bool{"new": true, "gone": false}, Added: files,
		},
	}}
	lines := []string{"commit " + hex.EncodeToString(roundTrip(t, commitEdit{c}, head))}
	_, effect := head.Apply(c)
	put := func(key, value []byte) { lines = append(lines, fmt.Sprintf("%q %x", key, value)) }
	for i, o := range effect.Outcomes {
		var runs tableRuns
		runs.add(effect, &effect.Outcomes[i], put)
		runs.putAll(o.Table, put)
	}
	golden, err := os.ReadFile("testdata/commit.txt")
	if want := strings.Split(strings.TrimSpace(string(golden)), "\n"); err != nil || !slices.Equal(lines, want) {
		t.Errorf("%v; got\n%s", err, strings.Join(lines, "\n"))
	}
}
