package hms

import (
	"slices"
	"strings"

	"acidgate/acid/catalog"
	"acidgate/acid/state"
	"acidgate/acid/table/manifest"
	"acidgate/sql/sqlerr"
)

// permit refuses a use of a table in which a client would misread it, or get
// past one of its rules.
func (s *Service) permit(def *catalog.Table, use Use) error {
	if !def.IsTable() {
		return sqlerr.New(sqlerr.WrongObjectType, "%q is not a table", def.Name)
	}
	if err := s.checkAsShown(def); err != nil {
		return err
	}
	data := s.Data(def)
	if use != Exclusive {
		if err := checkReadable(def, s.URI(def.Location), data); err != nil {
			return err
		}
	}
	if use == Insert || use == Update {
		if err := CheckInsertable(def); err != nil {
			return err
		}
	}
	if use == Delete || use == Update {
		return checkDeletable(def, data)
	}
	return nil
}

func refusal(verb string, def *catalog.Table, format string, args ...any) *sqlerr.Error {
	return sqlerr.New(sqlerr.FeatureNotSupported, "a metastore client cannot %s table %q: "+format, append([]any{verb, def.Name}, args...)...)
}

// checkReadable goes by Trino, which passes over hidden paths, and finds the
// columns of files by their places.
func checkReadable(def *catalog.Table, uri string, data state.Table) error {
	if strings.Contains(uri, "/_") || strings.Contains(uri, "/.") {
		return refusal("use", def, "a part of its location %q starts with _ or ., so it would seem empty", uri).
			WithHint("Move it with ALTER TABLE ... MOVE TO.")
	}
	if anyFile(data, func(f *manifest.File) bool { return len(f.Aborted) > 0 }) {
		return refusal("use", def, "its files hold rows of aborted writes among the others").WithHint("Run ALTER TABLE ... COMPACT 'major' first.")
	}
	if anyFile(data, func(f *manifest.File) bool { return f.CrossBucketDeletes }) {
		return refusal("use", def, "some of its deletes lie in the file of another bucket than their rows").WithHint("Run ALTER TABLE ... COMPACT 'major' first.")
	}
	if anyFile(data, func(f *manifest.File) bool { return f.Misleads(def) }) {
		return refusal("use", def, "its files hold the columns in other places, or with other names or types, than its definition, or lack one that has a default").
			WithHint("%s", rewriting(def))
	}
	return nil
}

// rewriting says how to have all of a table's files written anew.
func rewriting(def *catalog.Table) string {
	switch {
	case def.External:
		return "Copy the rows to a new table with CREATE TABLE AS."
	case def.Transactional:
		return "Run ALTER TABLE ... COMPACT 'major' AND WAIT through the gateway first."
	}
	return "Rewrite it through the gateway first, with INSERT OVERWRITE TABLE ... SELECT * FROM the table itself."
}

func anyFile(data state.Table, test func(*manifest.File) bool) bool {
	for _, p := range data.Partitions.All() {
		if slices.ContainsFunc(p.Files, test) {
			return true
		}
	}
	return false
}

// CheckInsertable refuses a table whose rules an examination of files does not cover.
func CheckInsertable(def *catalog.Table) error {
	bypass := func(what, name string) error {
		return refusal("write", def, "it would bypass %s %q", what, name).WithHint("Write it through the gateway.")
	}
	for _, c := range def.Checks {
		if !c.Unenforced {
			return bypass("check constraint", c.Name)
		}
	}
	if keys := def.EnforcedKeys(); len(keys) > 0 {
		return bypass("unique constraint", keys[0].Name)
	}
	for _, c := range def.Columns {
		if c.Identity == catalog.Always {
			return bypass("the sequence of identity column", c.Name)
		}
	}
	return nil
}

// checkDeletable refuses a table on which Trino's UPDATE loses or doubles rows.
func checkDeletable(def *catalog.Table, data state.Table) error {
	if anyFile(data, func(f *manifest.File) bool { return f.StatementBits }) {
		return refusal("update or delete from", def, "some of its rows have statement numbers in their ids").
			WithHint("Write it through the gateway, or renumber its rows with INSERT OVERWRITE.")
	}
	return nil
}
