//go:build !race

package main

import (
	"fmt"
	"os"
)

// residentMemory returns the process's resident bytes, or 0.
func residentMemory() int64 {
	var size, pages int64
	if text, err := os.ReadFile("/proc/self/statm"); err == nil {
		_, _ = fmt.Sscan(string(text), &size, &pages)
	}
	return pages * int64(os.Getpagesize())
}
