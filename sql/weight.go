package sql

// Weight estimates the memory that a text takes, in bytes.
type Weight struct {
	// Parsed is the text and the trees of its statements.
	Parsed int64
	// Running is that, with the most that one statement takes while it is parsed, bound and planned by the engine.
	Running int64
}

// What a token, and a byte outside the packed runs, take in a tree, and beside that while their statement runs.
const (
	parsedPerToken, runningPerToken = 192, 768
	parsedPerByte, runningPerByte   = 1, 6
)

// MaxWeightPerByte bounds a text's Running, for each of its bytes.
const MaxWeightPerByte = 1 + parsedPerToken + runningPerToken + parsedPerByte + runningPerByte

// perLiteral is what a literal of a packed run takes in a plan, beside as much as its text.
var perLiteral = [...]int64{valuesList: 2, inList: 16, arrayList: 80}

// Weigh takes time in proportion to the text, and hardly any memory. It stops at a mistake, as Parse does.
func Weigh(text string) (w Weight) {
	var mistake error
	var running, most int64
	defer func() { w.Running = w.Parsed + max(most, running) }()
	defer catch(&mistake)
	w.Parsed = int64(len(text))
	for k := (packer{lexer: &lexer{text: text}}); k.at < len(text); {
		var t token
		from := k.at
		if len(text) > MaxUnpackedText {
			t = k.next()
		} else {
			t.kind, _ = k.token()
		}
		bytes := int64(k.at - from)
		if t.kind == tokPacked {
			running, bytes = running+bytes+perLiteral[k.run.kind]*int64(k.run.literals), 0
		}
		w.Parsed, running = w.Parsed+parsedPerToken+parsedPerByte*bytes, running+runningPerToken+runningPerByte*bytes
		if t.kind == tokEnd {
			most, running = max(most, running), 0
		}
	}
	return w
}
