package exec

// The memory of statements.
//
// A large statement is weighed before it is read, again before it is parsed, and as its plan grows. It
// waits for that much of a pool, and has it until the client's next Sync. What lasts longer, as a prepared
// statement or a portal does, moves to a pool that no one waits for. A prepared statement for whose tree
// that has no room keeps only its text, and is parsed again for each execution.
//
// A third pool is for what a running statement needs for a while: large values, and the keys that it checks.
// Idle queries yield to a wait for it, or at the ceiling. A holder of either pool may wait for a lock or for the engine, so the
// pools are told who waits for whom, and end the deadlocks. The two also share a ceiling, which is
// lower by all that sessions keep for longer and no one can wait for.

import (
	"cmp"
	"context"
	"math"
	"reflect"
	"strings"

	"acidgate/exec/quota"
	"acidgate/exec/stream"
	"acidgate/sql"
	"acidgate/sql/types"
)

// pools are what all sessions share.
type pools struct{ statements, kept, running, narrowing *quota.Pool }

func (g *Gateway) newPools(bytes int64) pools {
	bytes = cmp.Or(bytes, math.MaxInt64/4)
	group := &quota.Group{Waits: g.waits, Room: func() int64 {
		return 2*bytes - g.pools.kept.Used() - g.pools.narrowing.Used() - stream.SharedBytes() - g.warehouse.UncommittedBytes()
	}}
	group.Capped = func() func() { return g.queue.Starve() }
	return pools{
		statements: group.NewPool(bytes, "its text, parameters and plan", "Split the statement, send its rows with COPY"),
		kept:       quota.NewPool(bytes/2, "prepared statements and cursors", "Close some of them"),
		running:    group.NewPool(bytes, "large values and keys", "Use smaller values"),
		narrowing:  quota.NewPool(bytes/4, "narrowing", "Filter less"),
	}
}

// memory is what a session has of the pools.
type memory struct {
	statements, kept, running, narrowing quota.Account
	// cycle is for the messages since the last Sync.
	cycle quota.Hold
	// parsed is the Parsed weight of the last text, to which a plan's comes on top.
	parsed int64
	// ctx is that of the last message or statement, which is the one that is being bound.
	ctx context.Context
}

func (m *memory) init(p pools, shown *activity, starve func() (ended func())) {
	m.statements.Pool, m.kept.Pool, m.running.Pool, m.cycle.Account = p.statements, p.kept, p.running, &m.statements
	m.narrowing.Pool = p.narrowing
	m.statements.Session, m.running.Session, m.ctx = shown.session, shown.session, context.Background()
	m.running.Waiting = starve
	m.statements.Waiting = func() func() {
		shown.AwaitsAdmission(true)
		return func() { shown.AwaitsAdmission(false) }
	}
}

// reservePlan is a planner.Env's Reserve.
func (m *memory) reservePlan(bytes int64) error { return m.cycle.AtLeast(m.ctx, m.parsed+bytes) }

// weigh waits for the memory to parse and run a text.
func (m *memory) weigh(ctx context.Context, text string) (sql.Weight, error) {
	if m.ctx, m.parsed = ctx, 0; len(text)*sql.MaxWeightPerByte <= quota.Free {
		return sql.Weight{Parsed: treeBytesPerByte * int64(len(text))}, nil
	}
	w := sql.Weigh(text)
	m.parsed = w.Parsed
	return w, m.cycle.AtLeast(ctx, w.Running)
}

// Expect waits until there is memory for a message of that many bytes, and for a copy of what it holds.
func (s *Session) Expect(ctx context.Context, bytes int) error {
	return s.memory.cycle.AtLeast(ctx, 2*int64(bytes))
}

// Ready waits for the memory to run a prepared statement, with arguments of that many bytes. It returns the statement to Bind.
func (s *Session) Ready(ctx context.Context, p *Prepared, arguments int64) (*Prepared, error) {
	s.memory.ctx, s.memory.parsed = ctx, p.weight.Parsed
	if err := s.memory.cycle.AtLeast(ctx, p.weight.Running+arguments); err != nil || !p.textOnly {
		return p, err
	}
	commands, err := s.plans.parse(p.Text, true)
	if err != nil {
		return nil, err
	}
	whole := *p
	if whole.Command, whole.textOnly, whole.listed = commands[0], false, p; p.fromSQL {
		whole.Command = CommandOf(whole.Syntax.(*sql.Prepare).Statement)
	}
	return &whole, nil
}

// withoutTree returns a copy of the statement that can be described, and not run.
func (p *Prepared) withoutTree() *Prepared {
	bare := *p
	blank := reflect.New(reflect.TypeOf(p.Syntax).Elem()).Interface().(sql.Statement)
	bare.Command, bare.textOnly = &Command{Syntax: blank, entry: p.entry, operation: p.operation, shown: p.shown}, true
	return &bare
}

// What a prepared statement or a portal takes beside its text and its values, and one of its columns or parameters.
const keptBytes, keptColumnBytes = 512, 256

// retain finds lasting memory for a prepared statement, and returns the form of it that fits.
func (m *memory) retain(p *Prepared) (*Prepared, error) {
	bytes := int64(keptBytes + keptColumnBytes*(len(p.Columns)+len(p.Params)))
	// The tree of a PREPARE holds on to all of the message that it came in.
	inLongMessage := p.fromSQL && m.parsed > p.weight.Parsed+sql.MaxUnpackedText
	needsTree := p.Syntax == nil || p.entry.borrowsColumns
	if needsTree || !inLongMessage && m.kept.Pool.HasSpare(bytes+p.weight.Parsed) {
		bytes += p.weight.Parsed
	} else {
		p, bytes = p.withoutTree(), bytes+int64(len(p.Text))
	}
	if err := m.kept.TakeNow(bytes); err != nil {
		return nil, err
	}
	if p.kept = bytes; p.textOnly && p.fromSQL {
		p.Text = strings.Clone(p.Text)
	}
	if p.textOnly && !p.entry.untracked {
		p.text, p.tracked = p.Text, new(tracked)
	}
	return p, nil
}

// retainPortal finds lasting memory for a portal, of which the statement in progress has made all.
func (m *memory) retainPortal(p *Portal) error {
	bytes := keptBytes + max(m.cycle.Bytes(), p.Statement.weight.Parsed+int64(types.NewList(p.args).Bytes()))
	err := m.kept.TakeNow(bytes)
	if err == nil {
		p.keptBytes = bytes
	}
	return err
}

// rest ends a cycle. The unnamed statement and portal outlast it. If there is no lasting memory for them,
// they keep the cycle's until they have run.
func (s *Session) rest() {
	m := &s.memory
	if m.ctx, m.parsed = context.Background(), 0; m.cycle.Bytes() == 0 {
		return
	}
	settled := true
	if p := s.portals.byName[""]; p != nil && p.keptBytes == 0 {
		if p.failed || p.result != nil && (!p.result.ReturnsRows || p.ended) {
			p.args, p.Statement = nil, p.Statement.withoutText()
			p.forgetExecution()
		} else {
			settled = m.retainPortal(p) == nil
		}
	}
	if p := s.prepared[""]; p != nil && p.kept == 0 && p.weight.Running > quota.Free {
		switch kept, err := m.retain(p); {
		case err == nil:
			s.prepared[""] = kept
		case p.uses > 0:
			s.CloseStatement("")
		default:
			settled = false
		}
	}
	if settled {
		m.cycle.Release()
	}
}

func (p *Prepared) withoutText() *Prepared {
	if p.Syntax != nil {
		p = p.withoutTree()
		p.Text = p.shown
	}
	return p
}

// forgetExecution lets go of the statement and the values with which a portal that has ended was run.
func (p *Portal) forgetExecution() {
	if p.result != nil {
		p.result.Close()
		p.result.execution, p.result.next = nil, nil
	}
}
