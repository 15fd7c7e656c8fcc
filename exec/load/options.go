// Package load reads files as people save them, and gives their rows in the
// types of a table: delimited text, JSON, ORC and Parquet.
//
// A value is read as its writer meant it, or refused. Where a spelling has two
// meanings, the rest of the file decides, and failing that an option must.
// Whatever is skipped or assumed is told in a notice. A file is read several
// times rather than held, so memory does not grow with it.
package load

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"

	"acidgate/sql"
	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
	"acidgate/storage/datafile"
)

// Options are what a user has said of the files. The zero value will do.
type Options struct {
	// Notice, if set, is told what was skipped or assumed.
	Notice func(string)
	// Zone is that of a time which names none; nil is UTC.
	Zone *time.Location
	// TempDir holds unpacked copies; "" is the system's.
	TempDir string
	// InServer spells hints for LOAD DATA, and refuses Parquet, whose library
	// can end the process on a damaged file.
	InServer bool

	encoding                 encoding.Encoding
	delimiter, quote, escape *byte
	header                   *bool
	null                     *string
	skipLines                int
	skipFooter               *int
	columns, ignored         []string
	answers                  [questions]answer
	dateNumbers              *epoch
	firstYear                int
	zoneGiven, topGiven      bool
	round, keepEnds          bool
	calendar                 datafile.Calendar
	accepted                 datafile.Loss
}

// Option is a flag of gateway load, and a property of LOAD DATA.
type Option struct {
	Name, Help string
	// Switch says that the value is true or false.
	Switch bool
	set    func(o *Options, value string) error
}

// Known are the options.
var Known = []Option{
	{Name: "encoding", Help: "the `name` of the text's encoding, such as windows-1251", set: func(o *Options, v string) (err error) {
		if o.encoding, err = htmlindex.Get(v); err != nil {
			return errors.New("the name of an encoding, such as utf-8, windows-1251 or shift_jis")
		}
		return nil
	}},
	{Name: "delimiter", Help: "the `character` between fields, or tab", set: func(o *Options, v string) error { return setCharacter(&o.delimiter, v) }},
	{Name: "quote", Help: "the `character` around fields, or none", set: func(o *Options, v string) error { return setCharacter(&o.quote, v) }},
	{Name: "escape", Help: "the `character` before a quote within quotes", set: func(o *Options, v string) error { return setCharacter(&o.escape, v) }},
	{Name: "header", Help: "whether a row names the columns: `yes|no`", set: func(o *Options, v string) error {
		o.header = new(bool)
		return setSwitch(o.header, v)
	}},
	{Name: "skip-lines", Help: "the `number` of lines above the header or the data", set: func(o *Options, v string) error {
		o.topGiven = true
		return setCount(&o.skipLines, v, 1<<30)
	}},
	{Name: "skip-footer", Help: "the `number` of rows below the data", set: func(o *Options, v string) error {
		o.skipFooter = new(int)
		return setCount(o.skipFooter, v, 1000)
	}},
	{Name: "columns", Help: "the columns for the fields in their order, as `A,B,-,C`; - leaves one out", set: func(o *Options, v string) error {
		o.columns = splitNames(v)
		return nil
	}},
	{Name: "ignore-columns", Help: "the file's columns to leave out, as `A,B`", set: func(o *Options, v string) error {
		o.ignored = splitNames(v)
		return nil
	}},
	{Name: "null", Help: "the `text` that stands for no value", set: func(o *Options, v string) error {
		o.null = &v
		return nil
	}},
	{Name: "keep-spaces", Help: "keep the spaces around text that has no quotes", Switch: true, set: func(o *Options, v string) error { return setSwitch(&o.keepEnds, v) }},
	{Name: "decimal", Help: "the mark before a fraction: `point|comma`", set: func(o *Options, v string) error {
		return choose(&o.answers[decimalMark], v, map[string]answer{"point": point, ".": point, "comma": comma, ",": comma}, "point or comma")
	}},
	{Name: "date-order", Help: "the order of a date's numbers: `dmy|mdy|ymd`", set: func(o *Options, v string) error {
		return choose(&o.answers[dateOrder], v, map[string]answer{"dmy": dayFirst, "mdy": monthFirst, "ymd": yearFirst}, "dmy, mdy or ymd")
	}},
	{Name: "two-digit-years", Help: "the first `year` of the hundred that two digits can mean", set: func(o *Options, v string) error {
		if setCount(&o.firstYear, v, 9900) != nil || o.firstYear < 1000 {
			return errors.New("a year, such as 1950")
		}
		return nil
	}},
	{Name: "date-numbers", Help: "what a number in a date column counts: `excel|excel-1904|unix|unix-ms`", set: func(o *Options, v string) error {
		return choose(&o.dateNumbers, v, epochs, "excel, excel-1904, unix or unix-ms")
	}},
	{Name: "time-zone", Help: "the `zone` of times that name none, and of timestamp columns", set: func(o *Options, v string) (err error) {
		if o.Zone, err = types.LoadZone(v); err != nil {
			return errors.New("a time zone, such as UTC or Europe/Berlin")
		}
		o.zoneGiven = true
		return nil
	}},
	{Name: "round", Help: "round values that are finer than their column", Switch: true, set: func(o *Options, v string) error { return setSwitch(&o.round, v) }},
	{Name: "calendar", Help: "the calendar of days before 1582, if ORC or Parquet leaves it open: `julian|gregorian`", set: func(o *Options, v string) error {
		return choose(&o.calendar, v, map[string]datafile.Calendar{"julian": datafile.Hybrid, "gregorian": datafile.Proleptic}, "julian or gregorian")
	}},
	{Name: "accept-loss", Help: "the `kinds` of values in ORC or Parquet that may be changed to fit, such as invalid_utf8", set: func(o *Options, v string) (err error) {
		o.accepted, err = datafile.ParseLoss(v)
		return err
	}},
}

// Set gives one of the Known options a value.
func (o *Options) Set(name, value string) error {
	i := slices.IndexFunc(Known, func(known Option) bool { return known.Name == name })
	if i < 0 {
		names := make([]string, len(Known))
		for i, known := range Known {
			names[i] = known.Name
		}
		return sqlerr.New(sqlerr.InvalidParameterValue, "there is no option %q", name).WithHint("The options are %s.", strings.Join(names, ", "))
	}
	if err := Known[i].set(o, value); err != nil {
		return sqlerr.New(sqlerr.InvalidParameterValue, "option %s must be %v, not %q", name, err, value)
	}
	return nil
}

// flag spells an option for a hint. A switch has no value.
func (o *Options) flag(name, value string) string {
	switch {
	case o.InServer && value == "":
		return fmt.Sprintf("WITH ('%s'='true')", name)
	case o.InServer:
		return fmt.Sprintf("WITH ('%s'=%s)", name, sql.QuoteString(value))
	case value == "":
		return "--" + name
	case strings.Trim(strings.ToLower(value), "abcdefghijklmnopqrstuvwxyz0123456789_-,./") != "":
		value = "'" + strings.ReplaceAll(value, "'", `'\''`) + "'"
	}
	return "--" + name + " " + value
}

func choose[T any](into *T, value string, choices map[string]T, wanted string) error {
	chosen, ok := choices[strings.ToLower(value)]
	if !ok {
		return errors.New(wanted)
	}
	*into = chosen
	return nil
}

func setSwitch(into *bool, value string) error {
	v, err := types.ParseText(types.Of(types.Bool), value, nil)
	if err != nil {
		return errors.New("yes or no")
	}
	*into = v.Bool()
	return nil
}

func setCount(into *int, value string, most int) (err error) {
	if *into, err = strconv.Atoi(value); err != nil || *into < 0 || *into > most {
		return fmt.Errorf("a number from 0 to %d", most)
	}
	return nil
}

// setCharacter takes none as NUL, which no text holds.
func setCharacter(into **byte, value string) error {
	if named, ok := map[string]string{"tab": "\t", `\t`: "\t", "none": "\x00", `\001`: "\x01"}[value]; ok {
		value = named
	}
	if len(value) != 1 || value == "\n" || value == "\r" || value[0] > '~' {
		return errors.New("one ASCII character, tab or none")
	}
	*into = new(value[0])
	return nil
}

func splitNames(list string) []string {
	names := strings.Split(list, ",")
	for i, name := range names {
		names[i] = strings.TrimSpace(name)
	}
	return names
}
