package upgrade

import (
	"testing"

	"acidgate/integration/harness"
)

// Format 2 took in other writers' files without a look at their indexes, or at what a rewrite would lose.
func TestTablesAdoptedInFormat2(t *testing.T) {
	server := harness.StartWith(t, harness.Config{Dir: unpack(t, "testdata/adopted.tar.gz")})
	expect(t, server.URL(),
		"SELECT v FROM nanos WHERE k = 1", "2026-01-01 00:00:00.123456",
		"SELECT v FROM bytes WHERE k = 1", "caf\ufffd",
		"SELECT v FROM shared", "2026-01-01 00:00:00.123456",
		"SELECT k FROM floats WHERE v = 0.1::real", "1",
		"SELECT v FROM days WHERE v = '0001-01-01'", "0001-01-01",
		"UPDATE floats SET k = 2 RETURNING v", "0.1",
		"MSCK REPAIR TABLE shared", "22000",
		"ALTER TABLE shared SET ('orc.accept.loss'='nanoseconds')", "",
		"MSCK REPAIR TABLE shared", "")
	for name, loss := range map[string]string{"nanos": "nanoseconds", "bytes": "invalid_utf8"} {
		update, compact := "UPDATE "+name+" SET k = 11 WHERE k = 1 RETURNING k", "ALTER TABLE "+name+" COMPACT 'major' AND WAIT"
		overwrite, restore := "INSERT OVERWRITE TABLE "+name+" SELECT * FROM "+name, "RESTORE TABLE "+name+" TO TIMESTAMP AS OF now()"
		expect(t, server.URL(),
			update, "22000",
			overwrite, "22000",
			// A copy leaves the original as it is.
			"CREATE TABLE copy_of_"+name+" AS SELECT * FROM "+name, "",
			"INSERT OVERWRITE TABLE copy_of_"+name+" SELECT * FROM "+name, "",
			"ALTER TABLE "+name+" SET ('history.retention'='1 day')", "",
			"MERGE INTO "+name+" USING (SELECT 1 AS n) s ON k = n WHEN MATCHED THEN UPDATE SET k = 11", "22000",
			"DELETE FROM "+name+" WHERE k = 2", "",
			"INSERT INTO "+name+" VALUES (3)", "",
			"UPDATE "+name+" SET k = 4 WHERE k = 3", "",
			compact, "22000",
			restore, "22000",
			"ALTER TABLE "+name+" SET ('orc.accept.loss'='"+loss+"')", "",
			restore, "",
			overwrite, "",
			update, "11",
			compact, "",
			"SELECT k FROM "+name+" ORDER BY k", "4 11")
	}
}
