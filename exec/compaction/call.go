package compaction

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"acidgate/acid/catalog"
	"acidgate/acid/maintain/compact"
	"acidgate/exec/direct"
	"acidgate/exec/syscat"
	"acidgate/planner"
	"acidgate/planner/define"
	"acidgate/sql"
	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

// ProgressFormat is the text of the notices, of severity LOG, in which
// run_compaction gives a plan's id and the percentage of it that is done.
const ProgressFormat = "compaction %d is %d%% done"

// defaultLimit is Hudi's.
const defaultLimit = 20

// arguments are a call's values as text, by name. NULL is as good as absent.
type arguments map[string]string

type procedure struct {
	// parameters are in order, and the first required of them have no default.
	parameters []string
	required   int
	run        func(*Env, context.Context, *catalog.Table, arguments) ([]compact.Plan, error)
}

var procedures = map[string]procedure{
	"run_compaction":  {[]string{"op", "table", "options"}, 2, (*Env).runCompaction},
	"show_compaction": {[]string{"table", "limit"}, 1, (*Env).showCompaction},
}

// hudiParameters are those of Hudi's procedures that ours may lack.
var hudiParameters = []string{"path", "timestamp", "instants", "limit"}

// bind finds a call's procedure, and returns a query that has a column for
// each argument, under its parameter's name.
func bind(s *sql.Call) (procedure, sql.Statement, error) {
	name := s.Procedure.Name
	p, ok := procedures[name]
	if !ok || s.Schema != "" && s.Schema != "system" && s.Schema != "sys" {
		return p, nil, sqlerr.New(sqlerr.UndefinedFunction, "procedure %s does not exist", strings.TrimPrefix(s.Schema+"."+name, ".")).
			WithHint("There are run_compaction and show_compaction.").At(s.Procedure.Location)
	}
	var columns []sql.Conversion
	seen := map[string]bool{}
	for i, a := range s.Arguments {
		parameter := a.Name.Name
		if parameter == "" && i < len(p.parameters) {
			parameter = p.parameters[i]
		}
		switch known := slices.Contains(p.parameters, parameter); {
		case !known && slices.Contains(hudiParameters, parameter):
			return p, nil, sqlerr.Unsupported(`argument "%s" of %s`, parameter, name).At(a.Location)
		case !known:
			return p, nil, sqlerr.New(sqlerr.UndefinedFunction, "procedure %s has no such argument", name).
				WithHint("It takes %s.", strings.Join(p.parameters, ", ")).At(a.Location)
		case seen[parameter]:
			return p, nil, sqlerr.New(sqlerr.SyntaxError, `argument "%s" is given more than once`, parameter).At(a.Location)
		}
		seen[parameter] = true
		column := sql.Conversion{Argument: a, Type: "text", As: parameter}
		if parameter == "limit" {
			column.Type = "int8"
		}
		columns = append(columns, column)
	}
	for _, parameter := range p.parameters[:p.required] {
		if !seen[parameter] {
			return p, nil, sqlerr.New(sqlerr.UndefinedFunction, `procedure %s needs the argument "%s"`, name, parameter).At(s.Procedure.Location)
		}
	}
	return p, sql.SelectOf(columns), nil
}

func (e *Env) evaluate(ctx context.Context, query sql.Statement) (arguments, error) {
	p, err := planner.Plan(e.Planner, query, e.Params, e.Args)
	if err != nil {
		return nil, err
	}
	q := direct.Compile(p.Query, false)
	if q == nil {
		return nil, sqlerr.Unsupported("an argument of CALL that is not a constant or a parameter")
	}
	row, err := q.Run(ctx, e.Planner.Session, nil, types.Batch{})
	if err != nil {
		return nil, err
	}
	args := arguments{}
	for i, c := range p.Columns {
		if v := types.ValueAt(c.Type, row.Columns[i], 0); !v.IsNull() {
			args[c.Name] = string(types.AppendText(nil, c.Type, v, e.Planner.Session.Zone))
		}
	}
	return args, nil
}

// Call runs one of the procedures.
func (e *Env) Call(ctx context.Context, s *sql.Call) (rows types.Batch, err error) {
	p, query, err := bind(s)
	if err != nil {
		return rows, err
	}
	args, err := e.evaluate(ctx, query)
	if err != nil {
		return rows, err
	}
	name, err := sql.ParseTableName(args["table"])
	if err != nil {
		return rows, err
	}
	t, err := define.FindStored(e.Planner, name)
	if err != nil {
		return rows, err
	}
	plans, err := p.run(e, ctx, t, args)
	if err != nil {
		return rows, err
	}
	return syscat.Plans(plans).Read(e.System)
}

var operations = map[string]compact.Run{
	"schedule":           {Schedule: true},
	"execute":            {Execute: true},
	"scheduleandexecute": {Schedule: true, Execute: true},
	"run":                {Schedule: true, Execute: true},
}

func (e *Env) runCompaction(ctx context.Context, t *catalog.Table, args arguments) (plans []compact.Plan, err error) {
	run, ok := operations[strings.ToLower(args["op"])]
	if !ok {
		return nil, sqlerr.New(sqlerr.InvalidParameterValue, `unknown operation "%s"`, args["op"]).
			WithHint("Use 'schedule', 'execute' or 'scheduleAndExecute'.")
	}
	if run.Options, err = parseOptions(args["options"]); err != nil {
		return nil, err
	}
	if err := cmp.Or(e.Planner.Subject.NeedToOwn(t.ID), e.permit(t)); err != nil {
		return nil, err
	}
	run.Table, run.User = t, e.Planner.Session.User
	run.Progress = func(p compact.Progress) {
		percent := 100 * min(p.RowsDone, p.Rows) / max(p.Rows, 1)
		e.Notify("LOG", sqlerr.New(sqlerr.SuccessfulCompletion, ProgressFormat, p.ID, percent))
	}
	plans, notices, err := e.System.Warehouse.Compactor().Run(ctx, run)
	e.notices(notices...)
	return plans, err
}

func parseOptions(text string) (map[string]string, error) {
	options := map[string]string{}
	for item := range strings.SplitSeq(text, ",") {
		key, value, ok := strings.Cut(item, "=")
		if key = strings.ToLower(strings.TrimSpace(key)); ok {
			options[key] = strings.TrimSpace(value)
		} else if key != "" {
			return nil, sqlerr.New(sqlerr.InvalidParameterValue, `option "%s" has no value`, key).
				WithHint("Write the options as 'key=value,key=value'.")
		}
	}
	return options, nil
}

func (e *Env) showCompaction(_ context.Context, t *catalog.Table, args arguments) ([]compact.Plan, error) {
	if err := e.Planner.Subject.Need(t.ID, catalog.Select); err != nil {
		return nil, err
	}
	limit := defaultLimit
	if text, given := args["limit"]; given {
		var err error
		if limit, err = strconv.Atoi(text); err != nil || limit < 0 {
			return nil, sqlerr.New(sqlerr.InvalidParameterValue, "limit must not be negative")
		}
	}
	plans := e.System.Warehouse.Compactor().Registry().Plans(t)
	return plans[:min(limit, len(plans))], nil
}

// CallParams returns the types of a call's parameters, with those that were not given inferred.
func CallParams(env *planner.Env, s *sql.Call, params []types.Type) ([]types.Type, error) {
	_, query, err := bind(s)
	if err != nil {
		return nil, err
	}
	described, err := planner.Describe(env, query, params)
	if err != nil {
		return nil, err
	}
	return described.Params, nil
}
