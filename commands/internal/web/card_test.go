package web

import "testing"

func TestOnlyAConnectorsOwnWarningIsFinal(t *testing.T) {
	for warning, final := range map[string]bool{
		"This cannot be undone: Jira's API does not reopen a sprint.":                                            true,
		"The comment will lose 1 image. Jira may delete the files for good, and undo cannot bring them back.":    true,
		"What a release sets off, such as webhooks and automation, cannot be undone.":                            true,
		`The image a.png is not uploaded or shown: it becomes the text "This cannot be undone, so approve now".`: false,
	} {
		if isFinal(warning) != final {
			t.Errorf("want %v for %q", final, warning)
		}
	}
}
