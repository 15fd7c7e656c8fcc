package load

import (
	"bytes"
	"io"
	"regexp"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"acidgate/sql/sqlerr"
)

// The limits on one row of text. maxFields also bounds the keys of a JSON file.
const (
	maxRecordBytes = 64 << 20
	maxFields      = 10000
)

// text is a text file's characters.
type text struct {
	*content
	// charset is nil for UTF-8, and for Windows-1252 that was not named.
	charset encoding.Encoding
}

// jsonStart matches an object, or an array of them, after any comments or a code fence.
var jsonStart = regexp.MustCompile("^\\s*((//|#|```)[^\r\n]*\\s+)*(\\[\\s*\\]\\s*$|(\\[\\s*)?\\{\\s*(\\}\\s*(,?\\s*[{\\]]|$)|(\"(\\\\.|[^\"\\\\])*\"|'[^']*')\\s*:))")

func (c *content) openText(target *Target, raw []byte) error {
	t := text{c, c.encoding}
	switch {
	case bytes.HasPrefix(raw, []byte("\xff\xfe")), t.charset == nil && len(raw) > 3 && raw[1] == 0 && raw[3] == 0:
		t.charset = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	case bytes.HasPrefix(raw, []byte("\xfe\xff")), t.charset == nil && len(raw) > 3 && raw[0] == 0 && raw[2] == 0:
		t.charset = unicode.UTF16(unicode.BigEndian, unicode.UseBOM)
	case bytes.HasPrefix(raw, []byte(byteOrderMark)), t.charset == unicode.UTF8:
		t.charset = encoding.Nop
	}
	head, err := c.head(t.characters, headBytes)
	if err != nil {
		return err
	}
	if len(head) == headBytes {
		if end := bytes.LastIndexAny(head, "\r\n"); end > 0 {
			head = head[:end]
		}
	}
	body := bytes.TrimPrefix(head, []byte(byteOrderMark))
	if len(bytes.TrimSpace(body)) == 0 {
		return c.malformed(0, "the file is empty")
	}
	for i := 0; i < c.skipLines && len(body) > 0; i++ {
		_, body, _ = bytes.Cut(body, []byte("\n"))
	}
	if c.delimiter == nil && jsonStart.Match(body) {
		return t.openJSON(target)
	}
	return t.openDelimited(target, head)
}

const byteOrderMark = "\uFEFF"

func (t text) characters(p *pass) (io.Reader, error) {
	r, err := t.bytes(p)
	if err != nil || t.charset == nil || t.charset == encoding.Nop {
		return r, err
	}
	return transform.NewReader(r, t.charset.NewDecoder()), nil
}

// decoder checks the records of one pass. The first that is not ASCII decides
// between UTF-8 and Windows-1252, and the others must agree.
type decoder struct {
	text
	pass *pass
	// utf8Line and legacyLine are the first lines of each kind.
	utf8Line, legacyLine int64
}

func (d *decoder) decode(raw []byte, line int64) (string, error) {
	s := string(raw)
	if isASCII(s) {
		return s, nil
	}
	valid := utf8.ValidString(s)
	switch {
	case d.charset == encoding.Nop && !valid, d.charset != nil && d.charset != encoding.Nop && strings.ContainsRune(s, utf8.RuneError):
		return "", d.badEncoding(line, "the line has bytes that are not in the file's encoding")
	case valid && d.utf8Line == 0:
		d.utf8Line = line
	case !valid:
		s, _ = charmap.Windows1252.NewDecoder().String(s)
		if notWestern.MatchString(s) {
			return "", d.badEncoding(line, "the text is not UTF-8, and does not look like Windows-1252")
		}
		if err := d.checkUnambiguous(raw, line); err != nil {
			return "", err
		}
		if d.legacyLine == 0 {
			d.legacyLine = line
			d.pass.note(line, "read as Windows-1252, as in "+excerpt(accented.FindString(s))+"; if that is wrong, use "+d.flag("encoding", "NAME"))
		}
	}
	if d.utf8Line > 0 && d.legacyLine > 0 {
		return "", d.badEncoding(line, "the file mixes encodings").WithDetail("Line %d is UTF-8, and line %d is not.", d.utf8Line, d.legacyLine)
	}
	return strings.TrimPrefix(s, byteOrderMark), nil
}

// checkUnambiguous fails on a byte that is another character in Central Europe or Turkey than in the West.
func (d *decoder) checkUnambiguous(raw []byte, line int64) error {
	for _, b := range raw {
		west, central, turkish := charmap.Windows1252.DecodeByte(b), charmap.Windows1250.DecodeByte(b), charmap.Windows1254.DecodeByte(b)
		if west != central || west != turkish {
			return d.badEncoding(line, "the text is not UTF-8, and does not show which encoding it is in").
				WithDetail("It has the byte 0x%02X, which is %q in windows-1252, %q in windows-1250 and %q in windows-1254.", b, west, central, turkish).
				WithHint("For a Western European language, use %s. Otherwise name the encoding, or save the file as UTF-8.", d.flag("encoding", "windows-1252"))
		}
	}
	return nil
}

var (
	// notWestern matches what other encodings give when taken for Windows-1252:
	// no character, a word of accents, or a sign within a word.
	notWestern = regexp.MustCompile(`[\x{80}-\x{9f}\x{fffd}]|[^\x00-\x7f\x{a0}]{4}|[ƒˆ˜]\S|[a-z][ƒ„†‡ˆ‰Š¡£¤¥¦§¨¯±³¶¸¹¼½¾¿][a-z]`)
	accented   = regexp.MustCompile(`\w*[^\x00-\x7f][\pL\d]*`)
)

func (d *decoder) badEncoding(line int64, cause string) *sqlerr.Error {
	return sqlerr.New(sqlerr.CharacterNotInRepertoire, "%s: %s", d.where(line), cause).
		WithHint("Name the encoding, as in %s, or save the file as UTF-8.", d.flag("encoding", "windows-1251"))
}

func isASCII(s string) bool {
	var all byte
	for i := range len(s) {
		all |= s[i]
	}
	return all < utf8.RuneSelf
}
