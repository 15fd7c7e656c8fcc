// Package orc reads and writes ORC files, straight to and from Arrow arrays.
// It knows nothing of tables or transactions.
//
// ReadFooter parses a file's tail into an immutable Footer, which holds no
// reference to the file. Footer.OpenStripe and Stripe.Read then decode any range
// of row groups for any set of columns, concurrently if the caller wishes.
// Predicates rule out files, stripes and row groups, and never rule out one
// that holds a matching row, if the file is Own or has passed Stripe.Audit. A
// damaged file gives datafile.ErrCorrupt and never a panic.
//
// The Arrow layout of each kind:
//
//	Boolean                      Boolean
//	Byte, Short, Int, Long       Int8, Int16, Int32, Int64
//	Float, Double                Float32, Float64
//	Decimal                      unscaled: Int64 up to 18 digits, else Decimal128
//	String, Varchar              String, valid UTF-8
//	Char                         String, without its trailing spaces
//	Binary, Geometry, Geography  Binary
//	Date                         Date32, proleptic Gregorian
//	Timestamp, TimestampInstant  Timestamp in microseconds, or ExactTimestamp
//	List, Map, Struct            List, Map, Struct
//	Union                        Struct of an Int8 tag and one field per variant
//
// Arrays live in garbage-collected memory; nothing needs Retain or Release.
package orc

import (
	"fmt"

	"acidgate/storage/datafile"
)

// These name the format in the messages of errors.
var (
	errCorrupt     = fmt.Errorf("%w ORC file", datafile.ErrCorrupt)
	errUnsupported = fmt.Errorf("%w ORC feature", datafile.ErrUnsupported)
	errTooLarge    = fmt.Errorf("ORC data %w", datafile.ErrTooLarge)
)

func corrupt(format string, args ...any) error { return causedBy(errCorrupt, format, args...) }

func causedBy(cause error, format string, args ...any) error {
	return fmt.Errorf("%w: %s", cause, fmt.Sprintf(format, args...))
}

const magic = "ORC"

// writerID names the implementation that wrote a file.
type writerID uint64

const (
	writerJava   writerID = 0
	writerCPP    writerID = 1
	writerPresto writerID = 2
	writerTrino  writerID = 4
	// writerOwn is far from the registered ids. Other readers take a writer
	// that they do not know to be free of every known bug.
	writerOwn writerID = 0xAC1D
)

// The writer versions at which Java's writer lost a bug. Other writers start
// counting at versionUTCStatistics.
const (
	versionMergedStatistics  = 1
	versionUTCStatistics     = 6
	versionDecimalStatistics = 7
)

// origin is what a file says of its writer, which decides what can be trusted.
type origin struct {
	writer   writerID
	version  uint64
	software string
	// calendar is Unstated only for Java's writer, and usual is then the one
	// that all such writers had, if they agree.
	calendar, usual datafile.Calendar
}

var ownOrigin = origin{writer: writerOwn, version: versionUTCStatistics, software: "acidgate", calendar: datafile.Proleptic}

func (o origin) own() bool   { return o.writer == writerOwn }
func (o origin) trino() bool { return o.writer == writerTrino || o.writer == writerPresto }

type streamKind uint64

const (
	streamPresent    streamKind = 0
	streamData       streamKind = 1
	streamLength     streamKind = 2
	streamDictionary streamKind = 3
	streamSecondary  streamKind = 5
	streamRowIndex   streamKind = 6
	streamBloom      streamKind = 7
	streamBloomUTF8  streamKind = 8
	streamKinds                 = 9
)

// encoding is how a stripe stores a column: a set of the flags below.
type encoding uint64

const (
	encodingDictionary encoding = 1
	encodingV2         encoding = 2
)
