package markup

import (
	"bytes"
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
)

const (
	// plainAddress is how a destination starts that no index, call or regular expression would have in its place.
	plainAddress = `(?i:[a-z][a-z\d+.-]*://|mailto:|tel:|[/#](?:[\w-]|[^\x00-\x7f])[^\s\\|*()]*(?:[\s)]|$))`
	imageFile    = `(?i:[^\s()]+\.(?:png|jpe?g|gif|svg|webp|bmp)[\s)])`
	// destinationEscapes are the characters that take a backslash in a link's destination.
	destinationEscapes = `\()<>|`
	// maxLabel is CommonMark's limit on the text of a link.
	maxLabel = 999
)

var (
	destination = pattern(`^\]\([ \t]*(?:<(?:[^<>\\\n]|\\.)+>[\s)]|` + plainAddress + `|` + imageFile + `)`)
	// stepImage is the destination of an image that a step of a change set adds.
	stepImage  = pattern(`^\]\(@[^\s()]+\)`)
	definition = pattern(`^ *\[[^\[\]]+\]:[ \t]*<?` + plainAddress)
)

// linkParser makes a link of [a](b) only where b is an address, and leaves handlers[i](event) as it is.
type linkParser struct{ parser.InlineParser }

func (p linkParser) Parse(parent ast.Node, block text.Reader, context parser.Context) ast.Node {
	line, at := block.PeekLine()
	if hasAnyPrefix(line, "](") && !destination().Match(line) && !showsStep(block.Source()[:at.Start], line) {
		block = noDestination{block}
	}
	return p.InlineParser.Parse(parent, block, context)
}

// showsStep reports whether the label that ends between two parts of a text is that of an ![](@name).
func showsStep(before, rest []byte) bool {
	before = before[max(0, len(before)-maxLabel):]
	return stepImage().Match(rest[:min(len(rest), maxLabel)]) && bytes.HasSuffix(before[:bytes.LastIndexByte(before, '[')+1], []byte("!["))
}

func (p linkParser) CloseBlock(parent ast.Node, block text.Reader, context parser.Context) {
	if closer, ok := p.InlineParser.(parser.CloseBlocker); ok {
		closer.CloseBlock(parent, block, context)
	}
}

// noDestination hides the parenthesis after a label from goldmark, which must still see the label end.
type noDestination struct{ text.Reader }

func (noDestination) Peek() byte { return ' ' }

// leadsToLink reports whether a link's destination follows closely enough for a bracket to be part of its label.
func leadsToLink(rest []byte) bool {
	rest = rest[:min(len(rest), maxLabel)]
	at := bytes.Index(rest, []byte("]("))
	return at >= 0 && (destination().Match(rest[at:]) || stepImage().Match(rest[at:]))
}

func startsWithDefinition(lines *text.Segments, source []byte) bool {
	first := lines.At(0)
	return definition().Match(first.Value(source))
}

// canLink says whether an address leads anywhere from a Jira page, and runs nothing in the reader's browser.
func canLink(href string) bool {
	if strings.ContainsFunc(href, func(r rune) bool { return r < ' ' }) {
		return false
	}
	scheme, _, found := strings.Cut(strings.ToLower(href), ":")
	if found && len(scheme) > 1 && strings.Trim(scheme, "abcdefghijklmnopqrstuvwxyz0123456789+.-") == "" {
		return scheme != "javascript" && scheme != "vbscript" && scheme != "data"
	}
	return strings.HasPrefix(href, "/") || strings.HasPrefix(href, "#")
}

// bareURL takes any host, since links to intranet names, localhost and IP addresses are common at work. It stops at
// CJK punctuation, which no space precedes.
const (
	urlTail = `[^\x00-\x20<>"|\\\x60\pZ\x{3000}-\x{303F}\x{FF00}-\x{FFEF}]*`
	bareURL = `(?:https?|ftp)://[A-Za-z0-9]` + urlTail
)

var (
	wholeURL = pattern(`^` + bareURL + `$`)
	// bareAddress has a group for a URL, one for a host, and one for an email address.
	bareAddress = pattern(`\b(` + bareURL + `)|(?:^|[\s(<]|[^\x00-\x7f\p{Latin}])(?:(www\.[\w-]+\.[a-z]` + urlTail + `)|` +
		`([A-Za-z0-9][\w.%+-]*@[A-Za-z0-9-]+(?:\.[A-Za-z0-9-]+)*\.[A-Za-z]{2,})(?:$|[^\w:-]|:(?:\s|$)))`)
)

func isBareURL(text string) bool { return wholeURL().MatchString(text) }

// linkAddresses makes a link of each URL and email address that stands in plain text.
func linkAddresses(inlines []*node) []*node {
	out := make([]*node, 0, len(inlines))
	for _, n := range inlines {
		mayHold := strings.Contains(n.Text, "://") || strings.Contains(n.Text, "www.") || strings.Contains(n.Text, "@")
		if !mayHold || n.mark(markCode) != nil || n.mark(markLink) != nil {
			out = append(out, n)
			continue
		}
		rest := n.Text
		for at := bareAddress().FindStringSubmatchIndex(rest); at != nil; at = bareAddress().FindStringSubmatchIndex(rest) {
			for group, scheme := range []string{"", "http://", "mailto:"} {
				if start, end := at[2*group+2], at[2*group+3]; start >= 0 {
					address := withoutPunctuation(rest[start:end])
					out = append(out, textNode(rest[:start], n.Marks...), textNode(address, withMark(n.Marks, linkMark(scheme+address))...))
					rest = rest[start+len(address):]
				}
			}
		}
		out = append(out, textNode(rest, n.Marks...))
	}
	return mergeText(out)
}

// withoutPunctuation takes off an address's end what belongs to the sentence around it.
func withoutPunctuation(address string) string {
	unopened := map[byte]int{
		')': strings.Count(address, ")") - strings.Count(address, "("),
		']': strings.Count(address, "]") - strings.Count(address, "["),
	}
	for {
		address = strings.TrimRight(address, "?!.,:;*_~'")
		last := address[len(address)-1]
		if unopened[last] <= 0 {
			return address
		}
		unopened[last]--
		address = address[:len(address)-1]
	}
}
