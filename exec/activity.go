package exec

import (
	"cmp"
	"strings"
	"time"

	"acidgate/exec/syscat"
	"acidgate/sql"
)

// maxShownQuery is PostgreSQL's default for track_activity_query_size.
const maxShownQuery = 1023

var idleStates = map[byte]string{'I': "idle", 'T': syscat.IdleInTransaction, 'E': syscat.IdleInAborted}

// publish tells pg_stat_activity the session's state.
func (s *Session) publish(state string) {
	b := &s.backend
	if state != b.State {
		b.State, b.StateStart = state, time.Now()
	}
	if b.Transaction, b.TransactionStart, b.Life = 0, (time.Time{}), nil; s.tx != nil {
		b.Transaction, b.TransactionStart, b.Life = s.tx.ID(), s.tx.started, s.tx.Context()
	}
	application, _ := s.scope.current.Get("application_name")
	b.Application = application.Value
	s.gateway.activity.Put(s.login.ProcessID, *b)
}

func (s *Session) publishIdle() {
	s.backend.Cancel = nil
	s.publish(idleStates[s.Status()])
}

// publishActive makes x the statement that pg_stat_activity shows, and that pg_cancel_backend cancels.
func (x *execution) publishActive() {
	x.backend.Catalog = x.scope.current.Catalog
	x.backend.Query, x.backend.QueryStart, x.backend.Cancel = shownText(x.shownSyntax()), x.started, x.cancel
	x.publish(syscat.Active)
}

// shownSyntax returns the statement that the client sent.
func (x *execution) shownSyntax() sql.Statement { return cmp.Or(x.outer, x.syntax) }

// mayHoldSecret is true of all but queries and DML, since properties and settings may hold one.
func mayHoldSecret(stmt sql.Statement) bool {
	_, prepares := stmt.(*sql.Prepare)
	node := sql.NodeOf(stmt)
	return !prepares && node.GetSelectStmt() == nil && node.GetDeclareCursorStmt() == nil && node.GetExecuteStmt() == nil && operationOf(stmt) == "SELECT"
}

// shownText is what other sessions see of a statement. One that may hold a secret stops before its first value.
func shownText(stmt sql.Statement) string {
	text := sql.ClipName(stmt.Text(), maxShownQuery)
	switch {
	case !mayHoldSecret(stmt):
		return text
	case sql.NodeOf(stmt).GetVariableSetStmt() != nil:
		return "SET ..."
	}
	if alter, ok := stmt.(*sql.AlterRole); ok && alter.Set != nil {
		return "ALTER ROLE ... SET ..."
	}
	if end := strings.IndexAny(text, `'"$=`); end >= 0 {
		return text[:end] + "..."
	}
	return text
}
