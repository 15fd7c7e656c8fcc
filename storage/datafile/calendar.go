package datafile

// GregorianStart is 15 October 1582 in days since 1970.
const GregorianStart = -141427

// Calendar says how days before GregorianStart are counted.
type Calendar uint64

// The calendars, numbered as in an ORC file's footer.
const (
	Unstated Calendar = iota
	// Hybrid counts them in the Julian calendar.
	Hybrid
	// Proleptic counts them in the Gregorian one.
	Proleptic
)

// Gregorian returns the proleptic day for one before GregorianStart.
func (c Calendar) Gregorian(day int64) (int64, Loss) {
	switch {
	case c == Unstated:
		return day, UnknownCalendar
	case c != Hybrid:
		return day, 0
	case fromJulian(day) == fromJulian(day+1):
		return fromJulian(day), JulianLeapDays
	}
	return fromJulian(day), 0
}

// fromJulian returns the proleptic Gregorian day that has the year, month and
// day of month that day has in the Julian calendar. A 29 February that the
// Gregorian calendar lacks becomes 1 March.
func fromJulian(day int64) int64 {
	const marchOfYear0, daysPer4Years = -719470, 1461
	year := floorDiv(4*(day-marchOfYear0)+3, daysPer4Years) // years start on 1 March
	return day + 2 - floorDiv(year, 100) + floorDiv(year, 400)
}

func floorDiv(a, b int64) int64 {
	if a%b < 0 {
		return a/b - 1
	}
	return a / b
}
