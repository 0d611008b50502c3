package ledger

import (
	"regexp"
	"slices"
	"sync"
)

// TextHash is the value that stands for a text that the ledger does not keep: "sha256:" and the first 128 bits of the
// hash of data, in hex.
func TextHash(data []byte) JSON { return JSON(`"sha256:` + HashOf(data)[:32] + `"`) }

var textHashPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^"sha256:[0-9a-f]{32}"$`) })

func isTextHash(v JSON) bool { return textHashPattern().Match(v) }

// Hashed is what a plan records of a text that it only watches. A check takes it to equal the text itself, which is how
// the plan that writes that text has it. Null, and a value that is a [TextHash] already, stay as they are.
func Hashed(v JSON) JSON {
	if sameJSON(v, nil) || isTextHash(v) {
		return orNull(v)
	}
	return TextHash(v)
}

// HashTexts leaves only a hash of the free text that changes found. The plan is not sent, so it never replaces that text.
func (o Observation) HashTexts(changes []Change) {
	for i, c := range changes {
		if slices.Contains(o.Texts, c.Field) {
			changes[i].Found = Hashed(c.Found)
		}
	}
}

// sameValue is [sameJSON] for watched values, either of which may be [Hashed].
func sameValue(a, b JSON) bool { return sameJSON(a, b) || sameJSON(Hashed(a), Hashed(b)) }
