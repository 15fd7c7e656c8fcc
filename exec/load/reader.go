package load

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/apache/arrow/go/v15/arrow"

	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

const (
	batchRows  = 8192
	batchBytes = 1 << 20
)

// scan is a pass over a file that reads its values.
type scan struct {
	*content
	pass pass
	next cursor
	// line is that of the record being read, and rows how many came before it.
	line, rows int64
	bound      []*column

	scout   cursor
	scouted bool

	// escapesUsual says that the format's writers may mean \t as a tab.
	escapesUsual bool
	// trimmed is a note that may be made of every value.
	trimmed string
}

func newScan(ctx context.Context, file *File, target *Target, o *Options) (*scan, error) {
	c, err := open(ctx, file, target, o)
	if err != nil {
		return nil, err
	}
	s := &scan{
		content: c, escapesUsual: file.layout != nil && file.layout.delimiter == '\t',
		trimmed: "trimmed the spaces around text; to keep them, use " + o.flag("keep-spaces", ""),
	}
	if s.next, err = c.start(&s.pass); err == nil && o.columns != nil && len(o.columns) != c.width {
		err = c.malformed(0, "the file has %d fields, but %s names %d", c.width, o.flag("columns", "..."), len(o.columns))
	}
	if err != nil {
		c.data.Close()
		return nil, err
	}
	return s, nil
}

func (s *scan) note(what string) { s.pass.note(s.line, what) }

// fieldNames returns the option's names or the file's, with "-" for a field that is left out.
func (s *scan) fieldNames() []string {
	if s.columns != nil {
		return s.columns
	}
	names := slices.Clone(s.labels)
	for i, name := range names {
		if s.ignores(name) {
			names[i] = "-"
		} else if name == "-" {
			// The file's own dash must not lose a column.
			names[i] = "- "
		}
	}
	return names
}

// located names the value that an error is about.
func (c *column) located(err error) error {
	if elsewhere, ok := errors.AsType[fileError](err); ok {
		return elsewhere.error
	}
	e := *sqlerr.From(err)
	e.Message = fmt.Sprintf("%s, column %q: %s", c.where(c.line), c.name, e.Message)
	return &e
}

// Reader gives the rows of one file in the types of a table.
type Reader struct {
	// Places are those of the table's columns that the batches hold.
	Places []int

	scan   *scan
	target *Target
	// unnamed are fields that have no column, and so must be empty.
	unnamed []int
	// lines are those of the last batch's rows.
	lines []int64
}

// Open matches a file's fields with the table's columns.
func Open(ctx context.Context, file *File, target *Target, o *Options) (*Reader, error) {
	s, err := newScan(ctx, file, target, o)
	if err != nil {
		return nil, err
	}
	r := &Reader{scan: s, target: target}
	if err := r.bind(); err != nil {
		r.Close()
		return nil, err
	}
	return r, nil
}

func (r *Reader) bind() error {
	s := r.scan
	inPath, pathCells := pathValues(s.file.Name)
	names := s.fieldNames()
	// A table that was made from such a file may have moved its partition columns to the end.
	if numbered := namesAt(s.width); names == nil && !slices.ContainsFunc(numbered, func(name string) bool { return r.target.Find(name) < 0 }) {
		names = numbered
	}
	if names == nil {
		names = slices.DeleteFunc(r.target.open(), func(name string) bool {
			return slices.ContainsFunc(inPath, func(label string) bool { return fold(label) == fold(name) })
		})
		switch {
		case s.width == len(names):
		case s.width == len(r.target.Columns):
			names = r.target.Names()
		case s.width == len(names)+1 && s.declared == nil:
			// Each row may end with a delimiter.
			names = append(names, "")
		default:
			return s.malformed(0, "the file has %d field(s) and no header, and the table has %d columns", s.width, len(names)).
				WithHint("Give each field's column with %s.", s.flag("columns", "A,B,C"))
		}
		s.note("nothing names the fields, so they go to the columns in order")
	}
	taken := map[int]string{}
	add := func(label string, c *column) {
		field := r.target.Columns[c.place]
		c.scan, c.name, c.t, taken[c.place] = s, field.Name, field.Type, label
		if _, fixed := r.target.Fixed[c.place]; !fixed {
			c.builder, r.Places = types.NewInputBuilder(c.t), append(r.Places, c.place)
		}
		s.bound = append(s.bound, c)
	}
	for i, name := range names {
		place := r.target.Find(name)
		if name == "" {
			place = r.target.Find(nameAt(i))
		}
		other, repeated := taken[place]
		switch {
		case name == "-":
		case name == "" && place < 0:
			r.unnamed = append(r.unnamed, i)
		case place < 0:
			return sqlerr.From(s.noColumn(0, name)).WithDetail("Its columns are %s.", strings.Join(r.target.Names(), ", "))
		case repeated:
			return s.twice(other, name)
		default:
			add(name, &column{field: i, place: place})
		}
	}
	for i, label := range inPath {
		place := r.target.Find(label)
		_, fixed := r.target.Fixed[place]
		if _, repeated := taken[place]; place >= 0 && !repeated && !fixed {
			add(label, &column{field: -1, fromPath: pathCells[i], place: place})
		}
	}
	var lacking []string
	for _, name := range r.target.open() {
		if _, ok := taken[r.target.Find(name)]; !ok {
			lacking = append(lacking, fmt.Sprintf("%q", name))
		}
	}
	if len(r.Places) == 0 && s.width > 0 {
		return s.malformed(0, "the file has none of the table's columns")
	}
	if lacking != nil {
		s.note("the file lacks " + strings.Join(lacking, ", ") + ", so the table's default is used")
	}
	return nil
}

// nameAt is the name of the column for a field that has none.
func nameAt(field int) string { return fmt.Sprint("column", field+1) }

func namesAt(width int) []string {
	names := make([]string, width)
	for i := range names {
		names[i] = nameAt(i)
	}
	return names
}

func (c *content) twice(first, second string) error {
	return c.malformed(0, "the fields %s and %s name one column", excerpt(first), excerpt(second)).
		WithHint("Give each field's column with %s. Rows above the header are left out with %s.", c.flag("columns", "A,B,C"), c.flag("skip-lines", "N"))
}

// Next returns some rows, at least one. At the end it gives the notices, and returns io.EOF.
func (r *Reader) Next() (types.Batch, error) {
	s := r.scan
	r.lines = r.lines[:0]
	for size := 0; len(r.lines) < batchRows && size < batchBytes; s.rows++ {
		rec, err := s.next()
		if errors.Is(err, io.EOF) && len(r.lines) > 0 {
			break
		} else if errors.Is(err, io.EOF) {
			s.noteClues()
			s.tell(&s.pass)
		} else if err == nil {
			err = r.take(rec)
		}
		if err != nil {
			return types.Batch{}, err
		}
		for _, c := range rec.cells {
			size += len(c.text) + 1
		}
		r.lines = append(r.lines, rec.line)
	}
	batch := types.Batch{Rows: len(r.lines), Columns: make([]arrow.Array, 0, len(r.Places))}
	for _, c := range s.bound {
		if c.builder != nil {
			batch.Columns = append(batch.Columns, c.builder.Finish())
		}
	}
	return batch, nil
}

func (r *Reader) take(rec record) error {
	s := r.scan
	s.line = rec.line
	if len(r.Places) == 0 {
		return s.malformed(rec.line, "the row has none of the table's columns")
	}
	for _, i := range r.unnamed {
		if !rec.cells[i].blank() {
			return s.malformed(rec.line, "field %d holds %s, but has no name and no column", i+1, excerpt(rec.cells[i].text)).
				WithHint("Give each field's column, or - to leave it out, as in %s.", s.flag("columns", "-,A,B"))
		}
	}
	for _, c := range s.bound {
		v, err := c.value(c.t, c.cellIn(rec))
		if err == nil && c.builder != nil {
			err = c.builder.Append(v)
		} else if fixed := r.target.Fixed[c.place]; err == nil && (v.IsNull() != fixed.IsNull() || !v.IsNull() && types.Compare(c.t, v, fixed) != 0) {
			err = sqlerr.New(sqlerr.CheckViolation, "%s is not the value in the PARTITION clause", excerpt(c.cellIn(rec).text))
		}
		if err != nil {
			return c.located(err)
		}
	}
	return nil
}

// Done returns how much of the file has been read, from 0 to 1.
func (r *Reader) Done() float64 { return r.scan.pass.done }

// Where names the file and the line of a row of the last batch.
func (r *Reader) Where(row int) string { return r.scan.where(r.lines[row]) }

// Locate names the file and the line of any row, counted from 1. It reads the file again.
func (r *Reader) Locate(row int64) string {
	var rec record
	next, err := r.scan.start(new(pass))
	for ; err == nil && row > 0; row-- {
		rec, err = next()
	}
	if err != nil {
		return r.scan.where(0)
	}
	return r.scan.where(rec.line)
}

// Close closes the file.
func (r *Reader) Close() { r.scan.data.Close() }
