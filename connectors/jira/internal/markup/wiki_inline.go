package markup

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/yuin/goldmark/util"
)

func wikiInlines(inlines []*node, lineBreak string) string {
	tokens := tokenize(inlines)
	for i := 0; i < len(tokens); i++ {
		t := &tokens[i]
		switch {
		case isOwnAddress(tokens, i) && wikiAddress(tokens[i+1].node.Text) == tokens[i+1].node.Text:
			t.text = "[" + wikiAddress(tokens[i+1].node.Text) + "]"
			i += 2
		case t.node.Type == markLink && t.opens:
			t.text = "["
		case t.node.Type == markLink:
			t.text = "|" + wikiAddress(t.node.Attrs.text("href")) + "]"
		case t.node.Type == markStrong:
			t.text = "*"
		case t.node.Type == markEm:
			t.text = "_"
		case t.node.Type == markStrike:
			t.text = "-"
		case t.node.Type == typeMention:
			t.text = "[~" + escapeAny(t.node.Attrs.text("id"), "[]|") + "]"
		case isMedia(t.node):
			t.text = wikiMedia(t.node)
		case t.node.Type == typeHardBreak:
			t.text = lineBreak
		case t.isText():
			t.text = escapeWiki(textNode(withoutCopiedEscapes(t.node.Text), t.node.Marks...), breaksLine(tokens, i-1))
		default:
			t.text = "{{" + escapeWiki(t.node, false) + "}}"
		}
	}
	spaceMedia(tokens)
	braceInsideWords(tokens)
	return joinTokens(tokens)
}

// braceInsideWords writes a{*}b{*}c where a*b*c would be read as it stands.
func braceInsideWords(tokens []token) {
	var opened []int
	for i, t := range tokens {
		switch {
		case t.opens:
			opened = append(opened, i)
		case t.closes:
			start := opened[len(opened)-1]
			opened = opened[:len(opened)-1]
			if isStyle(t.node) && (isWord(runeBefore(tokens, start)) || isWord(runeAfter(tokens, i)) ||
				runeAfter(tokens, start) == ' ' || runeBefore(tokens, i) == ' ') {
				tokens[start].text, tokens[i].text = "{"+t.text+"}", "{"+t.text+"}"
			}
		case t.node.mark(markCode) != nil && (isWord(runeBefore(tokens, i)) || isWord(runeAfter(tokens, i))):
			tokens[i].text = "{{{}" + t.text[2:len(t.text)-2] + "{}}}"
		}
	}
}

// wikiAddress percent-encodes what would end a link, or start a macro inside it.
func wikiAddress(href string) string {
	var out strings.Builder
	for _, c := range []byte(href) {
		if c <= ' ' || strings.IndexByte(`[]|{}\`, c) >= 0 {
			fmt.Fprintf(&out, "%%%02X", c)
		} else {
			out.WriteByte(c)
		}
	}
	return out.String()
}

func reference(r rune) string { return "&#" + strconv.Itoa(int(r)) + ";" }

// escapeWiki keeps text from being read as markup. A backslash works only before Jira's own delimiters, so anything
// else becomes a character reference.
func escapeWiki(n *node, startsLine bool) string {
	text, isCode, inLink := n.Text, n.mark(markCode) != nil, n.mark(markLink) != nil
	var out strings.Builder
	out.Grow(len(text))
	indent := len(text) - len(strings.TrimLeft(text, " \t"))
	for i, c := range []byte(text) {
		before, after := text[:i], text[i+1:]
		switch {
		// Inside a word these two are no delimiters, and left alone they keep names searchable and issue keys linked.
		case (c == '_' || c == '-') && i > 0 && after != "" && util.IsAlphaNumeric(text[i-1]) && util.IsAlphaNumeric(after[0]):
		case c == '\\', c == '&' && looksLikeReference(after), startsIcon(text[i:]),
			c == ' ' && isCode && (i == 0 || after == ""),
			c == '.' && startsLine && i == indent+2 && isBlockName(before[indent:]),
			inLink && (c == '|' || c == '[' || c == ']'):
			out.WriteString(reference(rune(c)))
			continue
		case strings.IndexByte(`*_-+^~{}[]|!`, c) >= 0,
			c == '?' && (strings.HasPrefix(after, "?") || strings.HasSuffix(before, "?")),
			c == '#' && startsLine && i == indent:
			out.WriteByte('\\')
		}
		out.WriteByte(c)
	}
	return out.String()
}

func looksLikeReference(afterAmpersand string) bool {
	name := strings.TrimPrefix(afterAmpersand, "#")
	return strings.HasPrefix(strings.TrimLeftFunc(name, isWord), ";")
}

// isBlockName knows the two characters before the dot of "h1." to "h6." and "bq.".
func isBlockName(name string) bool {
	name = strings.ToLower(name)
	return name == "bq" || name[0] == 'h' && len(name) == 2 && '1' <= name[1] && name[1] <= '6'
}

// startsIcon knows the texts that Jira shows as pictures.
func startsIcon(text string) bool {
	if text[0] != '(' && text[0] != ':' && text[0] != ';' {
		return false
	}
	for _, icon := range [...]string{
		":)", ":(", ":P", ":p", ":D", ";)", ":-)", ":-(", ";-)", "(y)", "(n)", "(i)", "(/)", "(x)", "(!)", "(+)", "(-)", "(?)",
		"(on)", "(off)", "(*)", "(*r)", "(*g)", "(*b)", "(*y)", "(flag)", "(flagoff)",
	} {
		if rest, found := strings.CutPrefix(text, icon); found {
			return icon[len(icon)-1] == ')' || rest == "" || !util.IsAlphaNumeric(rest[0])
		}
	}
	return false
}
