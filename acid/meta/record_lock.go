package meta

import (
	"time"

	"acidgate/acid/catalog"
)

type lockRecord struct {
	Txn       int64      `json:"txn"`
	Catalog   catalog.ID `json:"catalog"`
	Database  string     `json:"database"`
	Table     string     `json:"table,omitempty"`
	Partition string     `json:"partition,omitempty"`
	Type      string     `json:"type"`
	Acquired  time.Time  `json:"acquired"`
}
