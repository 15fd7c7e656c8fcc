package sql

// Noun returns the word after ALTER, in lower case.
func (a Altered) Noun() string { return relationNoun(a.View, a.Sequence) }

// Noun returns the word after DROP, in lower case.
func (s *Drop) Noun() string { return relationNoun(s.View, s.Sequence) }

func relationNoun(view, sequence bool) string {
	if sequence {
		return "sequence"
	}
	if view {
		return "view"
	}
	return "table"
}
