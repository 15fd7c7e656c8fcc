// Package copyio reads and writes the text, CSV and binary formats of COPY.
//
// It accepts and produces the bytes that PostgreSQL 15 does, and refuses the
// rest with the same SQLSTATE and the line and column at fault. Memory is
// bounded by the longest line, not by the size of the data.
package copyio

import (
	"slices"
	"strings"

	"acidgate/sql"
	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

type format uint8

const (
	formatText format = iota
	formatCSV
	formatBinary
)

var formats = map[string]format{"text": formatText, "csv": formatCSV, "binary": formatBinary}

// Options are the options of one COPY. Make them with ParseOptions.
type Options struct {
	format                   format
	delimiter, quote, escape byte
	null                     string
	header, matchHeader      bool
	charset                  *charset // nil for UTF-8

	forceQuoteAll                       bool
	forceQuote, forceNotNull, forceNull []string
}

// Binary reports whether the format is binary.
func (o Options) Binary() bool { return o.format == formatBinary }

// Check refuses options that name a column which is not copied.
func (o Options) Check(columns []types.Field) error {
	for _, list := range []struct {
		option string
		names  []string
	}{{"FORCE_QUOTE", o.forceQuote}, {"FORCE_NOT_NULL", o.forceNotNull}, {"FORCE_NULL", o.forceNull}} {
		for i, name := range list.names {
			if slices.Contains(list.names[:i], name) {
				return sqlerr.New(sqlerr.DuplicateColumn, `column "%s" specified more than once`, name)
			}
			if !slices.ContainsFunc(columns, func(c types.Field) bool { return c.Name == name }) {
				return sqlerr.New(sqlerr.InvalidColumnReference, `%s column "%s" not referenced by COPY`, list.option, name)
			}
		}
	}
	return nil
}

// marked reports, for each column, whether names holds it.
func marked(columns []types.Field, names []string) []bool {
	marks := make([]bool, len(columns))
	for i, c := range columns {
		marks[i] = slices.Contains(names, c.Name)
	}
	return marks
}

// draft is the options as they were written, before they are checked against each other.
type draft struct {
	Options
	from  bool
	given map[string]bool
	// chars holds DELIMITER, QUOTE and ESCAPE, which may yet be of any length.
	chars map[string]string
}

var setters = map[string]func(*draft, sql.CopyOption) error{
	"format":    (*draft).setFormat,
	"header":    (*draft).setHeader,
	"delimiter": (*draft).setChar,
	"quote":     (*draft).setChar,
	"escape":    (*draft).setChar,
	"null": func(d *draft, e sql.CopyOption) (err error) {
		d.null, err = textOf(e)
		return err
	},
	"freeze": func(_ *draft, e sql.CopyOption) error {
		if _, ok := boolOf(e); !ok {
			return sqlerr.New(sqlerr.SyntaxError, "freeze requires a Boolean value")
		}
		return nil
	},
	"encoding": func(d *draft, e sql.CopyOption) error {
		name, err := textOf(e)
		if err == nil {
			d.charset, err = findCharset(name, e.Location)
		}
		return err
	},
	"force_quote": func(d *draft, e sql.CopyOption) (err error) {
		if d.forceQuoteAll = e.Kind == sql.StarArgument; !d.forceQuoteAll {
			d.forceQuote, err = namesOf(e)
		}
		return err
	},
	"force_not_null": func(d *draft, e sql.CopyOption) (err error) {
		d.forceNotNull, err = namesOf(e)
		return err
	},
	"force_null": func(d *draft, e sql.CopyOption) (err error) {
		d.forceNull, err = namesOf(e)
		return err
	},
}

// ParseOptions reads the option list of a COPY FROM, or if !from of a COPY TO.
func ParseOptions(list []sql.CopyOption, from bool) (Options, error) {
	d := draft{from: from, given: map[string]bool{}, chars: map[string]string{}}
	for _, e := range list {
		name, at := e.Name, e.Location
		set, ok := setters[name]
		if !ok {
			return Options{}, sqlerr.New(sqlerr.SyntaxError, `option "%s" not recognized`, name).At(at)
		}
		if d.given[name] {
			return Options{}, sqlerr.New(sqlerr.SyntaxError, "conflicting or redundant options").At(at)
		}
		d.given[name] = true
		if err := set(&d, e); err != nil {
			return Options{}, err
		}
	}
	return d.finish()
}

func (d *draft) setFormat(e sql.CopyOption) error {
	name, err := textOf(e)
	if err != nil {
		return err
	}
	var ok bool
	if d.format, ok = formats[name]; !ok {
		return sqlerr.New(sqlerr.InvalidParameterValue, `COPY format "%s" not recognized`, name).At(e.Location)
	}
	return nil
}

func (d *draft) setHeader(e sql.CopyOption) error {
	var ok bool
	if d.header, ok = boolOf(e); ok {
		return nil
	}
	word, _ := textOf(e)
	if !strings.EqualFold(word, "match") {
		return sqlerr.New(sqlerr.SyntaxError, `header requires a Boolean value or "match"`)
	}
	if !d.from {
		return sqlerr.New(sqlerr.FeatureNotSupported, `cannot use "%s" with HEADER in COPY TO`, word)
	}
	d.header, d.matchHeader = true, true
	return nil
}

func (d *draft) setChar(e sql.CopyOption) (err error) {
	d.chars[e.Name], err = textOf(e)
	return err
}

func (d *draft) char(option, fallback string) string {
	if d.given[option] {
		return d.chars[option]
	}
	return fallback
}

// finish fills in the defaults and applies the rules in PostgreSQL's order.
func (d *draft) finish() (Options, error) {
	csv, binary := d.format == formatCSV, d.Binary()
	delimiter, null := "\t", `\N`
	if csv {
		delimiter, null = ",", ""
	}
	if !d.given["null"] {
		d.null = null
	}
	delimiter = d.char("delimiter", delimiter)
	quote := d.char("quote", `"`)
	escape := d.char("escape", quote)

	const syntax, feature, value = sqlerr.SyntaxError, sqlerr.FeatureNotSupported, sqlerr.InvalidParameterValue
	for _, rule := range []struct {
		broken  bool
		code    sqlerr.Code
		message string
	}{
		{binary && d.given["delimiter"], syntax, "cannot specify DELIMITER in BINARY mode"},
		{binary && d.given["null"], syntax, "cannot specify NULL in BINARY mode"},
		{len(delimiter) != 1, feature, "COPY delimiter must be a single one-byte character"},
		{strings.ContainsAny(delimiter, "\r\n"), value, "COPY delimiter cannot be newline or carriage return"},
		{strings.ContainsAny(d.null, "\r\n"), value, "COPY null representation cannot use newline or carriage return"},
		{!csv && strings.ContainsAny(delimiter, `\.abcdefghijklmnopqrstuvwxyz0123456789`), value, `COPY delimiter cannot be "` + delimiter + `"`},
		{binary && d.header, feature, "cannot specify HEADER in BINARY mode"},
		{!csv && d.given["quote"], feature, "COPY quote available only in CSV mode"},
		{len(quote) != 1, feature, "COPY quote must be a single one-byte character"},
		{csv && delimiter == quote, value, "COPY delimiter and quote must be different"},
		{!csv && d.given["escape"], feature, "COPY escape available only in CSV mode"},
		{len(escape) != 1, feature, "COPY escape must be a single one-byte character"},
		{!csv && d.given["force_quote"], feature, "COPY force quote available only in CSV mode"},
		{d.from && d.given["force_quote"], feature, "COPY force quote only available using COPY TO"},
		{!csv && d.given["force_not_null"], feature, "COPY force not null available only in CSV mode"},
		{!d.from && d.given["force_not_null"], feature, "COPY force not null only available using COPY FROM"},
		{!csv && d.given["force_null"], feature, "COPY force null available only in CSV mode"},
		{!d.from && d.given["force_null"], feature, "COPY force null only available using COPY FROM"},
		{strings.Contains(d.null, delimiter), feature, "COPY delimiter must not appear in the NULL specification"},
		{csv && strings.Contains(d.null, quote), feature, "CSV quote character must not appear in the NULL specification"},
	} {
		if rule.broken {
			return Options{}, sqlerr.New(rule.code, "%s", rule.message)
		}
	}
	d.delimiter, d.quote, d.escape = delimiter[0], quote[0], escape[0]
	return d.Options, nil
}

func textOf(e sql.CopyOption) (string, error) {
	if e.Kind == sql.NoArgument || e.Kind == sql.ListArgument {
		return "", sqlerr.New(sqlerr.SyntaxError, "%s requires a parameter", e.Name)
	}
	return e.Text, nil
}

func boolOf(e sql.CopyOption) (value, ok bool) {
	if e.Kind == sql.NoArgument {
		return true, true
	}
	if e.Kind == sql.IntegerArgument {
		return e.Text == "1", e.Text == "0" || e.Text == "1"
	}
	word := strings.ToLower(e.Text)
	value = word == "true" || word == "on"
	return value, value || word == "false" || word == "off"
}

func namesOf(e sql.CopyOption) ([]string, error) {
	if e.Kind != sql.ListArgument {
		return nil, sqlerr.New(sqlerr.InvalidParameterValue, `argument to option "%s" must be a list of column names`, e.Name).At(e.Location)
	}
	return e.Names, nil
}
