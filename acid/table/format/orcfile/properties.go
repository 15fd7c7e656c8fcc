package orcfile

import (
	"slices"
	"strconv"
	"strings"

	"acidgate/acid/catalog"
	"acidgate/acid/table/format"
	"acidgate/storage/orc"
)

// CheckProperties refuses a wrong value of an orc.* property.
func (Format) CheckProperties(t *catalog.Table) error {
	_, err := writerOptions(t, rowSchema(t))
	return err
}

// sizeProperties are the ORC properties that are whole numbers.
var sizeProperties = []struct {
	key       string
	low, high int64
	set       func(*orc.WriterOptions, int64)
}{
	{"orc.stripe.size", 1 << 10, 1 << 30, func(o *orc.WriterOptions, n int64) { o.StripeSize = n }},
	{"orc.row.index.stride", 1000, 128 << 10, func(o *orc.WriterOptions, n int64) { o.Stride = int(n) }},
	{"orc.compress.size", 1 << 10, 1<<23 - 1, func(o *orc.WriterOptions, n int64) { o.BlockSize = int(n) }},
}

// writerOptions reads a table's properties. The row is its data columns, within
// a schema that has been numbered.
func writerOptions(t *catalog.Table, row *orc.Type) (orc.WriterOptions, error) {
	options := orc.WriterOptions{Compression: orc.Snappy}
	var err error
	if name, ok := t.Properties["orc.compress"]; ok {
		if options.Compression, err = orc.ParseCompression(name); err != nil {
			return options, format.InvalidProperty(t, "orc.compress").WithHint("Use NONE, ZLIB, SNAPPY, LZ4 or ZSTD.")
		}
	}
	for _, p := range sizeProperties {
		if text, ok := t.Properties[p.key]; ok {
			n, err := strconv.ParseInt(text, 10, 64)
			if err != nil || n < p.low || n > p.high {
				return options, format.InvalidProperty(t, p.key).WithHint("Use a whole number from %d to %d.", p.low, p.high)
			}
			p.set(&options, n)
		}
	}
	if text, ok := t.Properties["orc.bloom.filter.fpp"]; ok {
		options.BloomFPP, err = strconv.ParseFloat(text, 64)
		if inRange := options.BloomFPP > 0 && options.BloomFPP < 1; err != nil || !inRange {
			return options, format.InvalidProperty(t, "orc.bloom.filter.fpp").WithHint("Use a number between 0 and 1.")
		}
	}
	for name := range strings.SplitSeq(t.Properties["orc.bloom.filter.columns"], ",") {
		name = strings.TrimSpace(name)
		found := name == ""
		for i, field := range row.Names {
			if name == "*" || strings.EqualFold(name, field) {
				options.BloomColumns, found = append(options.BloomColumns, row.Children[i].ID), true
			}
		}
		if !found {
			return options, format.InvalidProperty(t, "orc.bloom.filter.columns").WithDetail("The table has no data column %q.", name)
		}
	}
	// A look-up of a key can then pass over most row groups, in whatever order the rows lie.
	for _, key := range t.EnforcedKeys() {
		for _, place := range t.Places(key.Columns) {
			if place < len(row.Children) && !slices.Contains(options.BloomColumns, row.Children[place].ID) {
				options.BloomColumns = append(options.BloomColumns, row.Children[place].ID)
			}
		}
	}
	return options, nil
}
