package builtin_test

import (
	"fmt"
	"math/rand/v2"
	"testing"
)

func numberTemplate(r *rand.Rand) string {
	return pick(r, "||FM") + pick(r, "|||||S|MI|SG|PL|L|$") + pick(r, "|9|0|9,9|999|990|099|9G999|99999999|9S9") +
		pick(r, "|||.|.9|.0|D99|.09|.90|.999|.9,9") + pick(r, `||||S|MI|SG|PL|PR|th| L|"x"`)
}

func TestRandomNumberTemplatesAgainstPostgres(t *testing.T) {
	compareRandom(t, func(r *rand.Rand) string {
		if r.IntN(3) == 0 {
			return fmt.Sprintf("to_number('%s', '%s')", several(r, 6, "1|2|34|0|567|.|,|-|+| |<|>|$|€"), numberTemplate(r))
		}
		number := pick(r, "0|1|7|12|100|1234|0.5|0.04|0.004|1.5|9.996|10.10|123456.789") + pick(r, "||::float8|::float4")
		if r.IntN(20) == 0 {
			number = pick(r, "'NaN'::float8|'Infinity'::float8|1e15::float8")
		}
		return fmt.Sprintf("to_char(%s%s, '%s')", pick(r, "|-"), number, numberTemplate(r))
	})
}

const readableKeywords = "YYYY|YYYY|YY|YYY|Y|IYYY|IW|ID|MM|MM|Mon|MONTH|RM|DD|DD|DDD|D|Dy|WW|J|Q|HH|HH24|MI|SS|SSSS|MS|US|FF1|FF3|AM|BC|TZH|TZM"

func TestRandomTimeTemplatesAgainstPostgres(t *testing.T) {
	compareRandom(t, func(r *rand.Rand) string {
		var text, template string
		for range 1 + r.IntN(3) {
			template += pick(r, "||||FM|TM") + pick(r, readableKeywords) + pick(r, "||||||th") + pick(r, `| | |-|:|  |"T"|" "|, `)
			text += pick(r, "1|2|05|07|11|12|20|31|123|2024|987654|-3|+04|mar|March|iv|pm|bc|Tue") + pick(r, "| | |-|:|  |T| -|th ")
		}
		return fmt.Sprintf("to_timestamp('%s', '%s')", text, template)
	})
	compareRandom(t, func(r *rand.Rand) string {
		value := pick(r, "timestamptz '2021-01-03 00:04:05.06+02'|timestamp '0044-03-15 12:00 BC'|timestamp '0001-01-01 BC'|timestamp '12345-12-31 23:59:59.999999'|"+
			"timestamp '2000-02-29 13:00'|interval '1 year 14 months 3 days 100:02:03.5'|interval '-15 months -3 days -13:02:03.5'|interval '0'|interval '250 years'")
		return fmt.Sprintf("to_char(%s, '%s')", value, pick(r, "||FM|TM")+pick(r, readableKeywords+"|CC|IDDD|IYY|I|W|Y,YYY|TZ|tz|OF|Day|a.d.|FX")+pick(r, "||th|TH|SP| FM"))
	})
}
