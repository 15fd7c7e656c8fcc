package tabledir

import "acidgate/acid/secret"

// TempDir is the directory of the data directory for spilled and temporary files.
const TempDir = tempDir

var (
	// PrivateEntries are patterns for the names in the data directory that only the server's account may read.
	PrivateEntries = []string{MetaDir, MetaDir + ".set-aside-*", TempDir, NotesDir, secret.KeyFile}
	// TableRoots are the directories of the data directory in which the server puts tables.
	TableRoots = []string{WarehouseDir, relocatedDir}
)
