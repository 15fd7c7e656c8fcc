package types

// Collation says which characters have a case, and are letters or spaces. Text is ordered by code
// point under every one. A value that names none, and so has its type's, has "".
type Collation string

// The collations. Under C and POSIX only ASCII has cases and classes.
const (
	DefaultCollation Collation = "default"
	CCollation       Collation = "C"
	POSIXCollation   Collation = "POSIX"
	// MixedCollation is that of text which is made of both C's and POSIX's. It can be shown, but not compared.
	MixedCollation Collation = "mixed"
)

// IsASCII reports whether c is C or POSIX.
func (c Collation) IsASCII() bool { return c == CCollation || c == POSIXCollation }

// HasCollation reports whether t is a string or a pg_node_tree, or an array of those.
func (t Type) HasCollation() bool {
	for t.Kind == Array {
		t = *t.Elem
	}
	return t.IsString() || t.Kind == NodeTree || t.Kind == Unknown
}
