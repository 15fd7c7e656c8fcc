package syscat

import (
	"maps"
	"slices"
	"sync"

	"acidgate/planner/builtin"
	"acidgate/sql"
	"acidgate/sql/types"
)

func init() {
	keywords := sync.OnceValue(listKeywords)
	eval := func(*builtin.Env, *builtin.Call, []types.Value) (types.Value, error) { return keywords(), nil }
	setOfRecords("pg_get_keywords()", "word text, catcode char, barelabel bool, catdesc text, baredesc text", eval)
}

var keywordCategories = map[sql.KeywordCategory]string{
	sql.Unreserved:       "unreserved",
	sql.ColumnNameOnly:   "unreserved (cannot be function or type name)",
	sql.TypeFunctionOnly: "reserved (can be function or type name)",
	sql.Reserved:         "reserved",
}

func listKeywords() types.Value {
	keywords := sql.Keywords()
	return listOf(slices.Sorted(maps.Keys(keywords)), func(word string) types.Value {
		category, bare := keywords[word], sql.IsBareLabel(word)
		return types.NewList([]types.Value{
			str(word), str(string(category)), flag(bare), str(keywordCategories[category]), choose(bare, "can be bare label", "requires AS"),
		})
	})
}
