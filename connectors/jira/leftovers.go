package jira

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/planledger/planledger/connectors/jira/internal/rest"
	"github.com/planledger/planledger/ledger"
)

// leftoversNote is where notes keep the keys of the leftovers.
const leftoversNote = "unfinished issues"

// leftovers are the issues of a sprint or a version that are not finished.
type leftovers struct {
	jql    string
	fields []string
	// are tells one from an issue that is finished, or is there no more.
	are func(*rest.Issue) bool
}

// search lists their keys as Jira's index has them.
func (l leftovers) search(ctx context.Context, s *scene) (keys []string, _ error) {
	const page = 100
	for issue, err := range s.client.Search(ctx, l.jql+" ORDER BY key", rest.View{Fields: l.fields}, page) {
		if err != nil {
			return nil, err
		}
		if !l.are(issue) {
			continue
		}
		if keys = append(keys, issue.Key); len(keys) >= ledger.MaxSetSteps {
			return nil, ledger.Errorf(ledger.InputInvalid, "%d or more issues are unfinished", ledger.MaxSetSteps).
				WithHint("Move some of the unfinished issues first, then plan again.")
		}
	}
	return keys, nil
}

// confirmed reads each again directly, since the index lags, and an issue that was just finished must not be moved.
func (l leftovers) confirmed(ctx context.Context, s *scene) ([]string, error) {
	keys, err := l.search(ctx, s)
	if err != nil {
		return nil, err
	}
	issues, err := s.client.Issues(ctx, keys, rest.View{Fields: l.fields})
	return slices.DeleteFunc(keys, func(key string) bool { return issues[key] == nil || !l.are(issues[key]) }), err
}

// note records them for the preview. To a check, fewer are the same, but one that the preview did not count is a change.
func (l leftovers) note(ctx context.Context, s *scene) error {
	keys, err := l.search(ctx, s)
	noted := meaning{Name: strings.Join(keys, " ")}
	if s.checking() {
		was := s.recorded.Names[leftoversNote]
		planned := strings.Fields(was.Name)
		if !slices.ContainsFunc(keys, func(key string) bool { return !slices.Contains(planned, key) }) {
			noted = was
		}
	}
	s.note(leftoversNote, "", noted)
	return err
}

// warnOfLeftovers says what becomes of them, if there are any.
func (d *draft) warnOfLeftovers(state, fate, key string) {
	const shown = 10
	keys := strings.Fields(d.meaning(leftoversNote, "").Name)
	list := strings.Join(keys[:min(shown, len(keys))], ", ")
	if len(keys) > shown {
		list += fmt.Sprintf(" and %d more", len(keys)-shown)
	}
	if len(keys) > 0 {
		d.warn(fmt.Sprintf("%s: %s. Each %s, unless %s adds a step that moves it.", state, list, fate, key))
	}
}
