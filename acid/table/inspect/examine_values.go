package inspect

import (
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"

	"acidgate/acid/catalog"
	"acidgate/acid/table/format"
	"acidgate/acid/table/hive"
	"acidgate/acid/table/manifest"
	"acidgate/acid/table/schema"
	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
	"acidgate/storage/datafile"
)

// checkEvents takes the identities, the writers and the operations of the next events.
func (x *examiner) checkEvents(e *examined, batch types.Batch) error {
	ids, deletes := manifest.IdentitiesOf(batch), e.Kind == manifest.DeleteDelta
	writers := batch.Columns[len(manifest.IdentityColumns)].(*array.Int64).Int64Values()
	operations := batch.Columns[len(manifest.IdentityColumns)+1].(*array.Int32).Int32Values()
	bad := func(format string, args ...any) error {
		return misfit{sqlerr.New(sqlerr.DataCorrupted, format, args...)}
	}
	for i := range batch.Rows {
		id, writer := ids.At(i), manifest.WriteID(writers[i])
		inserter, order := manifest.WriteID(id.WriteID), id.Compare(e.last)
		switch {
		case deletes && operations[i] != hive.DeleteOperation:
			return bad("it lies in a delete delta, and has an event that is no delete")
		// In a base, the update of a row by Hive 2 is all that is left of that row.
		case !deletes && operations[i] != hive.InsertOperation && (e.Kind != manifest.Base || operations[i] != hive.UpdateOperation):
			return mixedEvents(x.store, e.File)
		case writer < e.MinWriteID || writer > e.MaxWriteID:
			return bad("it has an event of write %d, which its directory's name does not cover", writer)
		case inserter < 0 || inserter > e.MaxWriteID || !deletes && inserter < e.MinWriteID:
			return bad("it names a row of write %d, which its directory's name does not cover", inserter)
		case id.Row < 0 || id.Bucket < 0 || id.Bucket>>29 > 1:
			return bad("it has the row id %d with the bucket field %d", id.Row, id.Bucket)
		case hive.BucketOf(id.Bucket) != e.Bucket && (!deletes || x.table.Bucketing != nil):
			return bad("it has an event of bucket %d", hive.BucketOf(id.Bucket))
		case e.seen > 0 && (order < 0 || order == 0 && !deletes):
			return bad("its events are not in the order of their row ids")
		}
		if e.seen == 0 {
			e.first = id
		}
		if slices.Contains(x.aborted, writer) && !slices.Contains(e.Aborted, writer) {
			e.Aborted = append(e.Aborted, writer)
		}
		e.gaps = e.gaps || writer != e.MaxWriteID || id != manifest.Identity{WriteID: int64(e.MaxWriteID), Bucket: e.first.Bucket, Row: e.first.Row + e.seen}
		e.StatementBits = e.StatementBits || !deletes && hive.HasStatement(id.Bucket)
		e.CrossBucketDeletes = e.CrossBucketDeletes || hive.BucketOf(id.Bucket) != e.Bucket
		e.last, e.seen = id, e.seen+1
	}
	return nil
}

// checkRows takes the data columns of the next rows, and widens the file's ranges.
func (x *examiner) checkRows(f *manifest.File, batch types.Batch) error {
	t, ranges := x.table, f.Ranges
	for i, c := range t.DataColumns() {
		values := batch.Columns[i]
		if c.NotNull && values.NullN() > 0 {
			return misfit{sqlerr.New(sqlerr.NotNullViolation, "column %q is NOT NULL, and it has a NULL there", c.Name)}
		}
		if err := checkStrings(c, values); err != nil {
			return err
		}
		if len(ranges) > 0 && ranges[0].Column == c.ID {
			ranges[0].Widen(&c.Type, values)
			ranges = ranges[1:]
		}
	}
	return x.checkBuckets(f, batch)
}

// checkBuckets takes rows that have at least the bucket columns.
func (x *examiner) checkBuckets(f *manifest.File, batch types.Batch) error {
	t := x.table
	if t.Bucketing == nil {
		return nil
	}
	for _, hash := range hive.HashRows(t, batch) {
		if bucket := hive.BucketOfHash(hash, t.Bucketing.Count); bucket != f.Bucket {
			return misfit{sqlerr.New(sqlerr.InvalidTableDefinition, "it is a file of bucket %d, and has a row that belongs in bucket %d", f.Bucket, bucket).
				WithHint("Check the columns of CLUSTERED BY and their types, the number of buckets, and 'bucketing_version', which is %d here.", t.Bucketing.Version)}
		}
	}
	return nil
}

// narrowerThanString reports whether a type holds one that files store as a
// string, and that not every string is a value of.
func narrowerThanString(t types.Type) bool {
	if t.IsString() {
		return t.Length > 0
	}
	return t.Kind == types.UUID || t.Kind == types.JSON || t.Kind == types.JSONB || slices.ContainsFunc(schema.PartsOf(t), narrowerThanString)
}

func checkStrings(c catalog.Column, values arrow.Array) error {
	if !narrowerThanString(c.Type) {
		return nil
	}
	for i := range values.Len() {
		if !isValueOf(c.Type, types.ValueAt(c.Type, values, i)) {
			return misfit{sqlerr.New(sqlerr.DatatypeMismatch, "its column %q has a value that is no %s, or is not spelled as the gateway spells one", c.Name, c.Type).
				WithHint("Declare it with the type string.")}
		}
	}
	return nil
}

func isValueOf(t types.Type, v types.Value) bool {
	switch {
	case v.IsNull():
		return true
	case t.IsNested():
		parts := schema.PartsOf(t)
		for i, part := range v.List() {
			if !isValueOf(parts[i%len(parts)], part) {
				return false
			}
		}
	case t.Kind == types.Char:
		return t.Length == 0 || utf8.RuneCountInString(strings.TrimRight(v.Str(), " ")) <= int(t.Length)
	case t.IsString():
		return t.Length == 0 || utf8.RuneCountInString(v.Str()) <= int(t.Length)
	case narrowerThanString(t):
		parsed, err := types.ParseText(t, v.Str(), time.UTC)
		return err == nil && parsed.Str() == v.Str()
	}
	return true
}

// checkLosses is CheckLoss for files that are taken in together.
func (x *examiner) checkLosses(files []*examined) error {
	var first *examined
	var all datafile.Loss
	for _, e := range files {
		if all |= e.lost; first == nil && e.lost&^format.AcceptedLoss(x.table) != 0 {
			first = e
		}
	}
	if first == nil {
		return nil
	}
	return format.LossError(x.table, x.store.URI(first.Path), first.lost, all)
}
