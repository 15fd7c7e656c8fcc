package meta

import (
	"encoding/json"

	"acidgate/acid/catalog"
	"acidgate/acid/catalog/access"
	"acidgate/acid/table/manifest"
)

// WriteRange is the write ids from First to Last.
type WriteRange struct {
	First manifest.WriteID `json:"first"`
	Last  manifest.WriteID `json:"last"`
}

// Directory is the record of a table's directory. It is written before the
// first file, and outlives the table until the last file is gone.
type Directory struct {
	Location string `json:"location"`
	// OwnParent says that the server also named the directory above it.
	OwnParent bool `json:"own_parent,omitempty"`
	// Access is how a location that is not on local disk is reached once the
	// table, its database or its catalog is gone.
	Access StoreSettings `json:"access,omitempty"`
	// Leased is the highest write id that may have been handed out.
	Leased manifest.WriteID `json:"leased"`
	// Unsettled holds every write id that may have left files without having
	// committed. It may hold committed ones too.
	Unsettled []WriteRange `json:"unsettled,omitempty"`
	// Tokens are the values of the owner token that count as this server's.
	Tokens []string `json:"tokens,omitempty"`
	// Instance identifies the data directory whose server wrote the token.
	Instance string `json:"instance"`
	// Mount is where the file system was mounted that got the token, on local disk.
	Mount string `json:"mount,omitempty"`
	// Move is the catalog.Table.Move that stands for this location.
	Move catalog.ID `json:"move,omitempty"`
	// External says that the files are someone else's, and are only read.
	External bool `json:"external,omitempty"`
	// Unwritten says that it was adopted, and has had no write id since.
	Unwritten bool `json:"unwritten,omitempty"`
	// Unlisted, unless it is 0, is the write id up to which an adoption found files that no record names.
	Unlisted manifest.WriteID `json:"unlisted,omitempty"`
	// SpareOf is set if this is a move's target, or a former place, of that table.
	SpareOf catalog.ID `json:"spare_of,omitempty"`
}

// StoreSettings is an access.Chain with a stored form.
type StoreSettings access.Chain

type levelRecord struct {
	ID       catalog.ID        `json:"id"`
	Settings map[string]string `json:"settings,omitempty"`
	Secrets  catalog.Secrets   `json:"secrets,omitempty"`
}

// MarshalJSON writes the stored form.
func (s StoreSettings) MarshalJSON() ([]byte, error) {
	return json.Marshal(each(s, func(l access.Level) levelRecord { return levelRecord(l) }))
}

// UnmarshalJSON undoes MarshalJSON.
func (s *StoreSettings) UnmarshalJSON(data []byte) error {
	var levels []levelRecord
	err := json.Unmarshal(data, &levels)
	*s = each(levels, func(l levelRecord) access.Level { return access.Level(l) })
	return err
}
