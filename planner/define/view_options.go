package define

import (
	"slices"
	"time"

	"acidgate/acid/catalog"
	"acidgate/sql"
	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

// keyBarrier is only kept and shown: every view is a barrier.
const keyBarrier = "security_barrier"

const keyInvoker = "security_invoker"

// viewRules has PostgreSQL's options of a view.
var viewRules = map[string]rule{
	keyBarrier: func(p sql.Property) (string, error) {
		_, err := booleanOption(p)
		return p.Value, err
	},
	keyInvoker: func(p sql.Property) (string, error) {
		on, err := booleanOption(p)
		if on {
			err = lacking(p, "reading a view's tables with its user's rights")
		}
		return p.Value, err
	},
	"check_option": func(p sql.Property) (string, error) { return "", lacking(p, "writing through a view") },
}

func booleanOption(p sql.Property) (bool, error) {
	v, err := types.ParseText(types.Of(types.Bool), p.Value, time.UTC)
	if err != nil {
		return false, sqlerr.New(sqlerr.InvalidParameterValue, `invalid value for boolean option "%s": %s`, p.Key, p.Value)
	}
	return v.Bool(), nil
}

// ViewOptions returns a view's options as pg_class has them.
func ViewOptions(view *catalog.Table) (options []string) {
	for _, key := range []string{keyBarrier, keyInvoker} {
		if value, ok := view.Properties[key]; ok {
			options = append(options, key+"="+value)
		}
	}
	return options
}

// setViewProperties applies TBLPROPERTIES and WITH (...). As in PostgreSQL, a view
// that is replaced loses the options that are not given again.
func (d *Definition) setViewProperties(s *sql.CreateView) error {
	for _, p := range s.Options {
		if viewRules[p.Key] == nil {
			return sqlerr.New(sqlerr.InvalidParameterValue, `unrecognized parameter "%s"`, p.Key).
				WithHint("Give a property of your own in TBLPROPERTIES.").At(p.Location)
		}
	}
	for key := range viewRules {
		delete(d.Table.Properties, key)
	}
	return d.setProperties(slices.Concat(s.Properties, s.Options))
}
