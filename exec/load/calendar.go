package load

import (
	"cmp"
	"slices"
	"strings"

	"github.com/apache/arrow/go/v15/parquet/metadata"

	"acidgate/sql/types/datetime"
	"acidgate/storage/datafile"
)

// parquetCalendars returns the calendar of a file's INT96 timestamps, and that of
// its other days. Only writers in Java have counted in the hybrid one.
func parquetCalendars(meta *metadata.FileMetaData) (int96, other datafile.Calendar) {
	keys := meta.KeyValueMetadata()
	value := func(key string) string { return *cmp.Or(keys.FindValue(key), new("")) }
	has := func(key string) bool { return slices.Contains(keys.Keys(), key) }
	hybridIf := map[bool]datafile.Calendar{true: datafile.Hybrid, false: datafile.Proleptic}
	switch spark := value("org.apache.spark.version"); {
	case !strings.HasPrefix(meta.GetCreatedBy(), "parquet-mr version"):
		return datafile.Proleptic, datafile.Proleptic
	case has("org.apache.spark.sql.parquet.row.metadata"):
		old := spark == "" || strings.HasPrefix(spark, "2.")
		return hybridIf[old || strings.HasPrefix(spark, "3.0.") || has("org.apache.spark.legacyINT96")], hybridIf[old || has("org.apache.spark.legacyDateTime")]
	case has("writer.date.proleptic"):
		return datafile.Unstated, hybridIf[value("writer.date.proleptic") != "true"]
	}
	return datafile.Unstated, datafile.Unstated
}

// gregorian takes a day since 1970 that a file counts in a calendar.
func (c *content) gregorian(day int64, calendar datafile.Calendar) int64 {
	if day < datafile.GregorianStart {
		var lost datafile.Loss
		day, lost = cmp.Or(calendar, c.calendar).Gregorian(day)
		c.lost |= lost
	}
	return day
}

func (c *content) gregorianSeconds(seconds int64, calendar datafile.Calendar) int64 {
	day, rest := datetime.FloorDiv(seconds, 86400)
	return c.gregorian(day, calendar)*86400 + rest
}
