package sql

import (
	"reflect"
	"testing"
)

func TestPostgresStatementsHaveTheirOwnTypes(t *testing.T) {
	for text, want := range map[string]Statement{
		"START TRANSACTION READ ONLY":     &Begin{Start: true, Modes: []TransactionMode{{"transaction_read_only", "1"}}},
		"END AND CHAIN":                   &Commit{Chain: true},
		"ROLLBACK TO a":                   &RollbackTo{Name: "a"},
		"SET LOCAL search_path TO a, 1.5": &SetVariable{Name: "search_path", Local: true, Values: []string{"a", "1.5"}},
		"SET TIME ZONE INTERVAL '2' HOUR": &SetVariable{Name: "timezone", Values: []string{"2"}, Interval: true, Qualified: true},
		"RESET ALL":                       &SetVariable{Action: ResetAll},
		"MOVE BACKWARD ALL FROM c":        &Fetch{Cursor: "c", Move: true, Direction: Backward, Count: AllRows},
		"FETCH LAST FROM c":               &Fetch{Cursor: "c", Direction: Absolute, Count: -1},
		"DISCARD TEMPORARY":               &Discard{Target: DiscardTemporary},
		"COMMIT PREPARED 'a'":             &Unsupported{Feature: "two-phase commit"},
		"LISTEN a":                        &Unsupported{Feature: "LISTEN"},
	} {
		want.setText(text)
		if got := parseOne(t, text); !reflect.DeepEqual(got, want) {
			t.Errorf("%s\n got %+v\nwant %+v", text, got, want)
		}
	}
}
