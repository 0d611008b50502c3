package userfile

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/planledger/planledger/ledger"
)

// maxDepth bounds nesting, and so ends an alias that holds itself.
const maxDepth = 32

type kind int

const (
	null kind = iota
	// quoted is a scalar that is text for certain.
	quoted
	// bare is a scalar with no quotes. What it is depends on what is wanted.
	bare
	list
	object
)

// node is a value of a JSON or YAML document, as it was typed.
type node struct {
	kind kind
	line int
	text string
	// items are a list's items, or an object's values in the order of keys.
	items []*node
	keys  []*node
}

func (n *node) scalar() bool { return n.kind == quoted || n.kind == bare }

func (n *node) describe() string {
	switch n.kind {
	case null:
		return "empty"
	case list:
		return "a list"
	case object:
		return "an object"
	default:
		return fmt.Sprintf("%.60q", n.text)
	}
}

// parse reads the file as JSON if it is that or is named so, and else as YAML,
// whose parser refuses some valid JSON. An empty file gives nil.
func (f File) parse() (*node, error) {
	if strings.TrimSpace(f.Text) == "" {
		return nil, nil
	}
	err := json.Unmarshal([]byte(f.Text), new(unread))
	p := parser{budget: min(16*len(f.Text)+1<<20, maxExpanded+16*maxValues)}
	var root *node
	switch syntax, _ := errors.AsType[*json.SyntaxError](err); {
	case err == nil:
		root = p.fromJSON(f.Text)
	case syntax != nil && strings.EqualFold(filepath.Ext(f.Name), ".json"):
		p.fail(1+strings.Count(f.Text[:max(syntax.Offset-1, 0)], "\n"), "not valid JSON: %v", err)
	default:
		root = p.fromYAML(f.Text)
	}
	if p.values > maxValues {
		return nil, ledger.Errorf(ledger.InputInvalid, "%s holds too many keys and values to be read", f.Name).
			WithHint("Check that it is the right file. If it is, split it into several.")
	}
	return root, f.Refuse(p.problems, "Correct the syntax. In YAML, put quotes around text that starts with @, * or a bracket, or that holds a colon or #.")
}

// unread has JSON checked, and keeps none of it.
type unread struct{}

func (*unread) UnmarshalJSON([]byte) error { return nil }

type parser struct {
	problems ledger.Problems
	// budget is how many more bytes aliases may expand to.
	budget int
	// values counts those that were read. Past maxValues, no more are.
	values int
}

func (p *parser) fail(line int, format string, args ...any) {
	if len(p.problems) < maxProblems {
		p.problems = append(p.problems, ledger.Problem{Line: line, Message: fmt.Sprintf(format, args...)})
	}
}

// fromJSON takes text that is known to be valid.
func (p *parser) fromJSON(text string) *node {
	dec := json.NewDecoder(strings.NewReader(text))
	dec.UseNumber()
	line, counted := 1, int64(0)
	var value func() *node
	value = func() *node {
		token, _ := dec.Token()
		line += strings.Count(text[counted:dec.InputOffset()], "\n")
		counted = dec.InputOffset()
		n := &node{line: line}
		p.values++
		switch t := token.(type) {
		case string:
			n.kind, n.text = quoted, t
		case json.Number, bool:
			n.kind, n.text = bare, fmt.Sprint(t)
		case json.Delim:
			n.kind = list
			if t == '{' {
				n.kind = object
			}
			for dec.More() && p.values <= maxValues {
				if n.kind == object {
					n.keys = append(n.keys, value())
				}
				n.items = append(n.items, value())
			}
			if p.values <= maxValues {
				_, _ = dec.Token()
				p.refuseRepeats(n)
			}
		}
		return n
	}
	return value()
}

func (p *parser) refuseRepeats(n *node) {
	first := make(map[string]int, len(n.keys))
	for _, key := range n.keys {
		if line, seen := first[key.text]; seen {
			p.fail(key.line, "%.60q is given twice, first on line %d", key.text, line)
		}
		first[key.text] = key.line
	}
}

func (p *parser) fromYAML(text string) *node {
	in := &metered{text: strings.NewReader(text)}
	dec := yaml.NewDecoder(in)
	var root *node
	for p.values <= maxValues {
		var doc yaml.Node
		err := dec.Decode(&doc)
		if errors.Is(err, io.EOF) {
			return root
		}
		if in.spent {
			p.values = maxValues + 1
			return nil
		}
		if err != nil {
			p.failYAML(text, strings.TrimPrefix(err.Error(), "yaml: "))
			return nil
		}
		switch n := p.convert(doc.Content[0], 0); {
		case n.kind == null:
		case root != nil:
			p.fail(n.line, "a second document starts here, and a file holds one: remove the ---")
			return nil
		default:
			root = n
		}
	}
	return nil
}

func (p *parser) failYAML(text, message string) {
	where, rest, _ := strings.Cut(message, ": ")
	line, err := strconv.Atoi(strings.TrimPrefix(where, "line "))
	switch {
	case err == nil:
		message = rest
	// The parser gives no line for these two, nor for any fault on the first.
	case !strings.Contains(message, "unknown anchor") && !strings.Contains(message, "control characters"):
		line = 1
	}
	if before, _, found := strings.Cut(text, ":\u00a0"); found {
		message += fmt.Sprintf(" (line %d has a no-break space after a colon)", 1+strings.Count(before, "\n"))
	}
	if before, _, found := strings.Cut("\n"+text, "\n\t"); found {
		message += fmt.Sprintf(" (line %d is indented with a tab, and YAML takes only spaces)", 1+strings.Count(before, "\n"))
	}
	if strings.HasPrefix(text, "```") {
		message += " (take out the lines of backticks)"
	}
	p.fail(line, "not valid YAML or JSON: %.400s", message)
}

func (p *parser) convert(y *yaml.Node, depth int) *node {
	n := &node{line: y.Line}
	if p.values++; p.budget < 0 || p.values > maxValues {
		return n
	}
	if p.budget -= len(y.Value) + 16; p.budget < 0 || depth > maxDepth {
		p.budget = -1
		p.fail(y.Line, "nested or repeated too much")
		return n
	}
	if y.Style&yaml.TaggedStyle != 0 && y.Tag != "!!str" {
		p.fail(y.Line, "YAML takes %.60s for a tag: put the text in quotes", y.Tag)
	}
	switch y.Kind {
	case yaml.AliasNode:
		return p.convert(y.Alias, depth+1)
	case yaml.SequenceNode:
		n.kind = list
		n.items = make([]*node, len(y.Content))
		for i, item := range y.Content {
			n.items[i] = p.convert(item, depth+1)
		}
	case yaml.MappingNode:
		p.convertObject(n, y, depth)
	default:
		p.convertScalar(n, y)
	}
	return n
}

func (p *parser) convertScalar(n *node, y *yaml.Node) {
	switch {
	case y.Style != 0:
		n.kind, n.text = quoted, y.Value
	case y.Tag != "!!null":
		n.kind, n.text = bare, y.Value
	}
	// "Fixes #12" would lose its end without a word.
	if comment := y.LineComment; y.Style == 0 && len(comment) > 1 && !strings.ContainsAny(comment[1:2], " \t#") {
		p.fail(y.Line, "YAML would drop %.40q as a comment: put the text in quotes, or a space after the #", comment)
	}
}

func (p *parser) convertObject(n *node, y *yaml.Node, depth int) {
	n.kind = object
	var merged []*node
	for pair := range slices.Chunk(y.Content, 2) {
		key, value := p.convert(pair[0], depth+1), p.convert(pair[1], depth+1)
		switch {
		case pair[0].Tag == "!!merge" && value.kind == list:
			merged = append(merged, value.items...)
		case pair[0].Tag == "!!merge":
			merged = append(merged, value)
		case !key.scalar():
			p.fail(key.line, "a key is %s, and must be a name", key.describe())
		default:
			n.keys, n.items = append(n.keys, key), append(n.items, value)
		}
	}
	p.refuseRepeats(n)
	if len(merged) > 0 {
		p.merge(n, merged)
	}
}

// merge gives n the keys of the objects behind "<<" that it lacks.
func (p *parser) merge(n *node, merged []*node) {
	has := map[string]bool{}
	for _, key := range n.keys {
		has[key.text] = true
	}
	for _, from := range merged {
		if from.kind != object {
			p.fail(from.line, "<< takes an object, and this is %s", from.describe())
		}
		for i, key := range from.keys {
			if !has[key.text] {
				has[key.text] = true
				n.keys, n.items = append(n.keys, key), append(n.items, from.items[i])
			}
		}
	}
}
