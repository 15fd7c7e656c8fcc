package ddl

import "acidgate/sql/sqlerr"

// Notices are what an attempt has to tell the client. They are to be sent only if
// it succeeds, so that a restart does not repeat them.
type Notices []*sqlerr.Error

func (n *Notices) add(notices ...*sqlerr.Error) { *n = append(*n, notices...) }

func (n *Notices) addf(code sqlerr.Code, format string, args ...any) {
	n.add(sqlerr.New(code, format, args...))
}

func (n *Notices) inform(format string, args ...any) {
	n.addf(sqlerr.SuccessfulCompletion, format, args...)
}

// skip turns an error that IF EXISTS or IF NOT EXISTS allows into a notice.
func (n *Notices) skip(code sqlerr.Code, err error) { n.addf(code, "%v, skipping", err) }

// alreadyExists answers a CREATE whose name is taken.
func (n *Notices) alreadyExists(name string, ifNotExists bool) error {
	err := sqlerr.New(sqlerr.DuplicateTable, `relation "%s" already exists`, name)
	if !ifNotExists {
		return err
	}
	n.skip(sqlerr.DuplicateTable, err)
	return nil
}
