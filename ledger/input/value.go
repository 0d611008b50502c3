package input

import (
	"bytes"
	stdjson "encoding/json"
	"errors"
	"maps"
	"slices"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/segmentio/encoding/json"

	"github.com/planledger/planledger/ledger"
)

// maxDepth bounds nesting. A rich-text document in a custom field stays far below it.
const maxDepth = 100

// kind is a JSON type, named as a message names it.
type kind string

const (
	null    kind = "null"
	boolean kind = "true or false"
	number  kind = "a number"
	text    kind = "a string"
	list    kind = "a list"
	object  kind = "an object"
)

// value is parsed JSON. A number or a boolean keeps its spelling in text.
type value struct {
	kind    kind
	text    string
	items   []value
	members map[string]value
}

func textValue(s string) value { return value{kind: text, text: s} }

func objectValue() value { return value{kind: object, members: map[string]value{}} }

func listValue(items []string) value {
	v := value{kind: list}
	for _, item := range items {
		v.items = append(v.items, textValue(item))
	}
	return v
}

func (v value) keys() []string { return slices.Sorted(maps.Keys(v.members)) }

// Canonical rewrites any JSON value compactly, with sorted keys, one spelling of
// each string, and numbers as they were given.
func Canonical(data ledger.JSON) (ledger.JSON, error) {
	var problems ledger.Problems
	v, _ := parse(data, &problems)
	if len(problems) > 0 {
		return nil, problems.Err(fixHint)
	}
	return v.append(nil), nil
}

func (v value) append(b []byte) []byte {
	switch v.kind {
	case null:
		return append(b, "null"...)
	case text:
		return json.AppendEscape(b, v.text, 0)
	case list:
		b = append(b, '[')
		for i, item := range v.items {
			if i > 0 {
				b = append(b, ',')
			}
			b = item.append(b)
		}
		return append(b, ']')
	case object:
		b = append(b, '{')
		for i, key := range v.keys() {
			if i > 0 {
				b = append(b, ',')
			}
			b = v.members[key].append(append(json.AppendEscape(b, key, 0), ':'))
		}
		return append(b, '}')
	default:
		return append(b, v.text...)
	}
}

// parse notes what is wrong with data as JSON, and reports whether it could be read at all.
func parse(data []byte, problems *ledger.Problems) (value, bool) {
	switch {
	case len(data) > ledger.MaxInputBytes:
		tooLarge(problems, len(data))
	case !utf8.Valid(data):
		problems.Add(ledger.InputInvalid, "", "the input is not valid UTF-8")
	case !stdjson.Valid(data):
		err := stdjson.Unmarshal(data, new(stdjson.RawMessage))
		line := 1
		if syntax, ok := errors.AsType[*stdjson.SyntaxError](err); ok {
			line += bytes.Count(data[:max(syntax.Offset-1, 0)], []byte("\n"))
		}
		problems.Add(ledger.InputInvalid, "", "the input is not valid JSON: %v, on its line %d", err, line)
	default:
		p := parser{tokens: json.NewTokenizer(data), problems: problems}
		p.next()
		if v := p.value("", 0); !p.tooDeep {
			return v, true
		}
		problems.Add(ledger.InputInvalid, "", "the input is nested more than %d levels deep", maxDepth)
	}
	return value{}, false
}

func tooLarge(problems *ledger.Problems, size int) {
	problems.Add(ledger.InputInvalid, "", "the input has %d bytes, and the limit is %d (1 MiB)", size, ledger.MaxInputBytes)
}

// parser walks JSON that is known to be well formed.
type parser struct {
	tokens   *json.Tokenizer
	problems *ledger.Problems
	tooDeep  bool
}

// next moves to the next token that is no separator, and reports whether it begins a value.
func (p *parser) next() bool {
	for !p.tooDeep && p.tokens.Next() {
		if d := p.tokens.Delim; d != ',' && d != ':' {
			return d != ']' && d != '}'
		}
	}
	return false
}

func (p *parser) value(path string, depth int) value {
	p.tooDeep = p.tooDeep || depth > maxDepth
	switch token := p.tokens.Value; token[0] {
	case '{':
		v := objectValue()
		for p.next() {
			key := p.text(path)
			at := Path(path, key)
			if _, twice := v.members[key]; twice {
				p.problems.Add(ledger.InputInvalid, at, "is given more than once")
			}
			p.next()
			v.members[key] = p.value(at, depth+1)
		}
		return v
	case '[':
		v := value{kind: list}
		for p.next() {
			v.items = append(v.items, p.value(path, depth+1))
		}
		return v
	case '"':
		return textValue(p.text(path))
	case 'n':
		return value{kind: null}
	case 't', 'f':
		return value{kind: boolean, text: string(token)}
	default:
		return value{kind: number, text: string(token)}
	}
}

func (p *parser) text(path string) string {
	if hasLoneSurrogate(p.tokens.Value) {
		p.problems.Add(ledger.InputInvalid, path, `has a \u escape that is only half of a character`)
	}
	return string(p.tokens.String())
}

// hasLoneSurrogate finds the escapes that a JSON decoder would silently turn into U+FFFD.
func hasLoneSurrogate(quoted []byte) bool {
	for {
		i := bytes.IndexByte(quoted, '\\')
		if i < 0 {
			return false
		}
		quoted = quoted[i:]
		if r := escapedRune(quoted); utf16.IsSurrogate(r) {
			quoted = quoted[len(`\u0000`):]
			if utf16.DecodeRune(r, escapedRune(quoted)) == utf8.RuneError {
				return true
			}
		}
		quoted = quoted[len(`\u`):]
	}
}

func escapedRune(b []byte) rune {
	if !bytes.HasPrefix(b, []byte(`\u`)) {
		return 0
	}
	r, _ := strconv.ParseUint(string(b[2:6]), 16, 16) // well formed, so four digits follow
	return rune(r)
}

// maxPath keeps a huge key from being copied into the path of everything below it.
const maxPath = 512

// Path names a key below a path, as a refusal does: "labels.add".
func Path(path, key string) string {
	switch {
	case path == "":
		return key
	case len(path) > maxPath:
		return path
	}
	return path + "." + key
}

func isNumber(s string) bool {
	digit := func(c byte) bool { return '0' <= c && c <= '9' }
	return s != "" && (s[0] == '-' || digit(s[0])) && digit(s[len(s)-1]) && stdjson.Valid([]byte(s))
}
