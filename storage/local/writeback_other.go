//go:build !linux

package local

import "os"

func startWriteback(*os.File) {}
