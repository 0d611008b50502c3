// Package prose words lists for messages.
package prose

import "strings"

// Join lists words as a sentence does: "a, b and c".
func Join[Word ~string](words []Word, conjunction string) string {
	var b strings.Builder
	for i, word := range words {
		switch i {
		case 0:
		case len(words) - 1:
			b.WriteString(" " + conjunction + " ")
		default:
			b.WriteString(", ")
		}
		b.WriteString(string(word))
	}
	return b.String()
}
