// Package table is the folder of the packages that own a table's directory, which
// docs/file-layout.md describes. It holds only the tests that span them.
//
// Each imports only those that are listed after it:
//
//	inspect   adoption, other systems' writes, checks and orphans
//	write     the write set, flushes and compactions
//	scan      the rows of a snapshot
//	formats   which format a table has
//	format    the interface to data files; its orcfile is ORC behind it
//	fileio    checksummed bytes
//	cache     what has been decoded
//	index     keys, and the rows that have them
//	hive      names, partitions and the bucket hash
//	schema    changes to columns
//	manifest  the file list's entries, write ids and row sets
package table
