package exec

import (
	"acidgate/exec/authorize"
	"acidgate/sql"
	"acidgate/sql/sqlerr"
)

// Transaction control.
func init() {
	controls := traits{kind: KindTransaction, open: true, controlsTransaction: true}
	ends, commits := controls, controls
	ends.leavesFailure, commits.leavesFailure, commits.kind = true, true, KindCommit
	register(spec[*sql.Begin]{traits: controls, run: func(x *execution, s *sql.Begin) (*Result, error) {
		if s.Start {
			return done("START TRANSACTION"), x.session.block.open(s.Modes)
		}
		return done("BEGIN"), x.session.block.open(s.Modes)
	}})
	register(spec[*sql.Commit]{traits: commits, run: func(x *execution, s *sql.Commit) (*Result, error) {
		return x.session.block.end(x.ctx, "COMMIT", s.Chain)
	}})
	register(spec[*sql.Rollback]{traits: ends, run: func(x *execution, s *sql.Rollback) (*Result, error) {
		return x.session.block.end(x.ctx, "ROLLBACK", s.Chain)
	}})
	register(spec[*sql.Savepoint]{traits: controls, run: func(x *execution, s *sql.Savepoint) (*Result, error) {
		return done("SAVEPOINT"), x.session.block.makeSavepoint(s.Name)
	}})
	register(spec[*sql.ReleaseSavepoint]{traits: controls, run: func(x *execution, s *sql.ReleaseSavepoint) (*Result, error) {
		return done("RELEASE"), x.session.block.releaseSavepoint(s.Name)
	}})
	register(spec[*sql.RollbackTo]{traits: ends, run: func(x *execution, s *sql.RollbackTo) (*Result, error) {
		return done("ROLLBACK"), x.session.block.returnToSavepoint(s.Name)
	}})
	register(spec[*sql.SetConstraints]{traits: traits{open: true}, run: func(x *execution, s *sql.SetConstraints) (*Result, error) {
		return done("SET CONSTRAINTS"), x.session.block.setConstraints(s)
	}})
}

// Settings, and the rest of the session's state.
func init() {
	open := traits{open: true}
	register(spec[*sql.SetVariable]{traits: open, run: setVariable, mask: func(*sql.SetVariable) string { return "SET ..." }})
	register(spec[*sql.Set]{traits: open, describe: describeSetKey, run: setKey})
	register(spec[*sql.ShowVariable]{traits: open, describe: describeShow, run: showVariable})
	register(spec[*sql.Use]{rule: (*authorize.Check).Use, run: use})
	register(spec[*sql.Discard]{traits: open, run: discard})
	// There is no LISTEN, so there is nothing to undo.
	register(spec[*sql.Unlisten]{traits: open, run: func(*execution, *sql.Unlisten) (*Result, error) { return done("UNLISTEN"), nil }})
	register(spec[*sql.Extension]{traits: open, run: builtInExtension})
	register(spec[*sql.Unsupported]{traits: open, run: func(_ *execution, s *sql.Unsupported) (*Result, error) {
		return nil, sqlerr.Unsupported("%s", s.Feature)
	}})
}

// Prepared statements and cursors. The statement inside one is judged each time that it runs.
func init() {
	register(spec[*sql.Prepare]{traits: traits{open: true, public: true, untracked: true}, run: prepare})
	register(spec[*sql.Execute]{
		traits: traits{open: true, public: true, borrowsColumns: true}, describe: describeExecute,
		run: func(x *execution, s *sql.Execute) (*Result, error) { return execute(x, s, nil) },
	})
	register(spec[*sql.Deallocate]{traits: traits{open: true, untracked: true}, run: deallocate})
	register(spec[*sql.Declare]{traits: traits{open: true, public: true}, describe: describeDeclare, run: declare})
	register(spec[*sql.Fetch]{traits: traits{kind: KindFetch, open: true, borrowsColumns: true}, describe: describeFetch, run: fetch})
	register(spec[*sql.CloseCursor]{traits: traits{open: true}, run: closeCursor})
}
