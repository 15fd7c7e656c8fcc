package meta

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"
	"time"

	"acidgate/acid/catalog"
	"acidgate/sql/types"
)

// recordKind is a kind of record, with the live type that it stores.
type recordKind struct {
	name         string
	live, record reflect.Type
	store, load  func(any) any
}

func kindOf[Live, Record any](name string, store func(*Live) *Record, load func(*Record) *Live) recordKind {
	return recordKind{
		name, reflect.TypeFor[Live](), reflect.TypeFor[Record](),
		func(live any) any { return store(live.(*Live)) }, func(record any) any { return load(record.(*Record)) },
	}
}

// ownKind is for a record that other packages use as it is.
func ownKind[Record any](name string) recordKind {
	same := func(r *Record) *Record { return r }
	return kindOf(name, same, same)
}

var recordKinds = []recordKind{
	kindOf("catalog", func(c *catalog.Catalog) *catalogRecord { return (*catalogRecord)(c) }, func(r *catalogRecord) *catalog.Catalog { return (*catalog.Catalog)(r) }),
	kindOf("database", func(d *catalog.Database) *databaseRecord { return (*databaseRecord)(d) }, func(r *databaseRecord) *catalog.Database { return (*catalog.Database)(r) }),
	kindOf("table", recordOfTable, (*tableRecord).live),
	kindOf("role", recordOfRole, (*roleRecord).live),
	kindOf("rights", recordOfRights, (*rightsRecord).live),
	kindOf("file", recordOfFile, (*fileRecord).live),
	ownKind[schemaRecord]("schema"),
	ownKind[Directory]("directory"),
	ownKind[Event]("timeline"),
	ownKind[Compaction]("compaction"),
	ownKind[AnnouncePublication]("publication"),
	ownKind[Counter]("counter"),
	ownKind[Hold]("hold"),
	ownKind[Outside]("outside"),
	ownKind[lockRecord]("lock"),
}

// notStored are the fields that no record carries, on purpose.
var notStored = []string{"meta.Event.State", "catalog.Table.Kind"}

// fill gives every field below v a value. Only booleans may stay zero, and with a nil r none does.
func fill(t *testing.T, v reflect.Value, r *rand.Rand, next *int64) {
	*next++
	switch {
	case v.Type() == reflect.TypeFor[time.Time]():
		v.Set(reflect.ValueOf(time.Unix(1_700_000_000+*next, 5000).UTC()))
	case v.Type() == reflect.TypeFor[types.Type]():
		v.Set(reflect.ValueOf(types.Type{Kind: types.Array, Elem: &types.Type{Kind: types.Numeric, Declared: true, Precision: 12, Scale: 2, MinScale: 2}}))
	case v.Kind() == reflect.Struct:
		for i := range v.NumField() {
			if field := v.Type().Field(i); !slices.Contains(notStored, fmt.Sprint(v.Type(), ".", field.Name)) {
				fill(t, reflect.NewAt(field.Type, v.Field(i).Addr().UnsafePointer()).Elem(), r, next)
			}
		}
		if table, ok := v.Addr().Interface().(*catalog.Table); ok {
			table.Kind = catalog.SequenceRelation // It follows from the other fields.
		}
	case v.Kind() == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(t, v.Elem(), r, next)
	case v.Kind() == reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		fill(t, v.Index(0), r, next)
	case v.Kind() == reflect.Map:
		key, value := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
		fill(t, key, r, next)
		fill(t, value, r, next)
		v.Set(reflect.MakeMap(v.Type()))
		v.SetMapIndex(key, value)
	case v.Kind() == reflect.Bool:
		v.SetBool(r == nil || r.IntN(2) == 0)
	case v.Kind() == reflect.String:
		v.SetString(fmt.Sprint("s", *next))
	case v.CanInt():
		v.SetInt(*next)
	case v.CanUint():
		v.SetUint(uint64(*next))
	default:
		t.Fatalf("cannot fill a %v", v.Type())
	}
}

// A field that is added to a live type fails this test until its record carries it.
func TestRecordsCarryEveryField(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for _, kind := range recordKinds {
		for range 16 {
			live, record := reflect.New(kind.live), reflect.New(kind.record).Interface()
			fill(t, live.Elem(), r, new(int64))
			stored, err := json.Marshal(kind.store(live.Interface()))
			must(t, err)
			must(t, json.Unmarshal(stored, record))
			if got := kind.load(record); !reflect.DeepEqual(got, live.Interface()) {
				t.Fatalf("the record of a %s loses a field:\n stored %+v\n loaded %+v", kind.name, live.Interface(), got)
			}
		}
	}
}

// The golden files are what releases have stored. A field may be added to one, and none may change.
func TestRecordsKeepTheirStoredForm(t *testing.T) {
	for _, kind := range recordKinds {
		content, err := os.ReadFile(filepath.Join("testdata", "records", kind.name+".jsonl"))
		must(t, err)
		first := true
		for golden := range bytes.Lines(content) {
			record := reflect.New(kind.record)
			decoder := json.NewDecoder(bytes.NewReader(golden))
			decoder.DisallowUnknownFields()
			must(t, decoder.Decode(record.Interface()))
			if first {
				requireSet(t, record.Elem(), kind.name)
			}
			first = false
			got, err := json.Marshal(kind.store(kind.load(record.Interface())))
			if err != nil || !bytes.Equal(got, bytes.TrimSpace(golden)) {
				t.Errorf("a %s is stored as\n%s, %v; want\n%s", kind.name, got, err, golden)
			}
		}
	}
}

// requireSet fails unless every field below v has a value.
func requireSet(t *testing.T, v reflect.Value, path string) {
	switch {
	case v.IsZero():
		t.Errorf("the first line of the golden file has no value for %s", path)
	case v.Type() == reflect.TypeFor[time.Time](), v.Type() == reflect.TypeFor[types.Type]():
	case v.Kind() == reflect.Struct:
		for i := range v.NumField() {
			if name := v.Type().Field(i).Name; !slices.Contains(notStored, fmt.Sprint(v.Type(), ".", name)) {
				requireSet(t, v.Field(i), path+"."+name)
			}
		}
	case v.Kind() == reflect.Pointer:
		requireSet(t, v.Elem(), path)
	case v.Kind() == reflect.Slice:
		requireSet(t, v.Index(0), path)
	case v.Kind() == reflect.Map:
		requireSet(t, v.MapIndex(v.MapKeys()[0]), path)
	}
}
