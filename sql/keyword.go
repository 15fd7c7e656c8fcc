package sql

import (
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"
)

// KeywordCategory says where a keyword may stand as a name. Its value is PostgreSQL's code for it.
type KeywordCategory string

// The categories.
const (
	Unreserved       KeywordCategory = "U"
	ColumnNameOnly   KeywordCategory = "C"
	TypeFunctionOnly KeywordCategory = "T"
	Reserved         KeywordCategory = "R"
)

var keywordCategories = map[pg.KeywordKind]KeywordCategory{
	pg.KeywordKind_UNRESERVED_KEYWORD: Unreserved, pg.KeywordKind_COL_NAME_KEYWORD: ColumnNameOnly,
	pg.KeywordKind_TYPE_FUNC_NAME_KEYWORD: TypeFunctionOnly, pg.KeywordKind_RESERVED_KEYWORD: Reserved,
}

// Keywords returns PostgreSQL's. It asks the parser about the name of each of its tokens.
func Keywords() map[string]KeywordCategory {
	keywords := map[string]KeywordCategory{}
	for _, token := range pg.Token_name {
		word := strings.ToLower(strings.TrimSuffix(token, "_P"))
		if category := categoryOf(word); category != "" {
			keywords[word] = category
		}
	}
	return keywords
}

// categoryOf returns "" for a word that is no keyword.
func categoryOf(word string) KeywordCategory {
	scanned, err := pg.Scan(word)
	if err != nil || len(scanned.Tokens) != 1 {
		return ""
	}
	return keywordCategories[scanned.Tokens[0].KeywordKind]
}

// isReserved reports whether PostgreSQL refuses the word as a table's name.
func isReserved(word string) bool {
	category := categoryOf(word)
	return category == Reserved || category == TypeFunctionOnly
}

// IsBareLabel reports whether the word can name a result column without AS.
func IsBareLabel(word string) bool {
	tree, err := pg.Parse("SELECT 1 " + word)
	return err == nil && tree.Stmts[0].Stmt.GetSelectStmt().TargetList[0].GetResTarget().Name == word
}
