package engine

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"

	"go.uber.org/zap"

	"acidgate/sql/sqlerr"
)

const (
	// raisedPrefix, and a place in Run.raised, is the message of a callback's error.
	raisedPrefix = "acidgate#"
	// clientPrefix starts the argument of error('acidgate:SQLSTATE:message').
	clientPrefix = "acidgate:"

	spillDiskFull = "could not write to temporary file: no space left on device"
)

// ErrOutOfMemory says that a database has reached its memory limit.
var ErrOutOfMemory = sqlerr.New(sqlerr.OutOfMemory, "out of memory").
	WithDetail("The statement needs more memory than is free, for work that cannot spill to disk.").
	WithHint("Split the statement, or start the server with a higher memory.limit.")

// remember returns a message that translate turns back into err.
func (r *Run) remember(err error) string {
	r = cmp.Or(r.whole, r)
	r.raisedMu.Lock()
	defer r.raisedMu.Unlock()
	r.raised = append(r.raised, err)
	return raisedPrefix + strconv.Itoa(len(r.raised)-1)
}

func (r *Run) recall(message string) error {
	r = cmp.Or(r.whole, r)
	r.raisedMu.Lock()
	defer r.raisedMu.Unlock()
	number, ok := strings.CutPrefix(message, raisedPrefix)
	if i, err := strconv.Atoi(number); ok && err == nil && i >= 0 && i < len(r.raised) {
		return sqlerr.From(r.raised[i])
	}
	return nil
}

// translation rewords the messages of DuckDB that match a pattern. In message,
// %s stands for PostgreSQL's name of the type that the pattern captures.
type translation struct {
	pattern *regexp.Regexp
	code    sqlerr.Code
	message string
}

func when(pattern string, code sqlerr.Code, message string) translation {
	return translation{regexp.MustCompile(`(?s)^` + pattern), code, message}
}

const (
	anyClass     = `[A-Za-z ]+ Error: `
	valueClass   = `(?:Conversion|Out of Range|Invalid Input) Error: `
	integerTypes = `(INT8|INT16|INT32|INT64|TINYINT|SMALLINT|INTEGER|BIGINT)\b`
)

// translations are tried in order.
var translations = []translation{
	when(`Out of Memory Error: .*max_temp_directory_size`, sqlerr.DiskFull, spillDiskFull),
	when(`Out of Memory Error`, sqlerr.OutOfMemory, "out of memory"),
	when(anyClass+`(?:std::)?bad_alloc`, sqlerr.OutOfMemory, "out of memory"),
	when(`IO Error: .*(?:No space left|quota exceeded)`, sqlerr.DiskFull, spillDiskFull),
	when(`IO Error: .*Too many open files`, sqlerr.InsufficientResources, "could not open a temporary file: too many open files"),
	when(`IO Error`, sqlerr.IOError, "could not use a temporary file"),
	when(anyClass+`(?:Max expression depth|Maximum recursion depth|Maximum tree depth|memory exhausted)`, sqlerr.StatementTooComplex, "stack depth limit exceeded"),
	when(anyClass+`More than one row returned by a subquery`, sqlerr.CardinalityViolation, "more than one row returned by a subquery used as an expression"),
	when(anyClass+`LIMIT/OFFSET cannot be negative`, sqlerr.InvalidRowCountInLimit, "LIMIT and OFFSET must not be negative"),
	when(anyClass+`Max value \d+ for LIMIT/OFFSET`, sqlerr.InvalidRowCountInLimit, "LIMIT or OFFSET is too large"),
	when(anyClass+`Argument for ntile`, sqlerr.InvalidArgumentForNtile, "argument of ntile must be greater than zero"),
	when(anyClass+`Invalid (?:RANGE|ROWS|GROUPS) (?:PRECEDING|FOLLOWING)`, sqlerr.InvalidPrecedingOrFollowingSize, "invalid preceding or following size in window function"),
	when(anyClass+`Like pattern must not end with escape`, sqlerr.InvalidEscapeSequence, "LIKE pattern must not end with escape character"),
	when(anyClass+`Map keys must be unique`, sqlerr.InvalidParameterValue, "map keys must be unique"),
	when(anyClass+`Map keys can ?not be NULL`, sqlerr.NullValueNotAllowed, "map keys must not be null"),
	when(anyClass+`(?:PERCENTILEs|QUANTILE) can only take parameters in the range`, sqlerr.NumericValueOutOfRange, "percentile value is not between 0 and 1"),
	when(valueClass+`Division by zero`, sqlerr.DivisionByZero, "division by zero"),

	when(`Conversion Error: Could not convert string .* to `+integerTypes, sqlerr.InvalidTextRepresentation, "invalid input syntax for type %s"),
	when(`Conversion Error: Could not convert string`, sqlerr.InvalidTextRepresentation, "invalid input syntax"),
	when(valueClass+`Overflow in \w+ of `+integerTypes, sqlerr.NumericValueOutOfRange, "%s out of range"),
	when(valueClass+`.*(?:destination type|to type|to) `+integerTypes, sqlerr.NumericValueOutOfRange, "%s out of range"),
	when(valueClass+`.*destination type (?:FLOAT|DOUBLE)`, sqlerr.NumericValueOutOfRange, "value out of range: overflow"),
	when(valueClass+`.*(?:DECIMAL|INT128|HUGEINT)`, sqlerr.NumericValueOutOfRange, "numeric field overflow"),
	when(valueClass+`.*(?i:timestamp|date and time)`, sqlerr.DatetimeFieldOverflow, "timestamp out of range"),
	when(valueClass+`.*(?i:\bdate\b)`, sqlerr.DatetimeFieldOverflow, "date out of range"),
	when(valueClass+`.*(?i:interval)`, sqlerr.DatetimeFieldOverflow, "interval out of range"),
	when(valueClass+`.*(?i:\btime\b)`, sqlerr.DatetimeFieldOverflow, "time out of range"),
	when(valueClass+`Overflow (?:in|on) (?:negation|abs|division)`, sqlerr.NumericValueOutOfRange, "integer out of range"),
	when(valueClass+`Cannot create a string of size`, sqlerr.ProgramLimitExceeded, "requested length too large"),
	when(`(?:Out of Range|Decimal) Error`, sqlerr.NumericValueOutOfRange, "value out of range"),
	when(`Conversion Error`, sqlerr.DataException, "a value cannot be converted to the type that it needs"),

	when(anyClass+`Correlated columns not supported in LIMIT`, sqlerr.FeatureNotSupported, "a column of an outer query in LIMIT or OFFSET is not supported"),
	when(anyClass+`(?:Cannot perform non-inner join|Non-inner join on correlated|Unsupported join type for flattening)`,
		sqlerr.FeatureNotSupported, "a FULL JOIN that has or is in a correlated subquery is not supported"),
	when(anyClass+`subqueries in lambda`, sqlerr.FeatureNotSupported, "a subquery in the arms of a CASE over a volatile value is not supported"),
	when(`Not implemented Error: .*(?i:subquer|correlat|lateral)`, sqlerr.FeatureNotSupported, "this use of a correlated subquery is not supported"),
	when(`Binder Error: .*(?i:correlated|lateral)`, sqlerr.FeatureNotSupported, "this use of a correlated subquery is not supported"),
	when(`Not implemented Error`, sqlerr.FeatureNotSupported, "this form of query is not supported"),
	when(`Binder Error: .*(?i:not supported|not yet supported|unsupported|not implemented)`, sqlerr.FeatureNotSupported, "this form of query is not supported"),
}

var integerNames = map[string]string{
	"INT8": "tinyint", "INT16": "smallint", "INT32": "integer", "INT64": "bigint",
	"TINYINT": "tinyint", "SMALLINT": "smallint", "INTEGER": "integer", "BIGINT": "bigint",
}

// translate turns DuckDB's "<class> Error: <text>" into the client's error.
func (r *Run) translate(message string) error {
	if i := strings.LastIndex(message, "\n\nLINE "); i >= 0 {
		message = message[:i]
	}
	class, text, _ := strings.Cut(message, " Error: ")
	if err := r.recall(text); err != nil {
		return err
	}
	if rest, ok := strings.CutPrefix(text, clientPrefix); ok {
		if code, text, ok := strings.Cut(rest, ":"); ok && len(code) == 5 {
			return sqlerr.New(sqlerr.Code(code), "%s", text)
		}
	}
	log := r.engine.options.Logger
	for _, t := range translations {
		match := t.pattern.FindStringSubmatch(message)
		if match == nil {
			continue
		}
		if t.code == sqlerr.FeatureNotSupported || t.code == sqlerr.IOError {
			log.Warn("the query engine refused a statement", zap.String("error", message))
		}
		if t.code == sqlerr.OutOfMemory && largeBlock.MatchString(message) {
			return errVectorTooLarge
		}
		if t.code == sqlerr.OutOfMemory {
			return ErrOutOfMemory
		}
		if len(match) > 1 {
			return sqlerr.New(t.code, t.message, integerNames[match[1]])
		}
		return sqlerr.New(t.code, "%s", t.message)
	}
	if class == "Invalid Input" {
		// These speak of the values that a function got, not of the SQL.
		line, _, _ := strings.Cut(text, "\n")
		return sqlerr.New(sqlerr.InvalidParameterValue, "%s", line)
	}
	log.Error("the query engine could not run a statement", zap.String("error", message))
	return sqlerr.New(sqlerr.InternalError, "the query engine could not run the statement").
		WithHint("The server's log has the cause.")
}
