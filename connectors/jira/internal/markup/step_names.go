package markup

import (
	"strconv"
	"strings"
)

var (
	// After a letter or a digit it is git's or a shell's, as in HEAD@{1}. After a backslash it is escaped.
	stepName   = pattern(`(?:^|[^\w\\]|\b_+)(@\{[^{}\s]+)`)
	codeInWiki = pattern(`(?s)\{code[:}].*?\{code\}|\{noformat[:}].*?\{noformat\}|\{\{[^\n]*?\}\}+`)
)

// ReplaceStepNames rewrites each @{name} outside code for which key gives a replacement. The text is Markdown, unless
// wiki is true.
func ReplaceStepNames(text string, wiki bool, key func(name string) (string, bool)) string {
	var places [][2]int
	for _, match := range stepName().FindAllStringSubmatchIndex(text, -1) {
		// The pattern leaves the closing brace, which may be what comes before the next name.
		if strings.HasPrefix(text[match[3]:], "}") {
			places = append(places, [2]int{match[2], match[3] + 1})
		}
	}
	if len(places) == 0 {
		return text
	}
	// The tree keeps no positions, so each place gets a word of its own, which is then looked for in the code.
	const tag = "\ue000"
	code := codeOf(rewrite(text, places, func(i int, _ string) string { return "a" + tag + strconv.Itoa(i) + tag + "a" }), wiki)
	inCode := map[string]bool{}
	for i, part := range strings.Split(code, tag) {
		inCode[part] = inCode[part] || i > 0
	}
	return rewrite(text, places, func(i int, typed string) string {
		if inCode[strconv.Itoa(i)] {
			return typed
		}
		if replacement, ok := key(typed[2 : len(typed)-1]); ok {
			return replacement
		}
		return typed
	})
}

func rewrite(text string, places [][2]int, with func(i int, typed string) string) string {
	var out strings.Builder
	done := 0
	for i, at := range places {
		out.WriteString(text[done:at[0]] + with(i, text[at[0]:at[1]]))
		done = at[1]
	}
	return out.String() + text[done:]
}

// codeOf gives all the code in a text.
func codeOf(text string, wiki bool) string {
	if wiki {
		return strings.Join(codeInWiki().FindAllString(text, -1), "\n")
	}
	var code strings.Builder
	blocks, _ := parse(text, anybody) // converting the text gives the same error
	walk(blocks, func(n *node) {
		for _, part := range n.Content {
			if n.Type == typeCodeBlock || part.mark(markCode) != nil {
				code.WriteString(part.Text + "\n")
			}
		}
	})
	return code.String()
}
