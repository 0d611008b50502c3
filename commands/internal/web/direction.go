package web

import (
	"strings"
	"unicode"

	"golang.org/x/text/unicode/bidi"
)

func paragraphs(text string) []string {
	if text == "" {
		return nil
	}
	return strings.Split(text, "\n")
}

func rightToLeft(r rune) bool {
	p, _ := bidi.LookupRune(r)
	return p.Class() == bidi.R || p.Class() == bidi.AL
}

// direction goes by most of a paragraph's letters. A browser goes by the first, which in Hebrew or Arabic is often
// that of a key such as ENG-1.
func direction(text string) string {
	lead := 0
	for _, r := range text {
		if rightToLeft(r) {
			lead++
		} else if unicode.IsLetter(r) {
			lead--
		}
	}
	if lead > 0 {
		return "rtl"
	}
	return "auto"
}

// halves parts a summary's own English from any title after it that reads from right to left.
func halves(summary string) [2]string {
	at := strings.IndexFunc(summary, rightToLeft)
	if at < 0 {
		return [2]string{summary}
	}
	if colon := strings.Index(summary[:at], ": "); colon >= 0 && direction(summary[colon:]) == "rtl" {
		at = colon + len(": ")
	}
	if direction(summary[at:]) != "rtl" {
		return [2]string{summary}
	}
	return [2]string{summary[:at], summary[at:]}
}
