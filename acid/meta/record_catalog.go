package meta

import (
	"time"

	"acidgate/acid/catalog"
	"acidgate/sql/types"
)

// The records of definitions. Their tags are the stored format, and every later
// release must read them; testdata/records has an example of each. A record that
// is converted to its live type does not compile unless both have the same fields.

type catalogRecord struct {
	ID         catalog.ID         `json:"ID"`
	Name       string             `json:"Name"`
	Comment    string             `json:"Comment"`
	Properties catalog.Properties `json:"Properties"`
	Secrets    catalog.Secrets    `json:"Secrets"`
}

type databaseRecord struct {
	ID         catalog.ID         `json:"ID"`
	Catalog    catalog.ID         `json:"Catalog"`
	Name       string             `json:"Name"`
	Comment    string             `json:"Comment"`
	Location   string             `json:"Location"`
	Properties catalog.Properties `json:"Properties"`
	Secrets    catalog.Secrets    `json:"Secrets"`
	Temporary  bool               `json:"Temporary,omitempty"`
}

// tableRecord is a table's if View is nil. A sequence's has Sequence, and an empty View.
type tableRecord struct {
	ID               catalog.ID         `json:"ID"`
	Database         catalog.ID         `json:"Database"`
	Name             string             `json:"Name"`
	Comment          string             `json:"Comment"`
	Columns          []columnRecord     `json:"Columns"`
	PartitionColumns int                `json:"PartitionColumns"`
	Bucketing        *bucketingRecord   `json:"Bucketing"`
	Checks           []checkRecord      `json:"Checks"`
	Keys             []keyRecord        `json:"Keys,omitempty"`
	Transactional    bool               `json:"Transactional"`
	External         bool               `json:"External,omitempty"`
	AbortedWrites    []int64            `json:"AbortedWrites,omitempty"`
	Location         string             `json:"Location"`
	Properties       catalog.Properties `json:"Properties"`
	Secrets          catalog.Secrets    `json:"Secrets"`
	Created          time.Time          `json:"Created"`
	Move             catalog.ID         `json:"Move,omitempty"`
	Temporary        bool               `json:"Temporary,omitempty"`
	OnCommit         catalog.OnCommit   `json:"OnCommit,omitempty"`
	LastColumnID     catalog.ColumnID   `json:"LastColumnID"`
	Shape            catalog.Shape      `json:"Shape,omitempty"`
	PlainShape       catalog.Shape      `json:"PlainShape,omitempty"`
	FileFormat       string             `json:"FileFormat,omitempty"`
	View             *viewRecord        `json:"View"`
	Sequence         *sequenceRecord    `json:"Sequence,omitempty"`
}

// schemaRecord is a table's definition from some version on.
type schemaRecord struct {
	tableRecord
	// Committed is the instant of that version. Format 1 did not record it.
	Committed time.Time `json:"Committed,omitzero"`
}

type columnRecord struct {
	ID          catalog.ColumnID `json:"ID"`
	Name        string           `json:"Name"`
	Type        types.Type       `json:"Type"`
	NotNull     bool             `json:"NotNull"`
	Default     string           `json:"Default"`
	Sequences   []catalog.ID     `json:"Sequences,omitempty"`
	Identity    catalog.Identity `json:"Identity,omitempty"`
	Comment     string           `json:"Comment"`
	Collation   types.Collation  `json:"Collation,omitempty"`
	Since       catalog.Shape    `json:"Since,omitempty"`
	Initial     *string          `json:"Initial,omitempty"`
	NoOldValues bool             `json:"Unfilled,omitempty"`
}

type bucketingRecord struct {
	Columns  []catalog.ColumnID `json:"Columns"`
	Count    int                `json:"Count"`
	Version  int                `json:"Version"`
	SortedBy []sortColumnRecord `json:"SortedBy"`
}

type sortColumnRecord struct {
	Column     catalog.ColumnID `json:"Column"`
	Descending bool             `json:"Descending"`
}

type checkRecord struct {
	Name       string `json:"Name"`
	Expr       string `json:"Expr"`
	Unenforced bool   `json:"Unenforced,omitempty"`
	Comment    string `json:"Comment,omitempty"`
}

type keyRecord struct {
	Name             string             `json:"Name"`
	Kind             catalog.KeyKind    `json:"Kind"`
	Columns          []catalog.ColumnID `json:"Columns"`
	NullsNotDistinct bool               `json:"NullsNotDistinct,omitempty"`
	Unenforced       bool               `json:"Unenforced,omitempty"`
	Rely             bool               `json:"Rely,omitempty"`
	References       *referenceRecord   `json:"References,omitempty"`
	Index            *indexRecord       `json:"Index,omitempty"`
	Comment          string             `json:"Comment,omitempty"`
	IndexComment     string             `json:"IndexComment,omitempty"`
}

type referenceRecord struct {
	Table   catalog.ID         `json:"Table"`
	Columns []catalog.ColumnID `json:"Columns"`
}

type indexRecord struct {
	Method    string   `json:"Method"`
	Elements  []string `json:"Elements"`
	Predicate string   `json:"Predicate,omitempty"`
}

type viewRecord struct {
	Query     string                        `json:"Query"`
	Relations map[string]catalog.ID         `json:"Relations"`
	Widths    map[catalog.ID]int            `json:"Widths"`
	Known     map[catalog.ID][]columnRecord `json:"Known,omitempty"`
}

type sequenceRecord struct {
	Type      types.Type       `json:"Type"`
	Start     int64            `json:"Start"`
	Increment int64            `json:"Increment"`
	Min       int64            `json:"Min"`
	Max       int64            `json:"Max"`
	Cache     int64            `json:"Cache"`
	Cycle     bool             `json:"Cycle"`
	Counter   catalog.ID       `json:"Counter"`
	Owner     catalog.ID       `json:"Owner,omitempty"`
	Column    catalog.ColumnID `json:"Column,omitempty"`
	Identity  bool             `json:"Identity,omitempty"`
}

func recordOfTable(t *catalog.Table) *tableRecord {
	r := &tableRecord{
		ID: t.ID, Database: t.Database, Name: t.Name, Comment: t.Comment,
		Columns: recordsOfColumns(t.Columns), PartitionColumns: t.PartitionColumns,
		Checks: each(t.Checks, func(c catalog.Check) checkRecord { return checkRecord(c) }), Keys: each(t.Keys, recordOfKey),
		Transactional: t.Transactional, External: t.External, AbortedWrites: t.AbortedWrites,
		Location: t.Location, Properties: t.Properties, Secrets: t.Secrets, Created: t.Created, Move: t.Move,
		Temporary: t.Temporary, OnCommit: t.OnCommit, LastColumnID: t.LastColumnID, Shape: t.Shape, PlainShape: t.PlainShape, FileFormat: t.FileFormat,
		Sequence: (*sequenceRecord)(t.Sequence),
	}
	if b := t.Bucketing; b != nil {
		r.Bucketing = &bucketingRecord{
			Columns: b.Columns, Count: b.Count, Version: b.Version,
			SortedBy: each(b.SortedBy, func(c catalog.SortColumn) sortColumnRecord { return sortColumnRecord(c) }),
		}
	}
	if t.IsSequence() {
		r.View = &viewRecord{}
	}
	if v := t.View; v != nil {
		r.View = &viewRecord{Query: v.Query, Relations: v.Relations, Widths: v.Widths, Known: eachValue(v.Known, recordsOfColumns)}
	}
	return r
}

func (r *tableRecord) live() *catalog.Table {
	t := &catalog.Table{
		ID: r.ID, Database: r.Database, Name: r.Name, Comment: r.Comment,
		Columns: liveColumns(r.Columns), PartitionColumns: r.PartitionColumns,
		Checks: each(r.Checks, func(c checkRecord) catalog.Check { return catalog.Check(c) }), Keys: each(r.Keys, keyRecord.live),
		Transactional: r.Transactional, External: r.External, AbortedWrites: r.AbortedWrites,
		Location: r.Location, Properties: r.Properties, Secrets: r.Secrets, Created: r.Created, Move: r.Move,
		Temporary: r.Temporary, OnCommit: r.OnCommit, LastColumnID: r.LastColumnID, Shape: r.Shape, PlainShape: r.PlainShape, FileFormat: r.FileFormat,
		Sequence: (*catalog.Sequence)(r.Sequence),
	}
	if b := r.Bucketing; b != nil {
		t.Bucketing = &catalog.Bucketing{
			Columns: b.Columns, Count: b.Count, Version: b.Version,
			SortedBy: each(b.SortedBy, func(c sortColumnRecord) catalog.SortColumn { return catalog.SortColumn(c) }),
		}
	}
	switch {
	case r.Sequence != nil:
		t.Kind = catalog.SequenceRelation
	case r.View != nil:
		t.Kind = catalog.ViewRelation
	}
	// A sequence is stored with an empty view.
	if v := r.View; v != nil && v.Query != "" {
		t.View = &catalog.View{Query: v.Query, Relations: v.Relations, Widths: v.Widths, Known: eachValue(v.Known, liveColumns)}
	}
	return t
}

func recordsOfColumns(columns []catalog.Column) []columnRecord {
	return each(columns, func(c catalog.Column) columnRecord { return columnRecord(c) })
}

func liveColumns(records []columnRecord) []catalog.Column {
	return each(records, func(c columnRecord) catalog.Column { return catalog.Column(c) })
}

func recordOfKey(k catalog.Key) keyRecord {
	return keyRecord{
		Name: k.Name, Kind: k.Kind, Columns: k.Columns, NullsNotDistinct: k.NullsNotDistinct, Unenforced: k.Unenforced, Rely: k.Rely,
		References: (*referenceRecord)(k.References), Index: (*indexRecord)(k.Index), Comment: k.Comment, IndexComment: k.IndexComment,
	}
}

func (k keyRecord) live() catalog.Key {
	return catalog.Key{
		Name: k.Name, Kind: k.Kind, Columns: k.Columns, NullsNotDistinct: k.NullsNotDistinct, Unenforced: k.Unenforced, Rely: k.Rely,
		References: (*catalog.Reference)(k.References), Index: (*catalog.Index)(k.Index), Comment: k.Comment, IndexComment: k.IndexComment,
	}
}

// each converts the elements of a slice. Nil stays nil, and empty stays empty.
func each[From, To any](from []From, convert func(From) To) []To {
	if from == nil {
		return nil
	}
	to := make([]To, len(from))
	for i := range from {
		to[i] = convert(from[i])
	}
	return to
}

// eachValue is each for a map.
func eachValue[K comparable, From, To any](from map[K]From, convert func(From) To) map[K]To {
	if from == nil {
		return nil
	}
	to := make(map[K]To, len(from))
	for key, value := range from {
		to[key] = convert(value)
	}
	return to
}
