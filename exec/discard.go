package exec

import (
	"acidgate/sql"
	"acidgate/sql/sqlerr"
)

// discard runs DISCARD.
func discard(x *execution, stmt *sql.Discard) (*Result, error) {
	s, all, tag := x.session, stmt.Target == sql.DiscardAll, "DISCARD "+string(stmt.Target)
	if all {
		if s.block.isOpen() {
			return nil, sqlerr.New(sqlerr.ActiveSQLTransaction, "DISCARD ALL cannot run inside a transaction block")
		}
		s.portals.closeIf(anyPortal)
		s.deallocateAll()
		s.vars.scope = scope{s.vars.defaults, s.vars.defaults}
	}
	if stmt.Target == sql.DiscardPlans {
		s.plans.clear()
	}
	if all || stmt.Target == sql.DiscardSequences {
		s.drawn.forget()
	}
	if all || stmt.Target == sql.DiscardTemporary {
		return discardTemporary(x, tag)
	}
	return done(tag), nil
}
