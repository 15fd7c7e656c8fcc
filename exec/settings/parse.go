package settings

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

func invalid(hint string, args ...any) error {
	return sqlerr.New(sqlerr.InvalidParameterValue, hint, args...)
}

func supportsOnly(what string) error {
	return sqlerr.New(sqlerr.FeatureNotSupported, "Only %s is supported.", what)
}

func anything(_ *Values, value string) (string, error) { return value, nil }

// only narrows a setting to the one value that the server honours.
func only(apply applier, supported string) applier {
	return func(v *Values, value string) (string, error) {
		value, err := apply(v, value)
		if err == nil && value != supported {
			err = supportsOnly(`"` + supported + `"`)
		}
		return value, err
	}
}

func either(first, second applier) applier {
	return func(v *Values, value string) (string, error) {
		if canonical, err := first(v, value); err == nil {
			return canonical, nil
		}
		return second(v, value)
	}
}

func oneOf(store func(*Values, string), choices ...string) applier {
	return func(v *Values, value string) (string, error) {
		i := slices.IndexFunc(choices, func(c string) bool { return strings.EqualFold(c, value) })
		if i < 0 {
			return "", invalid("Available values: %s.", strings.Join(choices, ", "))
		}
		if store != nil {
			store(v, choices[i])
		}
		return choices[i], nil
	}
}

func onOff(store func(*Values, bool)) applier { return boolean(store, "on", "off") }

func trueFalse(store func(*Values, bool)) applier { return boolean(store, "true", "false") }

func boolean(store func(*Values, bool), yes, no string) applier {
	return func(v *Values, value string) (string, error) {
		b, err := types.ParseText(types.Of(types.Bool), value, time.UTC)
		if err != nil {
			return "", invalid("Available values: %s, %s.", yes, no)
		}
		if store != nil {
			store(v, b.Bool())
		}
		if b.Bool() {
			return yes, nil
		}
		return no, nil
	}
}

type unit struct {
	name   string
	length time.Duration
}

var units = []unit{{"d", 24 * time.Hour}, {"h", time.Hour}, {"min", time.Minute}, {"s", time.Second}, {"ms", time.Millisecond}, {"us", time.Microsecond}, {"", time.Millisecond}}

// duration reads whole milliseconds, and shows them in the largest unit that is exact.
func duration(store func(*Values, time.Duration)) applier {
	return func(v *Values, value string) (string, error) {
		value = strings.TrimSpace(value)
		number := strings.TrimRightFunc(value, unicode.IsLetter)
		i := slices.IndexFunc(units, func(u unit) bool { return u.name == value[len(number):] })
		n, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
		if err != nil || i < 0 {
			return "", invalid(`Give a number of milliseconds, or one of the units "us", "ms", "s", "min", "h" and "d".`)
		}
		ms := math.RoundToEven(n * float64(units[i].length) / float64(time.Millisecond))
		if ms < 0 || ms > math.MaxInt32 {
			return "", invalid("The range is 0 to %d ms.", math.MaxInt32)
		}
		d := time.Duration(ms) * time.Millisecond
		if store(v, d); d == 0 {
			return "0", nil
		}
		u := units[slices.IndexFunc(units, func(u unit) bool { return d%u.length == 0 })]
		return fmt.Sprintf("%d%s", d/u.length, u.name), nil
	}
}

// applicationName keeps printable ASCII, since the name is shown to other users.
func applicationName(v *Values, value string) (string, error) {
	const maxBytes = 63
	name := []byte(value[:min(len(value), maxBytes)])
	for i, c := range name {
		if c < ' ' || c > '~' {
			name[i] = '?'
		}
	}
	v.Application = string(name)
	return v.Application, nil
}

// clientEncoding takes the encodings that need no conversion.
func clientEncoding(_ *Values, value string) (string, error) {
	switch strings.NewReplacer("-", "", "_", "", "'", "").Replace(strings.ToUpper(value)) {
	case "UTF8", "UNICODE":
		return "UTF8", nil
	case "SQLASCII":
		return "SQL_ASCII", nil
	}
	return "", supportsOnly("UTF8")
}

func dateStyle(_ *Values, value string) (string, error) {
	for word := range strings.SplitSeq(strings.ToLower(value), ",") {
		if !slices.Contains([]string{"iso", "mdy", "us", "noneuro", "noneuropean", "default"}, strings.TrimSpace(word)) {
			return "", supportsOnly(`"ISO, MDY"`)
		}
	}
	return "ISO, MDY", nil
}

func floatDigits(_ *Values, value string) (string, error) {
	switch n, err := strconv.Atoi(strings.TrimSpace(value)); {
	case err != nil || n < -15 || n > 3:
		return "", invalid("The range is -15 to 3.")
	case n < 1:
		return "", supportsOnly("a value above 0")
	default:
		return strconv.Itoa(n), nil
	}
}

// timeZone takes a zone's name, or hours east of Greenwich.
func timeZone(v *Values, value string) (string, error) {
	hours, err := strconv.ParseFloat(value, 64)
	if err != nil {
		if v.Zone, err = types.LoadZone(value); err != nil {
			return "", invalid(`Give a name such as "Europe/Paris", or a number of hours.`)
		}
		return v.Zone.String(), nil
	}
	if !(math.Abs(hours) < 16) {
		return "", invalid("The offset must be under 16 hours.")
	}
	minutes := int(math.Round(hours * 60))
	size, east, west := max(minutes, -minutes), "+", "-"
	if minutes < 0 {
		east, west = west, east
	}
	offset := strings.TrimSuffix(fmt.Sprintf("%02d:%02d", size/60, size%60), ":00")
	name := "<" + east + offset + ">" + west + offset
	v.Zone = time.FixedZone(name, minutes*60)
	return name, nil
}

// searchPath reads names, bare or in double quotes, between commas.
func searchPath(v *Values, value string) (string, error) {
	syntax := invalid("Give names, separated by commas.")
	v.SearchPath = nil
	for rest := strings.TrimSpace(value); rest != ""; {
		var name string
		if rest[0] == '"' {
			for strings.HasPrefix(rest, `"`) {
				part, after, closed := strings.Cut(rest[1:], `"`)
				if !closed {
					return "", syntax
				}
				name, rest = name+`"`+part, after
			}
			name = name[1:]
		} else {
			end := strings.IndexAny(rest+",", ", \t\n")
			if name, rest = strings.Map(lowerASCII, rest[:end]), rest[end:]; name == "" {
				return "", syntax
			}
		}
		v.SearchPath = append(v.SearchPath, name)
		after, comma := strings.CutPrefix(strings.TrimSpace(rest), ",")
		if rest = strings.TrimSpace(after); comma == (rest == "") {
			return "", syntax
		}
	}
	return value, nil
}

func lowerASCII(r rune) rune {
	if r > unicode.MaxASCII {
		return r
	}
	return unicode.ToLower(r)
}
