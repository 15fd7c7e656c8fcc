package copyio

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

// withLikelyCause adds a hint to the error about a line, if the line looks
// like a common mistake in describing a file.
func (l *layout) withLikelyCause(err *sqlerr.Error, line []byte, number int64) error {
	if err.Hint != "" || l.Binary() {
		return err
	}
	if hint := l.likelyCause(err.Code, line, number == 1); hint != "" {
		return err.WithHint("%s", hint)
	}
	return err
}

func (l *layout) likelyCause(code sqlerr.Code, line []byte, first bool) string {
	begins := func(prefix string) bool { return first && bytes.HasPrefix(line, []byte(prefix)) }
	badBytes := code == sqlerr.CharacterNotInRepertoire
	switch {
	case begins("\x1f\x8b"), begins("\x28\xb5\x2f\xfd"), begins("PK\x03\x04"):
		return "The file looks compressed. Unpack it first."
	case begins("PAR1"), begins("ORC") && badBytes, begins(`{"`) && len(l.columns) > 1:
		return "The file looks like Parquet, ORC or JSON, which the command gateway load takes."
	case begins("\xff\xfe"), begins("\xfe\xff"), badBytes && first && bytes.Count(line, []byte{0}) > len(line)/3:
		return "The file looks like UTF-16. Convert it to UTF-8, for example with iconv -f UTF-16 -t UTF-8."
	case badBytes && bytes.IndexByte(line, 0) < 0 && checkUTF8(line) != nil:
		return "If the file is not UTF-8, name its encoding, for example ENCODING 'WIN1252'."
	case badBytes:
		return ""
	case first && !l.header && l.namesColumns(l.labels(line)):
		return "The first line looks like a header. Add the HEADER option to skip it."
	case !first && l.namesColumns(l.labels(line)):
		return "This line looks like a header. HEADER skips only the first line, so remove the others."
	case begins("\xef\xbb\xbf"):
		return "The file begins with a byte-order mark, which COPY takes as data. Save it as UTF-8 without one."
	case len(line) == 0:
		return "The line is empty. COPY takes every line as a row."
	}
	return cmp.Or(l.delimiterHint(line), l.headingsHint(), l.valueHint(line))
}

// labels returns a line's fields as they would compare with the names of columns.
func (l *layout) labels(line []byte) []string {
	parser := fieldParser{Options: l.Options, limit: math.MaxInt16}
	fields, _ := parser.parse(bytes.TrimPrefix(line, []byte("\xef\xbb\xbf")))
	labels := make([]string, len(fields))
	for i, f := range fields {
		labels[i] = strings.ToLower(strings.TrimSpace(string(f.data)))
	}
	return labels
}

// columnNamed returns the place of the column with that label, or -1.
func (l *layout) columnNamed(label string) int {
	return slices.IndexFunc(l.columns, func(c types.Field) bool { return strings.EqualFold(c.Name, label) })
}

// namesColumns reports whether most of the labels are the names of columns.
func (l *layout) namesColumns(labels []string) bool {
	named := 0
	for _, label := range labels {
		if l.columnNamed(label) >= 0 {
			named++
		}
	}
	return named > 0 && 2*named >= len(labels)
}

const listColumns = "COPY goes by position. List the file's columns after the table's name, in the file's order."

// Misplaced returns a warning if the header, which COPY skips, names a column
// at the place of another. Call it once Next has returned io.EOF.
func (r *Reader) Misplaced() *sqlerr.Error {
	l := r.layout
	i := l.misplaced()
	if i < 0 {
		return nil
	}
	return sqlerr.New(sqlerr.Warning, `field %d is "%s" in the header, but was loaded into column "%s"`,
		i+1, l.columns[l.columnNamed(l.headings[i])].Name, l.columns[i].Name).WithHint(listColumns)
}

// misplaced returns the place of the first heading that names another column, or -1.
func (l *layout) misplaced() int {
	for i, label := range l.headings[:min(len(l.headings), len(l.columns))] {
		if !strings.EqualFold(l.columns[i].Name, label) && l.columnNamed(label) >= 0 {
			return i
		}
	}
	return -1
}

func (l *layout) headingsHint() string {
	switch {
	case !l.namesColumns(l.headings):
		return ""
	case len(l.headings) > len(l.columns):
		return fmt.Sprintf("The header has %d fields for %d columns. COPY cannot skip a field.", len(l.headings), len(l.columns))
	case len(l.headings) < len(l.columns) || l.misplaced() >= 0:
		return "The header does not match the columns. " + listColumns
	}
	return ""
}

var (
	nullWords = []string{"null", `\n`, "na", "n/a", "#n/a", "none"}
	dayFirst  = regexp.MustCompile(`^(1[3-9]|2\d|3[01])[./-](0?[1-9]|1[0-2])[./-]\d{4}`)
	dressed   = regexp.MustCompile(`^([(−\p{Sc}].*\d.*|-?[\d.]+ ?[-%\p{Sc}]|-?\d+\.0*)$`)
	serial    = regexp.MustCompile(`^\d{5}(\.\d+)?$`)
	separated = regexp.MustCompile(`^-?\d[\d.]*,[\d,.]*\d$`)
)

// valueHint explains the first field that its column's type does not take.
func (l *layout) valueHint(line []byte) string {
	parser := fieldParser{Options: l.Options, limit: len(l.columns)}
	fields, _ := parser.parse(line)
	for i, f := range fields {
		column, text := l.columns[i], string(f.data)
		_, err := types.ParseText(column.Type, text, l.zone)
		if err == nil || f.null {
			continue
		}
		switch {
		case column.Type.IsString() || sqlerr.Is(err, sqlerr.NumericValueOutOfRange):
		case text == l.null && l.format == formatCSV:
			return fmt.Sprintf("A quoted field is never NULL, unless FORCE_NULL names its column, %q.", column.Name)
		case text == "" || slices.Contains(nullWords, strings.ToLower(text)):
			return fmt.Sprintf("If that stands for no value, add the option NULL '%s'.", text)
		case strings.TrimSpace(text) == "":
			return "The field holds only spaces, which COPY does not take as NULL."
		case dayFirst.MatchString(text):
			return "Dates are read with the year or the month first. Write them as YYYY-MM-DD, or load them as text and use to_date."
		case separated.MatchString(text):
			return "Numbers take a decimal point, and no separator of thousands."
		case column.Type.IsNumber() && dressed.MatchString(text):
			return "A number has a minus only in front, no unit or currency, and in an integer column no point."
		case serial.MatchString(text) && slices.Contains([]types.Kind{types.Date, types.Timestamp, types.TimestampTZ}, column.Type.Kind):
			return "That looks like a spreadsheet's count of days, which the command gateway load can read."
		case i == 0 && (strings.HasPrefix(text, "#") || strings.EqualFold(text, "total")):
			return "This line looks like a comment or a row of totals. COPY takes every line as a row."
		}
		break
	}
	return ""
}

var delimiterHints = []struct {
	delimiter byte
	hint      string
}{
	{'\t', `The fields look separated by tabs. Use DELIMITER E'\t'.`},
	{';', "The fields look separated by semicolons. Use DELIMITER ';'."},
	{'|', "The fields look separated by vertical bars. Use DELIMITER '|'."},
	{',', "The fields look separated by commas. Use FORMAT csv with its default delimiter."},
	{1, `The fields look separated by Ctrl-A, as in Hive's text files. Use DELIMITER E'\x01'.`},
}

func (l *layout) delimiterHint(line []byte) string {
	count := func(delimiter byte) int {
		parser := fieldParser{Options: l.Options, limit: len(l.columns) + 2}
		parser.delimiter = delimiter
		fields, _ := parser.parse(line)
		return len(fields)
	}
	found := count(l.delimiter)
	if found == len(l.columns)+1 && bytes.HasSuffix(line, []byte{l.delimiter}) {
		return "The line ends with a delimiter, which begins one more field."
	}
	if found >= len(l.columns) {
		return ""
	}
	for _, d := range delimiterHints {
		if count(d.delimiter) == len(l.columns) {
			return d.hint
		}
	}
	return ""
}
