package load

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/unicode"

	"acidgate/sql"
	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
	"acidgate/storage"
)

type inMemory struct{ *strings.Reader }

func (inMemory) Close() error { return nil }

func fileOf(name, data string) *File {
	return &File{Name: name, Size: int64(len(data)), Open: func() (storage.Reader, error) { return inMemory{strings.NewReader(data)}, nil }}
}

func targetOf(tb testing.TB, columns string) *Target {
	statements, err := sql.Parse("CREATE TABLE t (" + columns + ")")
	if err != nil {
		tb.Fatal(err)
	}
	target := new(Target)
	for _, c := range statements[0].(*sql.CreateTable).Columns {
		target.Columns = append(target.Columns, types.Field{Name: c.Name.Name, Type: types.ForColumn(*c.Type)})
	}
	return target
}

// optionsOf takes "name=value name=value".
func optionsOf(tb testing.TB, settings string, notices *strings.Builder) *Options {
	o := &Options{Notice: func(text string) { fmt.Fprintln(notices, text) }}
	for setting := range strings.FieldsSeq(settings) {
		name, value, _ := strings.Cut(setting, "=")
		if err := o.Set(name, value); err != nil {
			tb.Fatal(err)
		}
	}
	return o
}

// readAll returns a file's rows as "a|b;c|d", with ~ for NULL, in the table's order.
func readAll(file *File, target *Target, o *Options) (string, error) {
	r, err := Open(context.Background(), file, target, o)
	if err != nil {
		return "", err
	}
	defer r.Close()
	var rows []string
	for {
		batch, err := r.Next()
		if errors.Is(err, io.EOF) {
			return strings.Join(rows, ";"), nil
		} else if err != nil {
			return "", err
		}
		for row := range batch.Rows {
			cells := make([]string, len(target.Columns))
			for i, place := range r.Places {
				t := target.Columns[place].Type
				if v := types.ValueAt(t, batch.Columns[i], row); v.IsNull() {
					cells[place] = "~"
				} else {
					cells[place] = string(types.AppendText(nil, t, v, nil))
				}
			}
			rows = append(rows, strings.Join(cells, "|"))
		}
	}
}

// example is a file, and its rows or, after a "!", parts of its error between ellipses.
type example struct{ data, options, want, notice string }

func (e example) judge(t *testing.T, got string, err error, notices string) {
	t.Helper()
	if err != nil {
		e := sqlerr.From(err)
		got = strings.Join([]string{"!" + e.Message, e.Detail, e.Hint}, " ")
	}
	ok := got == e.want
	if parts, fails := strings.CutPrefix(e.want, "!"); fails {
		ok = err != nil
		for part := range strings.SplitSeq(parts, "...") {
			ok = ok && strings.Contains(got, part)
		}
	}
	if !ok || !strings.Contains(notices, e.notice) {
		t.Errorf("%.200q with %q:\n got %.500s\nwant %s\nnotices %q, want %q", e.data, e.options, got, e.want, notices, e.notice)
	}
}

func check(t *testing.T, columns string, examples ...example) {
	t.Helper()
	for _, e := range examples {
		var notices strings.Builder
		got, err := readAll(fileOf("f", e.data), targetOf(t, columns), optionsOf(t, e.options, &notices))
		e.judge(t, got, err, notices.String())
	}
}

func encoded(e encoding.Encoding, text string) string {
	out, err := e.NewEncoder().String(text)
	if err != nil {
		panic(err)
	}
	return out
}

func gzipped(text string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = w.Write([]byte(text))
	w.Close()
	return out.String()
}

const (
	orders      = "id int, full_name text, amount numeric(12,2), day date"
	header      = "id,full_name,amount,day\n"
	body        = "1,Zoë,1234.50,2026-03-04\n2,\"Ray, \"\"B\"\"\",-7.25,2026-01-31\n3,,,\n"
	clean       = header + body
	cleanRows   = `1|Zoë|1234.50|2026-03-04;2|Ray, "B"|-7.25|2026-01-31;3|~|~|~`
	german      = "ID;Full Name;Amount;Day\r\n1;Zoë;1.234,50;04.03.2026\r\n2;\"Ray, \"\"B\"\"\";-7,25;31.01.2026\r\n3;;;\r\n"
	cleanAsJSON = `{"id":1,"full_name":"Zoë","amount":1234.5,"day":"2026-03-04"}` + "\n" +
		`{"day":"2026-01-31","id":2.0,"amount":"-7.25","full_name":"Ray, \"B\""}` + "\n" + `{"id":3,"day":null}` + "\n"
)

func TestFilesAsPeopleSaveThemGiveTheCleanRows(t *testing.T) {
	examples := []example{
		{data: clean}, {data: "\uFEFF" + clean}, {data: gzipped(clean)}, {data: gzipped(header) + gzipped(body)},
		{data: strings.TrimSpace(clean)}, {data: clean + "\x1a"}, {data: body, notice: "in order"},
		{data: strings.ReplaceAll(clean, "\n", "\r\n")}, {data: strings.ReplaceAll(clean, "\n", "\r")}, {data: strings.Replace(clean, "\n", "\r\n", 2)},
		{data: strings.ReplaceAll(clean, "\n", ",\n")}, {data: strings.ReplaceAll(body, "\n", ",\n")}, {data: header + strings.ReplaceAll(body, "\n", ",\n")},
		{data: strings.ReplaceAll(clean, "\n", "\n \n,,,\n"), notice: "line 2 and 7 more: skipped a blank row"},
		{data: "Orders,,,\nExported:,2026-04-01\n\n" + clean, notice: "line 1 and 1 more: skipped as a title"},
		{data: "Who,Who,What,When\n" + clean}, {data: "\"Orders\" report\n" + clean, options: "skip-lines=1"},
		{data: strings.Replace(clean, "3,", "\uFEFF"+header+"3,", 1), notice: "repeat of the header"},
		{data: clean + "Total,,1227.25,\nEnd\n", options: "skip-footer=2"},
		{data: " ID , fullName ,AMOUNT,Day\n" + strings.Replace(body, ",Zoë,", ", Zoë , ", 1), notice: "--keep-spaces"},
		{data: "day|amount|x|full_name|id\n4 Mar 2026|1,234.5|a|Zoë|1\nJanuary 31st, 2026|(7.25)|b|Ray, \"B\"|2\nNA|n/a|c|\\N|3\n", options: "ignore-columns=X", notice: `"NA" as NULL`},
		{data: "Nr,Name,Betrag,Tag\n" + body, options: "header=yes columns=id,full_name,amount,day"},
		{data: "\"1\",\"Zoë\",\"1234.5\",\"3/4/2026\"\n\"2\",\"Ray, \"\"B\"\"\",\"7.25-\",\"1/31/2026\"\n\"3\",\"\",\"\",\"\"\n", notice: "month first"},
		{data: strings.Replace(clean, `""B""`, `\"B\"`, 1), options: `escape=\`},
		{data: "1\x01Zoë\x011234.5\x012026-03-04\n2\x01Ray, \"B\"\x01-7.25\x012026-01-31\n3\x01\\N\x01\\N\x01\\N\n"},
		{data: german, notice: "decimal comma"}, {data: "sep=;\r\n" + german}, {data: "sep=:\n" + strings.ReplaceAll(german, ";", ":")},
		{data: strings.Replace(german, "1.234", "1\u00a0234", 1)},
		{data: encoded(charmap.Windows1252, german), notice: `Windows-1252, as in "Zoë"`},
		{data: encoded(charmap.Macintosh, clean), options: "encoding=macintosh"},
		{data: encoded(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), strings.ReplaceAll(german, ";", "\t"))},
		{data: gzipped(encoded(unicode.UTF16(unicode.BigEndian, unicode.UseBOM), clean))},
		{data: encoded(unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), clean)},
		{data: cleanAsJSON}, {data: gzipped("\uFEFF" + strings.ReplaceAll(cleanAsJSON, "\n", "\r\n\r\n"))},
		{data: "[\n" + strings.ReplaceAll(strings.Replace(cleanAsJSON, "}\n", "},", 2), `,"`, ",\n  \"") + "]"},
		{data: encoded(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), cleanAsJSON)},
	}
	for i := range examples {
		examples[i].want = cleanRows
	}
	check(t, orders, examples...)
}

func TestWhatCannotBeReadIsNamed(t *testing.T) {
	for _, e := range [][2]string{
		{"", "f: the file is empty"},
		{"PK\x03\x04", "spreadsheet"},
		{gzipped(clean)[:40], "cut short"},
		{"ORC\x00\x00\x00", "damaged"},
		{"PAR1\x00\x00\x00", "damaged"},
		{clean + "4,x", "line 5...2 field(s) where 4...cut short"},
		{clean + "4,Smith, J,,\n", "line 5...5 field(s)...needs quotes"},
		{header + "1,\"a\nb\",1,\n2,\"x,1,\n", "line 4...never closed...--quote none"},
		{clean + "4,\"a\" b,1,\n", "line 5...after its closing quote"},
		{clean + "Total,,1227.25,\n", "line 5...totals...--skip-footer 1"},
		{clean + "4,a\x00,,\n", `line 5, column "full_name"...NUL`},
		{clean + "4,\xe9,,\n", "line 5...mixes encodings...Line 2"},
		{header + "1," + encoded(charmap.Windows1250, "Dvořák") + ",,\n", "line 2...'ř' in windows-1250...--encoding windows-1252"},
		{header + "1," + encoded(charmap.Windows1254, "Yıldız") + ",,\n", "line 2...'ı' in windows-1254"},
		{header + "1," + encoded(charmap.Windows1251, "Иван") + ",,\n", "line 2...--encoding"},
		{header + "1," + encoded(japanese.ShiftJIS, "山田太郎") + ",,\n", "line 2...--encoding"},
		{encoded(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), clean) + "4", "line 5...encoding"},
		{"id,full_name,amount,dya\n" + body, `no column for "dya"...--ignore-columns dya`},
		{"id,full_name,amount,ID\n" + body, "name one column"},
		{",id,full_name\n0,1,x\n", "line 2...field 1...no name"},
		{"Nr,Name,Betrag,Tag\n" + body, "line 1...header or data...--columns"},
		{"Orders\n" + body, "line 1...--skip-lines 1"},
		{"1,x,2\n", "3 field(s) and no header"},
		{"9,x,1,2026-01-01\n" + clean, "line 1...may be data...--skip-lines 1"},
		{cleanAsJSON + `{"id":4,"extra":1}`, `line 4...no column for "extra"`},
		{cleanAsJSON + `{"id":4,"id":5}`, "line 4...twice"},
		{cleanAsJSON + `{"id":4`, "line 4...never closed"},
		{cleanAsJSON + `{"id":NaN}`, "line 4...NaN"},
		{"[" + cleanAsJSON, "array is never closed"},
		{"// x\n" + cleanAsJSON, "line 1...--skip-lines"},
	} {
		check(t, orders, example{data: e[0], want: "!" + e[1]})
	}
	check(t, "a text, b text",
		example{data: "x,y\nz,w\n", want: "!header or data...--header no"}, example{data: "x,y\nz,w\n", options: "header=no", want: "x|y;z|w"},
		example{data: "x,y\nz,w\nq,b\n", want: "!line 1...may be data"}, example{data: "1;2,5\n3;4,5\n", want: "!may be separated...--delimiter"})
}

// spelled checks one column, whose values are separated by spaces unless they have a |.
func spelled(t *testing.T, columnType string, cases ...[3]string) {
	t.Helper()
	for _, c := range cases {
		values := strings.Fields(c[0])
		if strings.Contains(c[0], "|") {
			values = strings.Split(strings.TrimSuffix(c[0], "|"), "|")
		}
		want := c[2]
		if want[0] != '!' {
			want = strings.ReplaceAll(want, ";", "|k;") + "|k"
		}
		check(t, "v "+columnType+", k text", example{data: "v;k\n" + strings.Join(values, ";k\n") + ";k\n", options: c[1], want: want})
	}
}

func TestNumbers(t *testing.T) {
	spelled(t, "numeric(12,3)", [][3]string{
		{"1,234", "", `!f, line 2, column "v": "1,234" may be 1234 or 1.234...--decimal point...--decimal comma`},
		{"1.234", "", "!may be 1.234 or 1234"},
		{"1,234", "decimal=point", "1234.000"}, {"1,234", "decimal=comma", "1.234"},
		{"1,234 5 2,5", "", "1.234;5.000;2.500"}, {"1,234 2.5", "", "1234.000;2.500"}, {"1.234 1.000.000", "", "1234.000;1000000.000"},
		{"0,123", "", "0.123"}, {"1234,567", "", "1234.567"}, {"12,34,567.5 1'234.5 −3 1e3 .5", "", "1234567.500;1234.500;-3.000;1000.000;0.500"},
		{"1,5E3", "", "1500.000"}, {"2,5 2.5", "", "!line 3...decimal point...line 2"}, {"2,5", "decimal=point", "!not written with a decimal point"},
		{"1,23,4", "", "!not a number"}, {"1 2|", "", "!not a number"}, {"--5", "", "!not a number"}, {"(-5)", "", "!not a number"},
		{"12%", "", "!percent"}, {"NaN", "", "!Only real"}, {"1e10", "", "!overflow"}, {"-", "null=-", "~"},
		{"0.0005", "", "!finer...--round"}, {"0.0005", "round=yes", "0.001"}, {"0.50000 100e-5", "", "0.500;0.001"},
	}...)
	spelled(t, "int", [][3]string{
		{"12.0 1.2e1 +7 007", "", "12;12;7;7"}, {"1.5", "", "!finer"}, {"1.5", "round=yes", "2"}, {"1.000", "", "!may be"}, {"3000000000", "", "!out of range"},
	}...)
	spelled(t, "float8", [][3]string{
		{"0.1 0.30000000000000004 0.10000000000000001 -inf", "", "0.1;0.30000000000000004;0.1;-Infinity"}, {"9007199254740993", "", "!finer"},
	}...)
	spelled(t, "real", [3]string{"16777217", "", "!finer"}, [3]string{"3.14159", "", "3.14159"})
	check(t, "a numeric(9,3), b numeric(9,3)",
		example{data: "a,b\n1.234,2.500\n", want: "1.234|2.500"}, example{data: "a,b\n\"1,234\",2\n", want: "!may be"},
		example{data: "a;b\n1.234;2\n7;2,5\n", want: "1234.000|2.000;7.000|2.500", notice: "as other columns"})
}

func TestDates(t *testing.T) {
	spelled(t, "date", [][3]string{
		{"03/04/2026", "", `!f, line 2, column "v": "03/04/2026" may be 3 April or March 4...--date-order dmy...--date-order mdy`},
		{"03/04/2026", "date-order=dmy", "2026-04-03"}, {"03/04/2026", "date-order=mdy", "2026-03-04"},
		{strings.Repeat("03/04/2026 ", 9000) + "13/04/2026", "", strings.Repeat("2026-04-03;", 9000) + "2026-04-13"},
		{"3-4-2026 4-13-2026", "", "2026-03-04;2026-04-13"}, {"13/04/2026 04/13/2026", "", "!line 3...month first...line 2"},
		{"04/13/2026", "date-order=dmy", "!no day of the calendar"}, {"30/02/2026", "", "!no day"}, {"2026-02-30", "", "!out of range"},
		{"4/4/2026 3.4.2026 2026/3/4 20260304 04-MAR-2026", "", "2026-04-04;2026-04-03;2026-03-04;2026-03-04;2026-03-04"},
		{"Wed, 4 March 2026|Sept. 4, 2026|2026-03-04 00:00:00", "", "2026-03-04;2026-09-04;2026-03-04"},
		{"31/01/26", "", "!two digits...--two-digit-years...--date-order"}, {"31/01/49 1-Feb-50", "two-digit-years=1950 date-order=dmy", "2049-01-31;1950-02-01"},
		{"2026-03-04T10:00", "", "!finer"}, {"today", "", "!not a date"}, {"46085", "", "!--date-numbers excel"},
		{"46085", "date-numbers=excel", "2026-03-04"}, {"44623", "date-numbers=excel-1904", "2026-03-04"},
	}...)
	spelled(t, "timestamp", [][3]string{
		{"1/31/2026 12:05 AM|31 Jan 2026, 1:05:06.5 pm|2026-01-31T10:00:00Z", "", "2026-01-31 00:05:00;2026-01-31 13:05:06.5;2026-01-31 10:00:00"},
		{"2026-01-31T10:00:00+02:00", "", "!would lose...--time-zone"}, {"2026-01-31T10:00:00+02:00", "time-zone=UTC", "2026-01-31 08:00:00"},
		{"2026-01-31T10:00:00.1234567", "", "!finer"}, {"2026-01-31T10:00:00.1234560", "", "2026-01-31 10:00:00.123456"},
		{"46085.4270833333", "date-numbers=excel", "2026-03-04 10:15:00"}, {"1769853600500", "date-numbers=unix-ms", "2026-01-31 10:00:00.5"},
	}...)
	spelled(t, "timestamptz", [][3]string{
		{"2026-07-01 12:00|2026-07-01 12:00:00 -0500", "time-zone=Europe/Berlin", "2026-07-01 10:00:00+00;2026-07-01 17:00:00+00"},
		{"2026-07-01 12:00 IST|", "", "!not a date"},
	}...)
	spelled(t, "time(0)", [3]string{"1:05 PM|", "", "13:05:00"}, [3]string{"13:05:00.5", "", "!finer"})
}

func TestOtherTypes(t *testing.T) {
	spelled(t, "bool", [3]string{"TRUE no WAHR 0", "", "t;f;t;f"}, [3]string{"2", "", "!true or false"})
	spelled(t, "text", [3]string{`""| |" a "|NA|="007"|5" disk`, "", `;~; a ;NA;007;5" disk`}, [3]string{` a ||NA`, "null=NA keep-spaces=yes", " a ;;~"})
	spelled(t, "varchar(2)", [3]string{"abc", "", "!too long"})
	spelled(t, "bytea", [3]string{`\x01ff \N ""`, "", `\x01ff;~;\x`})
	spelled(t, "numeric(3,1)[]", [3]string{"{1.5,NULL} [2,null]", "", "{1.5,NULL};{2.0,NULL}"}, [3]string{"{1.55}", "", "!finer"})
	check(t, "s struct<a:int,b:date>, m map<string,int>, j jsonb",
		example{data: `{"s":{"B":"4 Mar 2026","a":1},"m":{"x":2},"j":"null"}`, want: `(1,2026-03-04)|{"x":2}|"null"`},
		example{data: `{"s":{"c":1}}`, want: `!no field "c"`}, example{data: `{"m":{"x":1.5}}`, want: "!finer"})
}

func TestInference(t *testing.T) {
	for _, e := range []example{
		{data: clean, want: "id bigint, full_name text, amount numeric(18,2), day date = " + cleanRows},
		{data: "Orders;;;\n\n" + german, want: "id bigint, full_name text, amount numeric(18,2), day date = " + cleanRows},
		{data: "1,x\n2,y\n", want: "column1 bigint, column2 text = 1|x;2|y"},
		{data: ",a,b,\n0,x,y,\n", want: "a text, b text, column1 bigint = x|y|0"},
		{data: "zip,tel,lot,ip\n10115,+4930123456,12E3,10.100.200.100\n01067,+4930123457,13E3,10.100.200.101\n",
			want: "zip text, tel text, lot text, ip text = 10115|+4930123456|12E3|10.100.200.100;01067|+4930123457|13E3|10.100.200.101"},
		{data: "a,b,c,d\n1.0,0.30000000000000004,99999999999999999999,0.12345678901234567890\nNA,NaN,1,1\n",
			want: "a bigint, b double precision, c numeric(38,0), d numeric(38,20) = 1|0.30000000000000004|99999999999999999999|0.12345678901234567890;~|NaN|1|1.00000000000000000000"},
		{data: "a,b,c,d\nTRUE,2026-01-01T01:00:00+01:00,2026-01-01,10:00:00\nfalse,2026-01-01T01:00:00Z,2026-01-01 10:00,11:00:00\n",
			want: "a boolean, b timestamp with time zone, c timestamp without time zone, d time without time zone = " +
				"t|2026-01-01 00:00:00+00|2026-01-01 00:00:00|10:00:00;f|2026-01-01 01:00:00+00|2026-01-01 10:00:00|11:00:00"},
		{data: "a,b\n1,$5\n2,$6\n#DIV/0!,$7\n", want: "a text, b text = 1|$5;2|$6;#DIV/0!|$7", notice: `line 4 has "#DIV/0!"`},
		{data: "a,b\n03/04/2026,x\n", want: "!line 2...--date-order"},
		{data: "a,b\n03/04/2026,x\nsoon,y\n", want: "a text, b text = 03/04/2026|x;soon|y"},
		{data: "country,2024,2025\nFR,1,2\n", want: "!header or data"},
		{data: "country,2024,2025\nFR,1,2\n", options: "header=yes", want: "country text, 2024 bigint, 2025 bigint = FR|1|2"},
		{data: "a,,,\n1,2,3,4\n", options: "header=yes", want: "!--skip-lines 0"},
		{data: "# orders, all\nid,n\n1,2\n", want: "!this line or line 2...--skip-lines 0 or --skip-lines 1"},
		{data: "Report:,Sales\nid,n\n1,2\n", options: "skip-lines=1", want: "id bigint, n bigint = 1|2"},
		{data: "id,n\na,soon\nb,2\n", options: "skip-lines=0", want: "id text, n text = a|soon;b|2"},
		{data: "id,n\na,NA\nb,2\n", want: "id text, n bigint = a|~;b|2"},
		{data: "Ann,Rome\nBob,Oslo\n", want: "ann text, rome text = Bob|Oslo", notice: "--header no"},
		{data: "n\n1,5\n2,25\n", want: "!--delimiter tab"},
		{data: "n\n1,5\n2,25\n", options: "delimiter=tab", want: "n numeric(18,2) = 1.50;2.25"},
		{data: "day\n46085\n", options: "date-numbers=excel", want: "!Create the table first"},
		{data: "a,A\n1,2\n", want: "!name one column"},
		{data: "ORCID\nx\n", want: "orcid text = x"},
		{data: `{"a":"7","b":[1]}` + "\n" + `{"c":1.5,"a":"8"}`, want: "a text, b jsonb, c numeric(18,1) = 7|[1]|~;8|~|1.5"},
	} {
		var notices strings.Builder
		file, o := fileOf("f", e.data), optionsOf(t, e.options, &notices)
		fields, err := Infer(t.Context(), []*File{file}, o, func(int, float64) {})
		var columns []string
		for _, f := range fields {
			columns = append(columns, f.Name+" "+f.Type.String())
		}
		var rows string
		if err == nil {
			rows, err = readAll(file, &Target{Columns: fields}, o)
		}
		e.judge(t, strings.Join(columns, ", ")+" = "+rows, err, notices.String())
	}
}

// FuzzErrorsNameTheFile infers a table from any bytes, and reads them into it.
func FuzzErrorsNameTheFile(f *testing.F) {
	for _, seed := range []string{clean, german, cleanAsJSON, "sep=;\na;b\n(1);3 Jan 26 1:00 pm\n"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, data string) {
		file, o := fileOf("f", data), &Options{InServer: true}
		fields, err := Infer(t.Context(), []*File{file}, o, func(int, float64) {})
		if err == nil {
			_, err = readAll(file, &Target{Columns: fields}, o)
		}
		if err != nil && (sqlerr.From(err).Code == sqlerr.InternalError || !strings.HasPrefix(sqlerr.From(err).Message, "f")) {
			t.Errorf("the error does not name the file: %v", err)
		}
	})
}

func BenchmarkRead(b *testing.B) {
	for name, data := range map[string]string{
		"csv": header + strings.Repeat(body, 30000), "german": german + strings.Repeat(german[strings.Index(german, "\n")+1:], 30000),
		"json": strings.Repeat(cleanAsJSON, 30000),
	} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(data)))
			for b.Loop() {
				r, err := Open(b.Context(), fileOf("f", data), targetOf(b, orders), new(Options))
				for err == nil {
					_, err = r.Next()
				}
				if !errors.Is(err, io.EOF) {
					b.Fatal(err)
				}
			}
		})
	}
}
