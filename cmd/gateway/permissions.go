package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"

	"acidgate/acid/tabledir"
)

const (
	umaskSetting = "storage.local.umask"

	groupBits, otherBits fs.FileMode = 0o070, 0o007
)

func parseUmask(text string) (*fs.FileMode, error) {
	n, err := strconv.ParseUint(text, 8, 32)
	if err != nil || fs.FileMode(n)&^(groupBits|otherBits) != 0 {
		return nil, fmt.Errorf("%q is not an octal umask from 000 to 077", text)
	}
	return new(fs.FileMode(n)), nil
}

// restrictFiles sets the umask, which gives the tables' files their modes. Without
// the setting it is the inherited one, and closed to other accounts. Then it takes
// the same rights from what the data directory already holds.
func restrictFiles(dataDir string, setting *fs.FileMode) error {
	umask := fs.FileMode(syscall.Umask(0o077)) | otherBits
	if setting != nil {
		umask = *setting
	}
	syscall.Umask(int(umask))

	var failures []error
	entries, _ := os.ReadDir(dataDir)
	for _, e := range entries {
		matches := func(pattern string) bool {
			matched, _ := filepath.Match(pattern, e.Name())
			return matched
		}
		switch name := filepath.Join(dataDir, e.Name()); {
		case slices.ContainsFunc(tabledir.PrivateEntries, matches):
			failures = append(failures, revoke(name, groupBits|otherBits))
		case slices.Contains(tabledir.TableRoots, e.Name()):
			failures = append(failures, revoke(name, umask&otherBits))
		}
	}
	return errors.Join(append(failures, revoke(dataDir, umask&otherBits))...)
}

// revoke leaves a directory that all accounts share, such as /tmp.
func revoke(name string, rights fs.FileMode) error {
	info, err := os.Stat(name)
	if errors.Is(err, fs.ErrNotExist) || err == nil && (info.Mode()&rights == 0 || info.Mode()&fs.ModeSticky != 0) {
		return nil
	} else if err != nil {
		return err
	}
	return os.Chmod(name, info.Mode()&^rights)
}
