package sql

import (
	"cmp"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"
)

// Checkpoint is CHECKPOINT.
type Checkpoint struct{ source }

// Unlisten is UNLISTEN.
type Unlisten struct{ source }

// DiscardTarget is what DISCARD drops, by the word in its command tag.
type DiscardTarget string

// The targets.
const (
	DiscardAll       DiscardTarget = "ALL"
	DiscardPlans     DiscardTarget = "PLANS"
	DiscardSequences DiscardTarget = "SEQUENCES"
	DiscardTemporary DiscardTarget = "TEMP"
)

// Discard is DISCARD.
type Discard struct {
	source
	Target DiscardTarget
}

// Unsupported is a statement of PostgreSQL's that fails when it is run.
type Unsupported struct {
	source
	Feature string
}

// postgres parses all the remaining tokens as PostgreSQL's.
func (p *parser) postgres() Statement { return statementOf(p.handOver("", p.last())) }

// statementOf gives one of pg_query's statements its struct.
func statementOf(node *pg.Node) Statement {
	switch n := node.GetNode().(type) {
	case *pg.Node_SelectStmt:
		return &Select{Stmt: n.SelectStmt}
	case *pg.Node_UpdateStmt:
		return &Update{Stmt: n.UpdateStmt}
	case *pg.Node_DeleteStmt:
		return &Delete{Stmt: n.DeleteStmt}
	case *pg.Node_CopyStmt:
		return copyStatement(n.CopyStmt)
	case *pg.Node_TransactionStmt:
		return transactionControl(n.TransactionStmt)
	case *pg.Node_ConstraintsSetStmt:
		return &SetConstraints{Named: len(n.ConstraintsSetStmt.Constraints) > 0}
	case *pg.Node_VariableSetStmt:
		return setVariable(n.VariableSetStmt)
	case *pg.Node_VariableShowStmt:
		return &ShowVariable{Name: n.VariableShowStmt.Name}
	case *pg.Node_ExecuteStmt:
		return &Execute{Name: n.ExecuteStmt.Name, Arguments: n.ExecuteStmt.Params}
	case *pg.Node_DeallocateStmt:
		return &Deallocate{Name: n.DeallocateStmt.Name}
	case *pg.Node_DeclareCursorStmt:
		return declare(n.DeclareCursorStmt)
	case *pg.Node_FetchStmt:
		f := n.FetchStmt
		return &Fetch{Cursor: f.Portalname, Move: f.Ismove, Direction: directions[f.Direction], Count: f.HowMany}
	case *pg.Node_ClosePortalStmt:
		return &CloseCursor{Name: n.ClosePortalStmt.Portalname}
	case *pg.Node_CheckPointStmt:
		return &Checkpoint{}
	case *pg.Node_UnlistenStmt:
		return &Unlisten{}
	case *pg.Node_DiscardStmt:
		return &Discard{Target: DiscardTarget(strings.TrimPrefix(n.DiscardStmt.Target.String(), "DISCARD_"))}
	}
	message := node.ProtoReflect()
	kind := strings.TrimSuffix(string(message.WhichOneof(message.Descriptor().Oneofs().Get(0)).Name()), "_stmt")
	return &Unsupported{Feature: cmp.Or(statementNames[kind], strings.ToUpper(strings.ReplaceAll(kind, "_", " ")))}
}

// statementNames has the statements that are not called what their node is.
var statementNames = map[string]string{
	"comment":          "COMMENT ON this kind of object",
	"refresh_mat_view": "REFRESH MATERIALIZED VIEW", "sec_label": "SECURITY LABEL",
}
