package hive

// AcidVersion is the version of the layout, as a VersionMarker and each file of events give it.
const AcidVersion = "2"

// The operations of events. Only Hive before version 3 wrote updates.
const (
	InsertOperation = 0
	UpdateOperation = 1
	DeleteOperation = 2
)
