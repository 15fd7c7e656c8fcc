package copyio

import (
	"bytes"
	"slices"
)

// field is one value of a record, with its quotes and escapes undone.
type field struct {
	data []byte
	null bool
}

// fieldParser cuts records into fields. What it returns holds until its next use.
type fieldParser struct {
	Options
	// limit is the most fields worth finding in a line.
	limit   int
	fields  []field
	scratch []byte
}

func (p *fieldParser) parse(record []byte) ([]field, error) {
	p.fields = p.fields[:0]
	if p.format == formatBinary {
		p.fields = appendBinaryFields(p.fields, record)
		return p.fields, nil
	}
	special := p.special()
	// nextSpecial is an offset from the record's end, which stays put as fields are taken off its front.
	nextSpecial := len(record) + 1
	p.scratch = p.scratch[:0]
	for len(p.fields) < p.limit {
		if nextSpecial > len(record) {
			nextSpecial = len(record) - indexOrEnd(record, special)
		}
		end := indexOrEnd(record, p.delimiter)
		f := field{data: record[:end], null: string(record[:end]) == p.null}
		if end > len(record)-nextSpecial {
			// Undoing escapes only shortens, so earlier fields never move.
			p.scratch = slices.Grow(p.scratch, len(record))
			var err error
			if p.format == formatCSV {
				f, end, err = p.quotedField(record)
			} else {
				f, end, err = p.escapedField(record)
			}
			if err != nil {
				return nil, err
			}
		}
		p.fields = append(p.fields, f)
		if end == len(record) {
			break
		}
		record = record[end+1:]
	}
	return p.fields, nil
}

// special returns the byte without which a line is just its fields and delimiters.
func (p *fieldParser) special() byte {
	if p.format == formatCSV {
		return p.quote
	}
	return '\\'
}

func indexOrEnd(data []byte, b byte) int {
	if i := bytes.IndexByte(data, b); i >= 0 {
		return i
	}
	return len(data)
}

// quotedField returns the first field of some CSV, and where it ends.
func (p *fieldParser) quotedField(line []byte) (field, int, error) {
	out, quoted, i := p.scratch, false, 0
	for ; i < len(line) && (quoted || line[i] != p.delimiter); i++ {
		switch b := line[i]; {
		case quoted && b == p.escape && i+1 < len(line) && (line[i+1] == p.escape || line[i+1] == p.quote):
			i++
			out = append(out, line[i])
		case b == p.quote:
			quoted = !quoted
		default:
			out = append(out, b)
		}
	}
	if quoted {
		return field{}, 0, badFormat("unterminated CSV quoted field")
	}
	f := field{data: out[len(p.scratch):]}
	p.scratch = out
	return f, i, nil
}

// controls maps the letter of a backslash escape to the byte that it stands for.
var controls = [256]byte{'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t', 'v': '\v'}

// escapedField returns the first field of a line in the text format, and where it ends.
func (p *fieldParser) escapedField(line []byte) (field, int, error) {
	out, numeric, dangling, i := p.scratch, false, 0, 0
	for i < len(line) && line[i] != p.delimiter {
		b := line[i]
		i++
		if b == '\\' {
			if i == len(line) {
				dangling = 1
				break
			}
			var size int
			b, size = unescape(line[i:])
			numeric = numeric || b == 0 || b >= 0x80
			i += size
		}
		out = append(out, b)
	}
	f := field{data: out[len(p.scratch):], null: string(line[:i-dangling]) == p.null}
	p.scratch = out
	if numeric && !f.null {
		return f, i, checkUTF8(f.data)
	}
	return f, i, nil
}

// unescape returns the byte for what follows a backslash, and how much of text that took.
func unescape(text []byte) (byte, int) {
	if b, size := leadingDigits(text, 8, 3); size > 0 {
		return b, size
	}
	if text[0] == 'x' {
		if b, size := leadingDigits(text[1:], 16, 2); size > 0 {
			return b, size + 1
		}
	}
	if b := controls[text[0]]; b != 0 {
		return b, 1
	}
	return text[0], 1
}

func leadingDigits(text []byte, base byte, most int) (value byte, size int) {
	for _, b := range text[:min(most, len(text))] {
		digit := base
		if lower := b | 0x20; lower >= 'a' && lower <= 'f' {
			digit = lower - 'a' + 10
		} else if b >= '0' && b <= '9' {
			digit = b - '0'
		}
		if digit >= base {
			break
		}
		value, size = value*base+digit, size+1
	}
	return value, size
}
