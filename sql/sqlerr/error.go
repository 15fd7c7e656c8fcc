// Package sqlerr is the error that a client sees: a SQLSTATE, a message that
// names the thing and the cause, and optionally a position and a way out.
package sqlerr

import (
	"context"
	"errors"
	"fmt"
)

// Error is an error, or a notice, in the shape of PostgreSQL's ErrorResponse.
type Error struct {
	Code    Code
	Message string
	Detail  string
	Hint    string
	// Where is the context, such as the line and column of a COPY.
	Where string
	// Position is one more than the byte offset in the text that the client
	// sent, or 0 for none. The wire protocol turns it into characters.
	Position int

	Schema, Table, Column, Constraint string
	// Routine is the function that raises it in PostgreSQL, where drivers go by that.
	Routine string

	cause error
}

// New returns an error with a formatted message. A %w verb keeps the cause.
func New(code Code, format string, args ...any) *Error {
	err := fmt.Errorf(format, args...)
	return &Error{Code: code, Message: err.Error(), cause: errors.Unwrap(err)}
}

// Unsupported returns the 0A000 error "<what> is not supported".
func Unsupported(format string, args ...any) *Error {
	return New(FeatureNotSupported, "%s is not supported", fmt.Sprintf(format, args...))
}

func (e *Error) Error() string { return e.Message }

func (e *Error) Unwrap() error { return e.cause }

// At returns a copy that points at a byte offset, counted from 0. A negative
// offset, or a position that is already set, leaves the error as it is.
func (e *Error) At(offset int) *Error {
	if offset < 0 || e.Position != 0 {
		return e
	}
	c := *e
	c.Position = offset + 1
	return &c
}

// WithHint returns a copy with a hint.
func (e *Error) WithHint(format string, args ...any) *Error {
	c := *e
	c.Hint = fmt.Sprintf(format, args...)
	return &c
}

// WithDetail returns a copy with a detail.
func (e *Error) WithDetail(format string, args ...any) *Error {
	c := *e
	c.Detail = fmt.Sprintf(format, args...)
	return &c
}

// From returns the Error in the chain of err, which must not be nil. A
// cancelled context is 57014, and anything else is XX000.
func From(err error) *Error {
	var e *Error
	switch {
	case errors.As(err, &e):
		return e
	case errors.Is(err, context.Canceled):
		return &Error{Code: QueryCanceled, Message: "canceling statement due to user request", cause: err}
	case errors.Is(err, context.DeadlineExceeded):
		return &Error{Code: QueryCanceled, Message: "canceling statement due to statement timeout", cause: err}
	}
	return &Error{Code: InternalError, Message: err.Error(), cause: err}
}

// Is reports whether err carries the code.
func Is(err error, code Code) bool {
	return err != nil && From(err).Code == code
}
