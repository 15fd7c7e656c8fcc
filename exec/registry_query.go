package exec

import (
	"acidgate/exec/authorize"
	"acidgate/sql"
)

// Queries and writes. Their plans list the privileges that they need, and say whether they write.
func init() {
	register(planned[*sql.Select]("SELECT", KindSelect))
	register(planned[*sql.Update]("UPDATE", KindUpdate))
	register(planned[*sql.Delete]("DELETE", KindDelete))
	register(planned[*sql.Merge]("MERGE", KindMerge))
	insert := planned[*sql.Insert]("INSERT", KindInsert)
	insert.name = func(s *sql.Insert) string {
		if s.Overwrite {
			return "INSERT OVERWRITE"
		}
		return "INSERT"
	}
	register(insert)
	register(spec[*sql.Explain]{
		traits: traits{open: true, public: true}, describe: describeExplain, run: explain,
		name: func(s *sql.Explain) string { return CommandOf(s.Statement).operation },
	})
	register(spec[*sql.Restore]{traits: traits{operation: "RESTORE", open: true}, describe: describePlan[*sql.Restore], run: attempted((*attempt).restore)})
	register(spec[*sql.Copy]{traits: traits{kind: KindCopy}, rule: (*authorize.Check).Copy, run: copyData})
	register(spec[*sql.LoadData]{
		traits: traits{operation: "LOAD DATA", kind: KindCopy, writes: true},
		rule:   authorize.Administrator[*sql.LoadData]("load a file of the server's"), run: loadData,
	})
	register(spec[*sql.Lock]{rule: (*authorize.Check).Lock, run: lockTables})
}

// planned returns the spec of a statement that is one plan.
func planned[S sql.Statement](operation string, kind Kind) spec[S] {
	return spec[S]{
		traits: traits{operation: operation, kind: kind, open: true, public: true, planned: true}, describe: describePlan[S],
		run: func(x *execution, _ S) (*Result, error) {
			return x.attempts(x.command.operation, (*attempt).manipulate)
		},
	}
}

// attempted runs a statement that does all its work in attempts.
func attempted[S sql.Statement](try func(*attempt, S) (*Result, error)) func(*execution, S) (*Result, error) {
	return func(x *execution, s S) (*Result, error) {
		return x.attempts(x.command.operation, func(a *attempt) (*Result, error) { return try(a, s) })
	}
}
