//go:build !linux || race

package main

// residentMemory is 0 where it cannot be read, or would mostly be the race detector's.
func residentMemory() int64 { return 0 }
