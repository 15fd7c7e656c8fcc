// Package formattest has the tests that every format.Format must pass, and a format
// that shows how little one needs.
package formattest

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"github.com/apache/arrow/go/v15/arrow/array"

	"acidgate/acid/catalog"
	"acidgate/acid/table/format"
	"acidgate/acid/table/hive"
	"acidgate/acid/table/manifest"
	"acidgate/acid/table/schema"
	"acidgate/sql/types"
	"acidgate/storage/arena"
	"acidgate/storage/datafile"
)

// Subject is a format, and how to make it write files with many row groups.
type Subject struct {
	format.Format
	Properties catalog.Properties
	// Rows is enough for several stripes of several row groups, given StripeBytes.
	Rows        int
	StripeBytes int64
}

// Run tests a format against what package format promises.
func Run(t *testing.T, s Subject) {
	rows := newSample(t, s.Properties, s.Rows)
	check(t, s.CheckProperties(rows.table))
	contents := map[string]format.Content{"rows": format.BareRows}
	if s.HoldsEvents() {
		contents["inserts"], contents["deletes"] = format.InsertEvents, format.DeleteEvents
	}
	for name, content := range contents {
		t.Run(name, func(t *testing.T) {
			options := format.WriterOptions{Content: content, MaxStripeBytes: s.StripeBytes}
			f := rows.open(t, s, options)
			checkFooter(t, f, content)
			checkFooter(t, newSample(t, s.Properties, 0).open(t, s, options), content)
			if content != format.BareRows {
				checkEvents(t, f, content)
			}
			if content == format.DeleteEvents {
				return
			}
			if len(f.Stripes) < 2 || f.Stripes[0].Groups < 2 {
				t.Fatalf("the file is too small to show anything: %+v", f.Stripes)
			}
			t.Run("values", func(t *testing.T) { checkValues(t, f) })
			t.Run("skipping", func(t *testing.T) { checkSkipping(t, f) })
			t.Run("audit", func(t *testing.T) { checkAudit(t, f) })
			t.Run("statistics", func(t *testing.T) { checkStatistics(t, f) })
		})
	}
	small := newSample(t, s.Properties, 20).open(t, s, format.WriterOptions{})
	t.Run("damage", func(t *testing.T) { checkDamage(t, s, small) })
	t.Run("failures", func(t *testing.T) { checkFailures(t, s, small) })
}

func checkFooter(t *testing.T, f *file, content format.Content) {
	if f.Rows != int64(f.rows) || !f.Own || f.NoColumns || (f.Events == nil) != (content == format.BareRows) || len(f.Fields) != len(domains) ||
		f.MemoryBytes <= 0 || f.rows > 0 && f.DecodedBytes <= 0 {
		t.Fatalf("the footer of %d rows is %+v", f.rows, f.Footer)
	}
	for i, c := range f.table.Columns {
		if field := f.Fields[i]; field.Name != c.Name || field.ID != c.ID || !field.Holds(c.Type) || field.Spelling.String() == "" {
			t.Errorf("column %s %s is stored as %+v", c.Name, c.Type, field)
		}
	}
	var next int64
	for number, info := range f.Stripes {
		for g := range info.Groups {
			first, rows := f.GroupRows(number, g, g+1)
			if first != next || rows <= 0 || f.Stride > 0 && rows > f.Stride {
				t.Fatalf("row group %d of stripe %d has %d rows from %d, and the last ended at %d", g, number, rows, first, next)
			}
			next += int64(rows)
		}
	}
	if next != f.Rows {
		t.Fatalf("the row groups have %d rows of %d", next, f.Rows)
	}
}

func checkEvents(t *testing.T, f *file, content format.Content) {
	e, operation := f.Events, int32(hive.InsertOperation)
	if content == format.DeleteEvents {
		operation = hive.DeleteOperation
	}
	if e.NotAllInserts != (content == format.DeleteEvents) {
		t.Errorf("NotAllInserts is %v", e.NotAllInserts)
	}
	for number, info := range f.Stripes {
		columns, err := f.stripe(t, number).Read(f.r, format.Selection{End: info.Groups, Columns: []int{e.WriteID, e.Bucket, e.RowID, e.Writer, e.Operation}})
		check(t, err)
		ids := manifest.IdentitiesOf(types.Batch{Columns: columns})
		for i := range int(info.Rows) {
			if id, writer := event(int(info.FirstRow) + i); ids.At(i) != id || columns[3].(*array.Int64).Value(i) != writer || columns[4].(*array.Int32).Value(i) != operation {
				t.Fatalf("event %d of stripe %d is wrong", i, number)
			}
		}
	}
}

// checkValues reads each stripe whole, and runs of its row groups and rows from several goroutines.
func checkValues(t *testing.T, f *file) {
	for number, info := range f.Stripes {
		stripe := f.stripe(t, number)
		read := func(s format.Selection, places []int, indexed bool) {
			for _, c := range places {
				if s.Columns = append(s.Columns, f.Fields[c].Column); indexed && domains[c].t.IsString() {
					s.Indexed = append(s.Indexed, f.Fields[c].Column)
				}
			}
			s.Lost = new(datafile.Loss)
			columns, err := stripe.Read(f.r, s)
			first, rows := f.GroupRows(number, s.First, s.End)
			if s.Rows > 0 {
				first, rows = first+int64(s.Skip), s.Rows
			}
			for i := 0; i < len(places) && err == nil; i++ {
				err = f.compare(places[i], first, rows, columns[i])
			}
			if err != nil || *s.Lost != 0 {
				t.Errorf("stripe %d, %+v: lost %v: %v", number, s, *s.Lost, err)
			}
		}
		var wg sync.WaitGroup
		for seed := range uint64(3) {
			wg.Go(func() {
				r, memory := rand.New(rand.NewPCG(seed, uint64(number))), new(arena.Arena)
				for range 8 {
					memory.Reset()
					first, twice := r.IntN(info.Groups), r.IntN(len(domains))
					s := format.Selection{First: first, End: first + 1 + r.IntN(info.Groups-first), Memory: memory}
					if _, rows := f.GroupRows(number, s.First, s.End); r.IntN(2) == 0 {
						s.Skip = r.IntN(rows)
						s.Rows = 1 + r.IntN(rows-s.Skip)
					}
					read(s, []int{twice, r.IntN(len(domains)), twice}, r.IntN(2) == 0)
				}
			})
		}
		read(format.Selection{End: info.Groups}, schema.DataPlaces(f.table), false)
		wg.Wait()
	}
}

// filterable returns the places of the columns that predicates can name.
func (f *file) filterable() []int {
	return slices.DeleteFunc(schema.DataPlaces(f.table), func(c int) bool {
		return manifest.OrderOf(domains[c].t.Kind) == manifest.NoOrder || !f.Fields[c].SharesStatistics(domains[c].t)
	})
}

func (f *file) predicate(c int, op catalog.FilterOp, operands ...types.Value) []datafile.Predicate {
	p := format.PredicateOf(&domains[c].t, catalog.Filter{Op: op, Values: operands})
	p.Column = f.Fields[c].Column
	return []datafile.Predicate{p}
}

// admitted says which row groups of a stripe a scan would read.
func (f *file) admitted(t *testing.T, number int, stripe format.Stripe, predicates []datafile.Predicate) []bool {
	groups, err := stripe.MatchGroups(f.r, predicates)
	if check(t, err); len(groups) != f.Stripes[number].Groups {
		t.Fatalf("stripe %d gave %d answers for %d row groups", number, len(groups), f.Stripes[number].Groups)
	}
	if !f.StripeMayMatch(number, predicates) {
		clear(groups)
	}
	return groups
}

func checkSkipping(t *testing.T, f *file) {
	for number := range f.Stripes {
		stripe := f.stripe(t, number)
		try := func(c int, op catalog.FilterOp, operands ...types.Value) {
			predicates := f.predicate(c, op, operands...)
			for g, admitted := range f.admitted(t, number, stripe, predicates) {
				first, rows := f.GroupRows(number, g, g+1)
				if !admitted && slices.ContainsFunc(f.values[c][first:][:rows], func(v types.Value) bool { return satisfies(domains[c].t, v, predicates[0].Op, operands) }) {
					t.Fatalf("%s: %+v rules out row group %d of stripe %d", domains[c].t, predicates, g, number)
				}
			}
		}
		for _, c := range f.filterable() {
			try(c, catalog.IsNull)
			try(c, catalog.IsNotNull)
			try(c, catalog.In, f.choices[c][0], f.choices[c][len(f.choices[c])-1])
			for _, v := range f.choices[c] {
				for _, op := range []catalog.FilterOp{catalog.In, catalog.Less, catalog.LessEqual, catalog.Greater, catalog.GreaterEqual} {
					try(c, op, v)
				}
			}
		}
	}
}

// checkAudit offers each row group its own values, and then values that a scan would skip there.
func checkAudit(t *testing.T, f *file) {
	for number, info := range f.Stripes {
		stripe := f.stripe(t, number)
		audit := func(c, first, end int, values []types.Value) bool {
			sound, err := stripe.Audit(f.r, f.Fields[c].Column, first, end, arrayOf(t, domains[c].t, values))
			check(t, err)
			return sound
		}
		for _, c := range f.filterable() {
			if !audit(c, 0, info.Groups, f.values[c][info.FirstRow:][:info.Rows]) {
				t.Errorf("%s: stripe %d fails with its own values", domains[c].t, number)
			}
			v := f.choices[c][0]
			if g := slices.Index(f.admitted(t, number, stripe, f.predicate(c, catalog.In, v)), false); g >= 0 {
				if _, rows := f.GroupRows(number, g, g+1); audit(c, g, g+1, slices.Repeat([]types.Value{v}, rows)) {
					t.Errorf("%s: row group %d of stripe %d passes with a value that it rules out", domains[c].t, g, number)
				}
			}
		}
	}
}

func checkStatistics(t *testing.T, f *file) {
	for c, d := range domains {
		if !f.writer.Tallies(d.t.Kind) {
			continue
		}
		s, values := f.writer.Statistics(c), slices.DeleteFunc(slices.Clone(f.values[c]), types.Value.IsNull)
		compare := func(a, b types.Value) int { return types.Compare(d.t, a, b) }
		if !s.Bounded || !s.HasNull || s.Count != int64(len(values)) ||
			compare(format.ValueOf(&d.t, s.Min), slices.MinFunc(values, compare)) != 0 || compare(format.ValueOf(&d.t, s.Max), slices.MaxFunc(values, compare)) != 0 {
			t.Errorf("%s: got %+v", d.t, s)
		}
	}
}

// readAll does all that a scan could with a file.
func readAll(f format.Format, t *catalog.Table, r io.ReaderAt, size int) error {
	footer, err := f.ReadFooter(t, r, int64(size))
	if err != nil {
		return err
	}
	var columns []int
	for _, field := range footer.Fields {
		columns = append(columns, field.Column)
	}
	for number, info := range footer.Stripes {
		if info.Rows == 0 || len(columns) == 0 {
			continue
		}
		stripe, err := footer.OpenStripe(r, number)
		if err == nil {
			_, err = stripe.MatchGroups(r, []datafile.Predicate{{Column: columns[0], Op: datafile.IsNull}})
		}
		if err == nil {
			_, err = stripe.Read(r, format.Selection{End: info.Groups, Columns: columns})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func hasCause(err error) bool {
	return errors.Is(err, datafile.ErrCorrupt) || errors.Is(err, datafile.ErrUnsupported) || errors.Is(err, datafile.ErrTooLarge)
}

// checkDamage does not ask that damage be noticed, which is for the checksums in a file's entry.
func checkDamage(t *testing.T, s Subject, f *file) {
	const trials = 300
	for i := range trials {
		at, flipped := len(f.content)*i/trials, slices.Clone(f.content)
		flipped[at] ^= 1 << (i % 8)
		for _, content := range [][]byte{flipped, f.content[:at]} {
			if err := readAll(s, f.table, bytes.NewReader(content), len(content)); err != nil && !hasCause(err) {
				t.Fatalf("damage at byte %d gives an error without a cause: %v", at, err)
			}
		}
	}
}

// failing is a file whose calls fail once some have been made.
type failing struct {
	r     io.ReaderAt
	calls int
}

var errStore = errors.New("the store has failed")

func (f *failing) ReadAt(p []byte, offset int64) (int, error) {
	if f.calls--; f.calls < 0 {
		return 0, errStore
	}
	return f.r.ReadAt(p, offset)
}

func (*failing) Write([]byte) (int, error) { return 0, errStore }

// checkFailures matters because a file that is taken for corrupt may be set aside or removed.
func checkFailures(t *testing.T, s Subject, f *file) {
	if _, err := f.write(t, s, new(failing), format.WriterOptions{}); !errors.Is(err, errStore) || hasCause(err) {
		t.Errorf("a failure to write gives %v", err)
	}
	for calls := 0; ; calls++ {
		r := &failing{f.r, calls}
		err := readAll(s, f.table, r, len(f.content))
		if r.calls >= 0 {
			check(t, err)
			return
		}
		if !errors.Is(err, errStore) || hasCause(err) {
			t.Fatalf("a failure of read %d gives %v", calls, err)
		}
	}
}
