// Package nesting bounds the depth of JSON before a decoder that has no limit of its own reads it.
package nesting

// Safe is the depth that the standard library allows, and that no decoder overflows its stack at.
const Safe = 10_000

// Within reports whether no more than so many arrays and objects are ever open at once. It does not check the syntax.
func Within(json []byte, levels int) bool {
	depth := 0
	for i := 0; i < len(json); i++ {
		switch json[i] {
		case '"':
			for i++; i < len(json) && json[i] != '"'; i++ {
				if json[i] == '\\' {
					i++
				}
			}
		case '[', '{':
			if depth++; depth > levels {
				return false
			}
		case ']', '}':
			depth = max(depth-1, 0)
		}
	}
	return true
}
