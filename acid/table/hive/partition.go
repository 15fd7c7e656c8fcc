package hive

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"acidgate/acid/catalog"
	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

const (
	nullPartition = "__HIVE_DEFAULT_PARTITION__"
	// maxLevelBytes is the longest name that common file systems take.
	maxLevelBytes = 255
	// maxPartitionBytes is the width of PART_NAME in Hive's metastore.
	maxPartitionBytes = 767

	// Hive spells the years 1 to 9999.
	firstDay     = -719162
	lastDay      = 2932896
	microsPerDay = 86400_000_000
)

// partitionFormats spells a value as Hive does, for each kind that can
// partition a table.
var partitionFormats = map[types.Kind]func(types.Type, types.Value) (string, bool){
	types.Bool:        func(_ types.Type, v types.Value) (string, bool) { return strconv.FormatBool(v.Bool()), true },
	types.Int1:        formatText,
	types.Int2:        formatText,
	types.Int4:        formatText,
	types.Int8:        formatText,
	types.Float4:      func(_ types.Type, v types.Value) (string, bool) { return formatJavaFloat(v.Float(), 32), true },
	types.Float8:      func(_ types.Type, v types.Value) (string, bool) { return formatJavaFloat(v.Float(), 64), true },
	types.Numeric:     formatDecimal,
	types.Text:        formatText,
	types.Varchar:     formatText,
	types.Char:        formatChar,
	types.UUID:        formatText,
	types.Time:        formatText,
	types.Date:        formatDate,
	types.Timestamp:   formatTimestamp,
	types.TimestampTZ: formatTimestamp,
}

func formatText(t types.Type, v types.Value) (string, bool) {
	return string(types.AppendText(nil, t, v, time.UTC)), true
}

func formatChar(t types.Type, v types.Value) (string, bool) {
	s := strings.TrimRight(v.Str(), " ")
	if s == "" || s == nullPartition {
		return s, true
	}
	return s + strings.Repeat(" ", max(0, int(t.Length)-utf8.RuneCountInString(s))), true
}

func formatDecimal(t types.Type, v types.Value) (string, bool) {
	s, _ := formatText(t, v)
	if strings.Contains(s, ".") {
		s = strings.TrimSuffix(strings.TrimRight(s, "0"), ".")
	}
	return s, true
}

func formatDate(_ types.Type, v types.Value) (string, bool) {
	return time.Unix(v.Int()*86400, 0).UTC().Format(time.DateOnly), v.Int() >= firstDay && v.Int() <= lastDay
}

func formatTimestamp(_ types.Type, v types.Value) (string, bool) {
	return time.UnixMicro(v.Int()).UTC().Format("2006-01-02 15:04:05.999999"),
		v.Int() >= firstDay*microsPerDay && v.Int() < (lastDay+1)*microsPerDay
}

// formatJavaFloat spells a number as Java's Double.toString does.
func formatJavaFloat(f float64, bits int) string {
	withPoint := func(s string) string {
		if strings.Contains(s, ".") {
			return s
		}
		return s + ".0"
	}
	switch size := math.Abs(f); {
	case math.IsNaN(f):
		return "NaN"
	case math.IsInf(f, 1):
		return "Infinity"
	case math.IsInf(f, -1):
		return "-Infinity"
	case size == 0 || size >= 1e-3 && size < 1e7:
		return withPoint(strconv.FormatFloat(f, 'f', -1, bits))
	}
	digits, exponent, _ := strings.Cut(strconv.FormatFloat(f, 'E', -1, bits), "E")
	power, _ := strconv.Atoi(exponent)
	return withPoint(digits) + "E" + strconv.Itoa(power)
}

// PartitionName returns the name of the partition that has those values of
// t.PartitionKey(). It is also the path of the partition's directory. Given
// only the leading values, it returns the leading levels.
func PartitionName(t *catalog.Table, values []types.Value) (string, error) {
	levels := make([]string, len(values))
	for i, v := range values {
		column := t.PartitionKey()[i]
		text, err := partitionText(column, v)
		if err != nil {
			return "", err
		}
		levels[i] = escapePath(strings.ToLower(column.Name)) + "=" + escapePath(text)
		if len(levels[i]) > maxLevelBytes {
			return "", sqlerr.New(sqlerr.NameTooLong, "value of partition column %q is too long", column.Name).
				WithDetail("Its directory's name would take %d bytes, and the limit is %d.", len(levels[i]), maxLevelBytes)
		}
	}
	name := strings.Join(levels, "/")
	if len(name) > maxPartitionBytes {
		return "", sqlerr.New(sqlerr.NameTooLong, "partition values of table %q are too long", t.Name).
			WithDetail("The partition's name would take %d bytes, and the limit is %d.", len(name), maxPartitionBytes)
	}
	return name, nil
}

func partitionText(column catalog.Column, v types.Value) (string, error) {
	if err := CheckPartitionType(column.Type); err != nil {
		return "", err
	}
	if v.IsNull() {
		return nullPartition, nil
	}
	switch text, ok := partitionFormats[column.Type.Kind](column.Type, v); {
	case !ok:
		return "", sqlerr.New(sqlerr.DatetimeFieldOverflow, "value of partition column %q is out of range", column.Name).
			WithDetail("A partition's name can hold the years 1 to 9999.")
	case text == "" || text == nullPartition:
		return "", sqlerr.New(sqlerr.InvalidParameterValue, "partition column %q cannot hold the string '%s'", column.Name, text).
			WithDetail("Hive would read it as NULL.").WithHint("Use NULL, or another value.")
	default:
		return text, nil
	}
}

// ParsePartition returns the values of t.PartitionKey() in a partition's name.
func ParsePartition(t *catalog.Table, name string) ([]types.Value, error) {
	key := t.PartitionKey()
	invalid := func() *sqlerr.Error {
		return sqlerr.New(sqlerr.DataCorrupted, "%q is not the name of a partition of table %q", name, t.Name)
	}
	values := make([]types.Value, len(key))
	rest := name
	for i, column := range key {
		var level string
		level, rest, _ = strings.Cut(rest, "/")
		label, text, ok := strings.Cut(level, "=")
		if !ok || strings.ToLower(unescapePath(label)) != strings.ToLower(column.Name) { //nolint:staticcheck // the inverse of ToLower, not folding
			return nil, invalid()
		}
		if text = unescapePath(text); text == nullPartition {
			continue
		}
		if !utf8.ValidString(text) {
			return nil, invalid().WithDetail("The value of %q is not valid UTF-8.", column.Name)
		}
		var err error
		if values[i], err = types.ParseText(column.Type, text, time.UTC); err != nil {
			return nil, invalid().WithDetail("Column %q: %v.", column.Name, err)
		}
	}
	if rest != "" {
		return nil, invalid()
	}
	return values, nil
}

func escapePath(s string) string {
	var b strings.Builder
	for _, c := range []byte(s) {
		if c < ' ' || c == 0x7F || strings.IndexByte(`"#%'*/:=?\{[]^`, c) >= 0 {
			fmt.Fprintf(&b, "%%%02X", c)
		} else {
			b.WriteByte(c)
		}
	}
	return b.String()
}

// unescapePath keeps a "%" that two hex digits do not follow, as Hive does.
func unescapePath(s string) string {
	if !strings.Contains(s, "%") {
		return s
	}
	var b strings.Builder
	for i := 0; i < len(s); i++ {
		if s[i] == '%' && i+2 < len(s) {
			if c, err := strconv.ParseUint(s[i+1:i+3], 16, 8); err == nil {
				b.WriteRune(rune(c))
				i += 2
				continue
			}
		}
		b.WriteByte(s[i])
	}
	return b.String()
}

// CheckPartitionType refuses a type that a directory's name cannot hold.
func CheckPartitionType(t types.Type) error {
	if partitionFormats[t.Kind] == nil {
		return sqlerr.Unsupported("partitioning by a column of type %s", t.Name())
	}
	return nil
}

// PartitionTexts returns the values in a partition's name, as Hive spells them.
func PartitionTexts(name string) []string {
	texts := strings.Split(name, "/")
	for i, level := range texts {
		_, text, _ := strings.Cut(level, "=")
		texts[i] = unescapePath(text)
	}
	return texts
}

// PartitionOfTexts undoes PartitionTexts. It leaves the spelling as it is.
func PartitionOfTexts(t *catalog.Table, texts []string) (string, error) {
	if len(texts) != t.PartitionColumns || len(texts) == 0 {
		return "", sqlerr.New(sqlerr.InvalidParameterValue, "table %q has %d partition columns, and %d values were given", t.Name, t.PartitionColumns, len(texts))
	}
	levels := make([]string, len(texts))
	for i, column := range t.PartitionKey() {
		levels[i] = escapePath(strings.ToLower(column.Name)) + "=" + escapePath(texts[i])
	}
	return strings.Join(levels, "/"), nil
}

// CheckPartitionName fails unless a name is the one that the gateway would give
// to values that the table's columns take. Another spelling would escape pruning.
func CheckPartitionName(t *catalog.Table, name string) error {
	values, err := ParsePartition(t, name)
	if err != nil {
		return err
	}
	for i, column := range t.PartitionKey() {
		if column.NotNull && values[i].IsNull() {
			return sqlerr.New(sqlerr.NotNullViolation, "partition column %q of table %q is NOT NULL", column.Name, t.Name)
		}
	}
	own, err := PartitionName(t, values)
	if err == nil && own != name {
		err = sqlerr.New(sqlerr.InvalidParameterValue, "partition %q of table %q must be spelled %q", name, t.Name, own)
	}
	return err
}

// CanonicalName returns the name under which the partition in a directory is looked up.
func CanonicalName(t *catalog.Table, dir string) (string, error) {
	values, err := ParsePartition(t, dir)
	if err != nil {
		return "", err
	}
	return PartitionName(t, values)
}
