package secret

import (
	"strings"
	"testing"
	"unicode/utf16"
)

func TestASecretIsFoundAnywhereInAStreamOfText(t *testing.T) {
	const token, line = "held-7f3a9c1e5b8d2046", "an ordinary line of a log\n"
	find := func(text string) *Finding {
		found, err := New(token).FindInStream(strings.NewReader(text))
		if err != nil {
			t.Fatal(err)
		}
		return found
	}
	for _, lines := range []int{0, windowBytes / len(line), 2 * windowBytes / len(line)} {
		if found := find(strings.Repeat(line, lines) + "it is " + token + "\n" + line); found == nil || found.Line != lines+1 {
			t.Errorf("after %d lines, found %+v", lines, found)
		}
	}
	windows := "\xff\xfe"
	for _, unit := range utf16.Encode([]rune(token)) {
		windows += string([]byte{byte(unit), 0})
	}
	for name, text := range map[string]string{
		"across a window's end, in one long line": strings.Repeat("a ", windowBytes/2-5) + token + " b", "in UTF-16": windows,
	} {
		if find(text) == nil {
			t.Errorf("nothing was found %s", name)
		}
	}
	if found := find("\x00" + token); found != nil || find(strings.Repeat(line, windowBytes/10)) != nil {
		t.Error("something was found in bytes that are no text, or in ordinary text")
	}
}
