//go:build !linux

package meta

import "errors"

func overrideUmask(string) error { return errors.ErrUnsupported }
