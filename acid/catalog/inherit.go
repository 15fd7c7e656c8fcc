package catalog

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

// BufferKey is the property that lets a table's small commits rest in the write buffer.
const BufferKey = "write.buffer"

// BufferMode is a value of that property.
type BufferMode string

// A table buffers its small commits while they come quickly, always, or never.
const (
	BufferAuto   BufferMode = "auto"
	BufferAlways BufferMode = "true"
	BufferNever  BufferMode = "false"
)

// inheritable has the properties that a table takes from its database, its catalog
// or the server. Each tests a value, and says what one must be.
var inheritable = map[string]struct {
	valid  func(string) bool
	wanted string
}{
	RetentionKey: {
		func(value string) bool { _, ok := ParseRetention(value); return ok },
		"an interval of up to 100 years with its unit, such as '7 days' or '90 minutes', or 'none'",
	},
	BufferKey: {
		func(value string) bool {
			return slices.Contains([]BufferMode{BufferAuto, BufferAlways, BufferNever}, BufferMode(value))
		},
		"auto, true or false",
	},
}

// IsInherited reports whether tables inherit the property with that key, in lower case.
func IsInherited(key string) bool {
	_, found := inheritable[key]
	return found
}

// Defaults are the server's values of the properties that are inherited.
type Defaults Properties

// Set checks and keeps the value of a key that IsInherited.
func (d Defaults) Set(key, value string) error {
	if rule := inheritable[key]; !rule.valid(value) {
		return fmt.Errorf("%q is not %s", value, rule.wanted)
	}
	d[key] = value
	return nil
}

// of returns the value that holds for a table: its own, or else that of its
// database, its catalog or the server. A temporary table belongs to none of those.
func (d Defaults) of(r Reader, t *Table, key string) string {
	if t == nil || !t.Transactional {
		return ""
	}
	if own := t.Properties[key]; own != "" || t.Temporary {
		return own
	}
	// Databases and catalogs once took any value unchecked.
	set := func(p Properties) bool { return p[key] != "" && inheritable[key].valid(p[key]) }
	if db := r.DatabaseByID(t.Database); db != nil {
		if set(db.Properties) {
			return db.Properties[key]
		}
		if c := r.CatalogByID(db.Catalog); c != nil && set(c.Properties) {
			return c.Properties[key]
		}
	}
	return d[key]
}

// Retention returns how long a version of a table stays readable after the next
// has replaced it. It is 0 for a nil table.
func (d Defaults) Retention(r Reader, t *Table) (retention time.Duration) {
	if value := d.of(r, t, RetentionKey); value != "" {
		retention, _ = ParseRetention(value)
	}
	return retention
}

// BufferMode returns when a table's small commits go to its write buffer. Other
// systems read a classic table's files without asking, so it never buffers.
func (d Defaults) BufferMode(r Reader, t *Table) BufferMode {
	if t == nil || !t.Transactional {
		return BufferNever
	}
	return cmp.Or(BufferMode(d.of(r, t, BufferKey)), BufferAuto)
}
