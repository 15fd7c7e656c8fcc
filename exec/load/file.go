package load

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/klauspost/compress/gzip"

	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
	"acidgate/storage"
	"acidgate/storage/datafile"
)

// headBytes is how much of a file is looked at to find its format and layout.
const headBytes = 1 << 20

// File is a file to load.
type File struct {
	// Name is its path. Directories named COLUMN=VALUE give those columns their values.
	Name string
	Size int64
	Open func() (storage.Reader, error)

	// layout is kept, so that a text file is loaded as Infer saw it.
	layout *layout
}

// cellKind says how much is known of what a cell's text means.
type cellKind uint8

const (
	nullCell cellKind = iota
	// bare and quoted are fields of delimited text, which may be anything.
	bare
	quoted
	jsonString
	// stored is a string of a typed file, and blob its bytes.
	stored
	blob
	// The rest are in the one spelling that programs write. nested is JSON.
	number
	boolean
	moment
	nested
)

type cell struct {
	text string
	kind cellKind
}

func (c cell) blank() bool { return c.kind == nullCell || strings.TrimSpace(c.text) == "" }

// record is a row of a file, and its line or its number.
type record struct {
	line  int64
	cells []cell
}

// cursor yields records, and then io.EOF. Each holds until the next call.
type cursor func() (record, error)

// content is an open file whose format is known.
type content struct {
	*Options
	ctx  context.Context
	file *File
	data storage.Reader
	// gzipped says that data is unpacked while it is read.
	gzipped bool

	// labels name the fields, or are nil. A label may be empty.
	labels []string
	width  int
	// declared are the fields' types, in a typed file.
	declared []types.Type
	// lost has what has been changed of a typed file's values so far.
	lost datafile.Loss
	// pointUsual says that the format's writers mean 1.234 as a fraction.
	pointUsual bool
	// allQuoted says that quotes tell nothing of a field.
	allQuoted bool
	start     func(*pass) (cursor, error)
}

// pass is one reading of a file.
type pass struct {
	// done is the part that has been read, from 0 to 1.
	done  float64
	notes []note
}

// note counts one kind of thing that was skipped or assumed.
type note struct {
	what        string
	line, count int64
}

func (p *pass) note(line int64, what string) {
	i := slices.IndexFunc(p.notes, func(n note) bool { return n.what == what })
	if i < 0 {
		i, p.notes = len(p.notes), append(p.notes, note{what: what, line: line})
	}
	p.notes[i].count++
}

func (c *content) tell(p *pass) {
	for _, n := range p.notes {
		where := c.where(n.line)
		if n.count > 1 {
			where += fmt.Sprintf(" and %d more", n.count-1)
		}
		if c.Notice != nil {
			c.Notice(where + ": " + n.what)
		}
	}
	p.notes = nil
}

// where names a line, or for 0 the file.
func (c *content) where(line int64) string {
	switch {
	case line == 0:
		return c.file.Name
	case c.declared != nil:
		return fmt.Sprintf("%s, row %d", c.file.Name, line)
	}
	return fmt.Sprintf("%s, line %d", c.file.Name, line)
}

func (c *content) malformed(line int64, format string, args ...any) *sqlerr.Error {
	return sqlerr.New(sqlerr.BadCopyFileFormat, "%s: %s", c.where(line), fmt.Sprintf(format, args...))
}

// unreadable describes a failure to read or unpack the file.
func (c *content) unreadable(err error) error {
	if c.ctx.Err() != nil {
		return context.Cause(c.ctx)
	}
	if _, ok := errors.AsType[*sqlerr.Error](err); ok {
		return err
	}
	if _, ok := errors.AsType[*storage.Error](err); ok {
		return sqlerr.New(sqlerr.IOError, "%v", err)
	}
	return c.malformed(0, "the file is damaged, cut short or unreadable: %v", err)
}

// excerpt quotes the start of some text from a file, with no control characters.
func excerpt(text string) string {
	if len(text) > 200 {
		return fmt.Sprintf("%.50q...", text)
	}
	return fmt.Sprintf("%q", text)
}

// foreignFormats are known by their first bytes, and not read.
var foreignFormats = []struct{ magic, what string }{
	{"PK\x03\x04", "a zip archive or a spreadsheet; unpack it, or save the sheet as CSV"},
	{"\xd0\xcf\x11\xe0", "an Excel workbook; save the sheet as CSV"},
	{"\x28\xb5\x2f\xfd", "compressed with zstd; unpack it first"},
	{"\xfd7zXZ\x00", "compressed with xz; unpack it first"},
	{"BZh91AY", "compressed with bzip2; unpack it first"},
	{"\x1f\x8b", "gzipped twice; unpack it first"},
	{"Obj\x01", "Avro, which cannot be loaded"},
	{"ARROW1", "an Arrow file; save it as Parquet"},
	{"PGCOPY\n", `in COPY's binary format; load it with psql's \copy`},
	{"%PDF-", "a PDF document, which cannot be loaded"},
	{"<?xml", "XML, which cannot be loaded"},
	{"<!DOCTYPE", "a web page, which cannot be loaded"},
	{"<html", "a web page, which cannot be loaded"},
	{"\xff\xfe\x00\x00", "in UTF-32; save it as UTF-8"},
}

// open finds a file's format and its fields. The target is nil if there is no table yet.
func open(ctx context.Context, file *File, target *Target, o *Options) (_ *content, err error) {
	c := &content{Options: o, ctx: ctx, file: file}
	if c.data, err = file.Open(); err != nil {
		return nil, err
	}
	if err = c.recognise(target); err != nil {
		c.data.Close()
		return nil, err
	}
	return c, nil
}

func (c *content) recognise(target *Target) error {
	head, err := c.head(c.bytes, 512)
	if c.gzipped = bytes.HasPrefix(head, []byte("\x1f\x8b")); c.gzipped {
		head, err = c.head(c.bytes, 512)
	}
	if err != nil {
		return err
	}
	for _, f := range foreignFormats {
		if bytes.HasPrefix(head, []byte(f.magic)) {
			return c.malformed(0, "the file is %s", f.what)
		}
	}
	// A header may well begin with ORC, as in ORCID.
	isBinary := slices.ContainsFunc(head, func(b byte) bool { return b != 1 && b < '\t' || b > '\r' && b < 0x1a })
	var openTyped func() error
	switch {
	case isBinary && bytes.HasPrefix(head, []byte("ORC")):
		openTyped = c.openORC
	case isBinary && bytes.HasPrefix(head, []byte("PAR1")):
		openTyped = c.openParquet
	case isBinary && len(head) > 262 && string(head[257:262]) == "ustar":
		return c.malformed(0, "the file is a tar archive; unpack it first")
	default:
		return c.openText(target, head)
	}
	if c.gzipped {
		packed, err := c.bytes(new(pass))
		if err != nil {
			return err
		}
		unpacked, err := Spool(packed, c.TempDir)
		if err != nil {
			return c.unreadable(err)
		}
		c.data.Close()
		c.data, c.gzipped = unpacked, false
	}
	c.pointUsual = true
	return openTyped()
}

func (c *content) head(read func(*pass) (io.Reader, error), size int64) ([]byte, error) {
	r, err := read(new(pass))
	if err != nil {
		return nil, err
	}
	head, err := io.ReadAll(io.LimitReader(r, size))
	if err != nil {
		return nil, c.unreadable(err)
	}
	return head, nil
}

// bytes reads the file from its start, unpacked.
func (c *content) bytes(p *pass) (io.Reader, error) {
	// Each read may be a request to a store.
	r := bufio.NewReaderSize(&tracker{content: c, pass: p}, int(min(c.data.Size(), headBytes)))
	if !c.gzipped {
		return r, nil
	}
	unpacked, err := gzip.NewReader(r)
	if err != nil {
		return nil, c.unreadable(err)
	}
	return unpacked, nil
}

// tracker reads a file in order, and notes how far it has come.
type tracker struct {
	content *content
	pass    *pass
	at      int64
}

func (t *tracker) Read(into []byte) (int, error) {
	size := t.content.data.Size()
	if err := t.content.ctx.Err(); err != nil {
		return 0, err
	}
	if t.at >= size {
		return 0, io.EOF
	}
	n, err := t.content.data.ReadAt(into[:min(int64(len(into)), size-t.at)], t.at)
	t.at += int64(n)
	t.pass.done = float64(t.at) / float64(size)
	if errors.Is(err, io.EOF) && t.at < size {
		err = io.ErrUnexpectedEOF
	}
	return n, err
}

// Spool copies what can be read only once to a file that is gone when it is closed.
func Spool(r io.Reader, dir string) (storage.Reader, error) {
	file, err := os.CreateTemp(dir, "load-")
	if err != nil {
		return nil, err
	}
	var size int64
	if err = os.Remove(file.Name()); err == nil {
		size, err = io.Copy(file, r)
	}
	if err != nil {
		file.Close()
		return nil, err
	}
	return Sized(file, size), nil
}

// Sized returns the first bytes of an open file.
func Sized(file *os.File, size int64) storage.Reader {
	return struct {
		*io.SectionReader
		io.Closer
	}{io.NewSectionReader(file, 0, size), file}
}

// pathValues returns the COLUMN=VALUE directories that directly hold a file, as Hive names them.
func pathValues(name string) (columns []string, values []cell) {
	parts := strings.Split(name, "/")
	for _, part := range slices.Backward(parts[:len(parts)-1]) {
		column, value, ok := strings.Cut(part, "=")
		if !ok || column == "" {
			break
		}
		if unescaped, err := url.PathUnescape(value); err == nil {
			value = unescaped
		}
		v := cell{value, quoted}
		if value == "__HIVE_DEFAULT_PARTITION__" {
			v = cell{}
		}
		columns, values = slices.Insert(columns, 0, column), slices.Insert(values, 0, v)
	}
	return columns, values
}
