package meta

import (
	"encoding/json"
	"testing"

	"acidgate/acid/catalog"
)

func TestARecordGivesARelationItsKind(t *testing.T) {
	for stored, want := range map[string]catalog.RelationKind{
		`{"View":null}`:                 catalog.TableRelation,
		`{"View":{"Query":"SELECT 1"}}`: catalog.ViewRelation,
		`{"View":{"Query":"","Relations":null},"Sequence":{"Start":1}}`: catalog.SequenceRelation,
	} {
		var record tableRecord
		must(t, json.Unmarshal([]byte(stored), &record))
		live := record.live()
		if live.Kind != want || live.IsView() != (live.View != nil) {
			t.Errorf("%s is loaded as %+v", stored, live)
		}
		if again := recordOfTable(live); (again.View == nil) != (record.View == nil) {
			t.Errorf("%s is stored again as %+v", stored, again)
		}
	}
}
