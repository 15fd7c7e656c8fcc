package show

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
	"time"

	"acidgate/acid/catalog"
	"acidgate/acid/catalog/auth"
	"acidgate/planner"
	"acidgate/planner/builtin"
	"acidgate/planner/define"
	"acidgate/sql"
)

// scribe writes random parts of a CREATE TABLE.
type scribe struct{ *rand.Rand }

func (s scribe) pick(choices ...string) string { return choices[s.IntN(len(choices))] }

func (s scribe) text() string {
	var b strings.Builder
	for range 1 + s.IntN(3) {
		b.WriteString(s.pick("'", `"`, "`", `\`, "\n", ";", "--", "/*", "$$", ",", ")", ">", ":", " ", "é", "A", "a", "select", "user", "check"))
	}
	return b.String()
}

func (s scribe) literal() string { return "$q$" + s.text() + " $q$" }

// name returns an identifier that differs from those of other places.
func (s scribe) name(place int) string {
	if s.IntN(3) == 0 {
		return `"` + []string{"select", "user", "like", "check", "constraint", "comment", "exclude"}[place] + `"`
	}
	return `"` + strings.ReplaceAll(s.text(), `"`, `""`) + fmt.Sprint(place) + `"`
}

func (s scribe) scalar() string {
	return s.pick("bool", "tinyint", "int2", "int", "int8", "real", "float", "numeric", "numeric(38,10)", "decimal(5)", "text", "varchar",
		"varchar(3)", "char", "char(4)", "bpchar", "bytea", "date", "time", "time(2)", "timestamp", "timestamp(0)", "timestamp(6)",
		"timestamptz", "timestamptz(3)", "uuid", "json", "jsonb")
}

func (s scribe) dataType() string {
	switch s.IntN(8) {
	case 0:
		return s.dataType() + "[]"
	case 1:
		return "map<string," + s.dataType() + ">"
	case 2:
		return "struct<" + s.name(0) + ":" + s.dataType() + "," + s.name(1) + ":" + s.dataType() + ">"
	}
	return s.scalar()
}

func (s scribe) createTable() string {
	key := s.name(0)
	text := "CREATE TABLE " + s.name(0) + " (" + key + " int" + s.pick("", " NOT NULL", " CHECK ("+key+" > 0 -- positive\n)") +
		", " + s.name(1) + " text" + s.pick("", " DEFAULT "+s.literal(), " DEFAULT NULL NOT NULL", " DEFAULT 'a' /* ' */ || 'b'")
	for place := 2; place < 6; place++ {
		text += ", " + s.name(place) + " " + s.dataType() + s.pick("", " COMMENT "+s.literal())
	}
	return text + s.pick("", ", CONSTRAINT "+s.name(0)+" CHECK (true)") + ")" +
		s.pick("", " COMMENT "+s.literal()) +
		s.pick("", " LOCATION '/it''s'") +
		s.pick("", " PARTITIONED BY ("+s.name(6)+" date NOT NULL DEFAULT current_date COMMENT "+s.literal()+")") +
		s.pick("", " CLUSTERED BY ("+key+")"+s.pick("", " SORTED BY ("+key+" DESC)")+" INTO 3 BUCKETS") +
		s.pick("", " WITH (transactional=false, bucketing_version=1, empty='', "+s.literal()+"="+s.literal()+")")
}

func TestShowCreateMakesAnEqualTable(t *testing.T) {
	env := &planner.Env{Catalog: new(catalog.Set), Subject: auth.As(new(catalog.Set), catalog.Admin), Session: &builtin.Env{Zone: time.UTC}}
	create := func(text string) *catalog.Table {
		statements, err := sql.Parse(text)
		if err != nil {
			t.Fatalf("%s\n%v", text, err)
		}
		d, err := define.Table(env, &catalog.Database{}, statements[0].(*sql.CreateTable))
		if err != nil {
			t.Fatalf("%s\n%v", text, err)
		}
		return &d.Table
	}
	s := scribe{rand.New(rand.NewPCG(1, 2))}
	for range 500 {
		text := s.createTable()
		first := create(text)
		shown := createStatement(new(catalog.Set), sql.QuoteName(first.Name), first, first.Location)
		if second := create(shown); !reflect.DeepEqual(first, second) {
			t.Fatalf("%s\nis shown as\n%s\n got %+v\nwant %+v", text, shown, second, first)
		}
	}
}
