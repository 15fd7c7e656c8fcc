package fileio

import (
	"context"
	"errors"

	"acidgate/sql/sqlerr"
	"acidgate/storage"
	"acidgate/storage/datafile"
)

var storeCodes = []struct {
	cause error
	code  sqlerr.Code
}{
	{storage.ErrNotFound, sqlerr.UndefinedFile},
	{storage.ErrDiskFull, sqlerr.DiskFull},
	{storage.ErrInvalidPath, sqlerr.InvalidParameterValue},
	{storage.ErrInvalidSetting, sqlerr.InvalidParameterValue},
	{storage.ErrUnsupported, sqlerr.FeatureNotSupported},
}

// classified reports whether a client can be given the error as it is.
func classified(err error) bool {
	return errors.As(err, new(*sqlerr.Error)) || errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded)
}

// StoreError gives an error of a store or of the registry its SQLSTATE. It
// returns any other error, and nil, as it is.
func StoreError(err error) error {
	if err == nil || classified(err) {
		return err
	}
	for _, c := range storeCodes {
		if errors.Is(err, c.cause) {
			return sqlerr.New(c.code, "%w", err)
		}
	}
	if errors.As(err, new(*storage.Error)) {
		return sqlerr.New(sqlerr.IOError, "%w", err)
	}
	return err
}

// Missing gives the error for a file that is gone its way out.
func Missing(e *sqlerr.Error) error {
	return e.WithHint("If a client such as Trino or Spark has removed files of a classic or external table, run MSCK REPAIR TABLE to go on with those that are there. Otherwise restore the file from a backup.")
}

// ReadError names the file in a failure to read it. What is not the store's
// fault is the file's.
func ReadError(uri string, err error) error {
	switch err = StoreError(err); {
	case errors.Is(err, storage.ErrNotFound):
		return Missing(sqlerr.From(err))
	case err == nil || classified(err):
		return err
	case errors.Is(err, datafile.ErrUnsupported):
		return sqlerr.New(sqlerr.FeatureNotSupported, "could not read file %q: %w", uri, err)
	case errors.Is(err, datafile.ErrTooLarge):
		return sqlerr.New(sqlerr.ProgramLimitExceeded, "could not read file %q: %w", uri, err)
	}
	return sqlerr.New(sqlerr.DataCorrupted, "file %q is damaged: %w", uri, err)
}
