//go:build !linux

package meta

import (
	"errors"
	"os"
)

func allocate(string, int64) (*os.File, error) { return nil, errors.ErrUnsupported }
