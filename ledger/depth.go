package ledger

import "bytes"

// MaxDepth bounds the nesting of JSON that comes from outside. [Unmarshal] has no
// bound, and no recover catches a stack that overflows.
const MaxDepth = 1000

// TooDeep reports whether JSON, well formed or not, nests past [MaxDepth].
func TooDeep(data []byte) bool {
	// Counting is many times faster than walking, and clears all but long texts.
	if bytes.Count(data, []byte("["))+bytes.Count(data, []byte("{")) <= MaxDepth {
		return false
	}
	depth, quoted := 0, false
	for i := 0; i < len(data) && depth <= MaxDepth; i++ {
		switch c := data[i]; {
		case c == '"':
			quoted = !quoted
		case quoted:
			if c == '\\' {
				i++
			}
		case c == '[' || c == '{':
			depth++
		case c == ']' || c == '}':
			depth = max(depth-1, 0)
		}
	}
	return depth > MaxDepth
}
