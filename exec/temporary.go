package exec

import (
	"context"

	"go.uber.org/zap"

	"acidgate/planner/define"
	"acidgate/sql"
)

// makeTemporaryHome gives the session its temporary database, if the statement
// is the first to create something there. A rollback takes it away again.
func makeTemporaryHome(x *execution, stmt sql.Statement) (err error) {
	s, a := x.session, x.attempt
	if !define.CreatesTemporary(a.env, stmt) || a.env.Catalog.DatabaseByID(s.temporary) != nil {
		return nil
	}
	if s.temporary, err = x.statement.CreateTemporaryDatabase(x.ctx); err == nil {
		x.beginAttempt(x.statement.Catalog())
	}
	return err
}

// discardTemporary drops the session's temporary tables and views.
func discardTemporary(x *execution, tag string) (*Result, error) {
	if x.session.temporary == 0 {
		return done(tag), nil
	}
	return x.attempts(tag, func(*attempt) (*Result, error) {
		return done(tag), x.statement.EmptyTemporaryDatabase(x.ctx, x.session.temporary)
	})
}

// dropTemporary is for a session that has ended. What it leaves goes at the server's next start.
func (s *Session) dropTemporary() {
	if s.gateway.warehouse.Catalog().DatabaseByID(s.temporary) == nil {
		return
	}
	if err := s.gateway.warehouse.DropTemporary(context.Background(), s.temporary); err != nil {
		s.gateway.log.Warn("could not drop a session's temporary tables", zap.Error(err))
	}
}
