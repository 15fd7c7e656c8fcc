package exec

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"acidgate/acid/catalog"
	"acidgate/acid/catalog/auth"
	"acidgate/planner"
	"acidgate/sql/sqlerr"
)

func TestEveryKindOfStatementHasAnEntryWithARule(t *testing.T) {
	entries := map[string]*entry{}
	for kind, e := range registry {
		entries[kind.Elem().Name()] = e
	}
	files, _ := filepath.Glob("../sql/*.go")
	declaration, found := regexp.MustCompile(`type (\w+) struct ?\{\s+source\b`), 0
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for _, match := range declaration.FindAllStringSubmatch(string(text), -1) {
			found++
			if e := entries[match[1]]; e == nil {
				t.Errorf("sql.%s has no entry in the registry", match[1])
			} else if e.open == (e.rule != nil) {
				t.Errorf("sql.%s must either have a rule or be open", match[1])
			}
		}
	}
	if found != len(registry) {
		t.Errorf("found %d statements in package sql, and %d entries", found, len(registry))
	}
}

func TestAKindWithoutARuleIsForAdministrators(t *testing.T) {
	const ann = catalog.FirstOID + 1
	set := new(catalog.Set).Apply(catalog.Change{Role: &catalog.Role{ID: ann, Name: "ann"}})
	c := &Command{entry: &entry{}}
	if err := c.authorize(&planner.Env{Subject: auth.As(set, ann)}); !sqlerr.Is(err, sqlerr.InsufficientPrivilege) {
		t.Errorf("ann got %v, want 42501", err)
	}
	if err := c.authorize(&planner.Env{Subject: auth.As(set, catalog.Admin)}); err != nil {
		t.Errorf("admin got %v", err)
	}
}
