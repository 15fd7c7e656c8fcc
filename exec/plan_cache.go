package exec

import (
	"container/list"
	"slices"
	"sync/atomic"

	"acidgate/acid/txn"
	"acidgate/exec/query"
	"acidgate/planner"
	"acidgate/planner/plan"
	"acidgate/sql"
	"acidgate/sql/types"
)

// What the plan caches may take, in bytes by estimate.
const (
	// A session may always have ownPlanBytes, and up to sessionPlanBytes while all together have less than sharedPlanBytes.
	// A server with little memory has less of the first and the last.
	ownPlanBytes, sessionPlanBytes, sharedPlanBytes = 256 << 10, 8 << 20, 64 << 20
	// A parse tree takes about this much for each byte of its text.
	treeBytesPerByte = 64
)

const (
	// maxCachedText is the longest text whose statements are kept.
	maxCachedText = sql.MaxUnpackedText
	// maxPlans is how many a statement keeps, for values or settings that call for different ones.
	maxPlans = 12
)

// planBudget is what the plan caches of all sessions take, and may take.
type planBudget struct {
	bytes       atomic.Int64
	own, shared int64
}

func (b *planBudget) init(statementBytes int64, sessions int) {
	if b.own, b.shared = ownPlanBytes, sharedPlanBytes; statementBytes > 0 {
		b.own, b.shared = min(b.own, statementBytes/2/int64(sessions)), min(b.shared, statementBytes/4)
	}
}

// planCache keeps a session's parsed texts and their plans, and drops those used longest ago.
//
// Texts that differ only in their plain literals have one shape, and share both. A plan
// serves while its planKey is the session's, and so ends with any change of the catalog.
type planCache struct {
	byShape map[string]*shapedText
	// recent holds *shapedText, the last used first.
	recent list.List
	bytes  int64
	budget *planBudget
	shape  sql.Shape
}

// shapedText is what the texts of one shape share.
type shapedText struct {
	// key is empty for a statement that PREPARE has made.
	key string
	// commands are those of text, the last of them that was parsed.
	text     string
	commands []*Command
	// described is how the last Parse message typed text, or nil.
	described *description
	// plans has those of each command, the last used first.
	plans [][]*readyPlan

	bytes   int64
	element *list.Element
}

// readyPlan is a plan with what running it takes. An attempt has it to itself.
type readyPlan struct {
	*plan.Statement
	choices  query.Choices
	accesses []txn.Access
	// authorized says that the role of its key may run it.
	authorized bool

	// The rest is set if it is in a cache.
	reusable *planner.Reusable
	key      planKey
	params   []types.Type
	busy     bool
}

func newReadyPlan(p *plan.Statement) *readyPlan {
	return &readyPlan{Statement: p, accesses: accesses(p)}
}

// parse returns the statements of a text. With exact false, it may leave the text unparsed.
func (c *planCache) parse(text string, exact bool) ([]*Command, error) {
	var known *shapedText
	shaped := len(text) <= maxCachedText && c.shape.Read(text) == nil
	if shaped {
		known = c.byShape[string(c.shape.Key)]
	}
	switch {
	case known != nil && known.text == text:
		c.touch(known)
		return known.commands, nil
	case known != nil && !exact:
		c.touch(known)
		return c.respell(known, text), nil
	}
	statements, err := sql.Parse(text)
	commands := make([]*Command, len(statements))
	for i, stmt := range statements {
		commands[i] = CommandOf(stmt)
		shaped = shaped && (commands[i].entry.planned || commands[i].entry.controlsTransaction && len(c.shape.Statements[i].Literals) == 0)
	}
	if err != nil || !shaped {
		return commands, err
	}
	if known == nil {
		known = &shapedText{key: string(c.shape.Key), plans: make([][]*readyPlan, len(commands)), bytes: treeBytesPerByte * int64(len(text))}
	}
	known.text, known.commands, known.described = text, commands, nil
	for i, command := range commands {
		command.shaped, command.place, command.literals = known, i, slices.Clone(c.shape.Statements[i].Literals)
	}
	c.touch(known)
	return commands, nil
}

// respell returns the commands of a text whose shape is known.
func (c *planCache) respell(known *shapedText, text string) []*Command {
	commands, source := make([]*Command, len(known.commands)), &unparsed{text: text}
	for i, s := range c.shape.Statements {
		command := *known.commands[i]
		command.source, command.literals, command.text = source, slices.Clone(s.Literals), text[s.Start:s.End]
		command.shown = sql.ClipName(command.text, maxShownQuery)
		commands[i] = &command
	}
	return commands
}

// unparsed is a text that is parsed only if one of its statements needs a new plan.
type unparsed struct {
	text       string
	statements []sql.Statement
}

// tree returns the statement with its own literals.
func (c *Command) tree() (_ sql.Statement, err error) {
	if c.source == nil {
		return c.Syntax, nil
	}
	if c.source.statements == nil {
		if c.source.statements, err = sql.Parse(c.source.text); err != nil {
			return nil, err
		}
	}
	return c.source.statements[c.place], nil
}

// keepPlansOf has the cache keep the plans of a statement that is no text of its own.
func keepPlansOf(c *Command) *Command {
	if c.entry.planned {
		c.shaped = &shapedText{plans: make([][]*readyPlan, 1)}
	}
	return c
}

// find returns a plan that it has specialized for these values, or nil. The caller releases it.
func (c *planCache) find(command *Command, env *environment, params []types.Type, in *planner.Inputs) *readyPlan {
	if command.shaped == nil || !env.reusesPlans {
		return nil
	}
	// A plan that says no may have taken a large value all the same.
	var found *readyPlan
	var tooLarge []*readyPlan
	plans := command.shaped.plans[command.place]
	for i := 0; i < len(plans) && found == nil; i++ {
		switch p := plans[i]; {
		case p.busy || p.key != env.key || !slices.EqualFunc(p.params, params, types.Type.Equal):
		case p.reusable.Specialize(in):
			copy(plans[1:], plans[:i])
			plans[0], found, p.busy = p, p, true
			c.touch(command.shaped)
		case !p.reusable.Lasts():
			tooLarge = append(tooLarge, p)
		}
	}
	for _, p := range tooLarge {
		c.release(command, p)
	}
	return found
}

// bind makes a plan, and keeps it if it can serve again. The caller releases it.
func (c *planCache) bind(command *Command, env *environment, binding *planner.Env, params []types.Type, in *planner.Inputs) (*readyPlan, error) {
	stmt, err := command.tree()
	if err != nil {
		return nil, err
	}
	if command.shaped == nil || !env.reusesPlans {
		p, err := planner.Plan(binding, stmt, params, in.Args)
		if err != nil {
			return nil, err
		}
		return newReadyPlan(p), nil
	}
	reusable, err := planner.PlanReusable(binding, stmt, params, in)
	if err != nil {
		return nil, err
	}
	p := newReadyPlan(reusable.Statement)
	p.reusable, p.key, p.params, p.busy = reusable, env.key, params, true
	c.edit(command, func(plans []*readyPlan) []*readyPlan {
		plans = slices.DeleteFunc(plans, func(old *readyPlan) bool { return old.key.catalog != env.key.catalog })
		return slices.Insert(plans[:min(len(plans), maxPlans-1)], 0, p)
	})
	return p, nil
}

func (c *planCache) release(command *Command, p *readyPlan) {
	if p.busy = false; p.reusable != nil && !p.reusable.Lasts() {
		c.edit(command, func(plans []*readyPlan) []*readyPlan {
			return slices.DeleteFunc(plans, func(other *readyPlan) bool { return other == p })
		})
	}
}

// edit changes the list of a command's plans.
func (c *planCache) edit(command *Command, change func([]*readyPlan) []*readyPlan) {
	t := command.shaped
	c.unlist(t)
	t.bytes -= bytesOfPlans(t.plans[command.place])
	t.plans[command.place] = change(t.plans[command.place])
	t.bytes += bytesOfPlans(t.plans[command.place])
	c.touch(t)
}

func bytesOfPlans(plans []*readyPlan) (bytes int64) {
	for _, p := range plans {
		bytes += int64(p.reusable.Size)
	}
	return bytes
}

// touch makes a text the last used. A prepared statement may bring back one that was dropped.
func (c *planCache) touch(t *shapedText) {
	if t.element != nil {
		c.recent.MoveToFront(t.element)
		return
	}
	if t.element = c.recent.PushFront(t); t.key != "" && c.byShape[t.key] == nil {
		c.byShape[t.key] = t
	}
	c.count(t.bytes)
	for c.bytes > sessionPlanBytes || c.bytes > c.budget.own && c.budget.bytes.Load() > c.budget.shared {
		c.drop(c.recent.Back().Value.(*shapedText))
	}
}

func (c *planCache) count(bytes int64) {
	c.bytes += bytes
	c.budget.bytes.Add(bytes)
}

func (c *planCache) unlist(t *shapedText) {
	if t.element == nil {
		return
	}
	c.recent.Remove(t.element)
	if t.element = nil; c.byShape[t.key] == t {
		delete(c.byShape, t.key)
	}
	c.count(-t.bytes)
}

func (c *planCache) drop(t *shapedText) {
	c.unlist(t)
	for i, plans := range t.plans {
		t.plans[i], t.bytes = nil, t.bytes-bytesOfPlans(plans)
	}
}

// clear is DISCARD PLANS.
func (c *planCache) clear() {
	for c.recent.Len() > 0 {
		c.drop(c.recent.Back().Value.(*shapedText))
	}
}
