package notify

import (
	"fmt"
	"strings"

	"github.com/planledger/planledger/internal/terminal"
	"github.com/planledger/planledger/ledger"
)

// maxValue bounds each of a user's texts, in characters, so that a whole message fits ntfy's 4,096 bytes.
const maxValue = 160

// message is a notice for people. Only link is meant to be followed.
type message struct {
	title string
	lines []string
	link  string
}

func (n notice) message() message {
	if n.Type == testType {
		return message{title: "A test from planledger", lines: []string{"This endpoint will be told of plans that need a person."}}
	}
	s := n.Data
	what := s.Operation
	if s.Steps > 0 {
		what = fmt.Sprintf("a change set of %d steps", s.Steps)
	} else if len(s.Keys) > 0 {
		what += " on " + strings.Join(s.Keys, ", ")
	}
	heading := map[ledger.State]string{ledger.AwaitingApproval: "Approval needed", ledger.Uncertain: "Uncertain", ledger.Failed: "Failed"}
	m := message{title: heading[s.State] + ": " + inert(what), link: s.URL}
	add := func(name, value string) {
		if value != "" {
			m.lines = append(m.lines, name+": "+inert(value))
		}
	}
	add("Summary", s.Summary)
	if s.Steps > 0 {
		add("Steps", tally(s.Counts))
		add("Including", strings.Join(s.Keys, ", "))
	} else if s.Status != s.State {
		add("Since then", string(s.Status))
	}
	by := s.Actor
	if s.Owner != "" {
		by += ", for " + s.Owner
	}
	if s.Label != "" {
		by += " (" + s.Label + ")"
	}
	add("Planned by", by)
	add("Reason", s.Reason)
	add("Rule", s.Rule)
	add("Error", string(s.Code))
	add("Detail", s.Detail)
	if s.URL == "" {
		add("Next", s.Next)
	}
	return m
}

func (m message) body() string { return strings.TrimSpace(strings.Join(m.lines, "\n") + "\n" + m.link) }

func tally(counts map[ledger.State]int) string {
	var parts []string
	for _, state := range ledger.States() {
		if counts[state] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", counts[state], state))
		}
	}
	return strings.Join(parts, ", ")
}

// inert is a user's text on one short line. A space of no width keeps a chat from making a mention of an @, or a link of
// a URL.
func inert(text string) string {
	runes := []rune(terminal.Inline(text))
	if len(runes) > maxValue {
		runes = append(runes[:maxValue-1], '…')
	}
	return strings.NewReplacer("@", "@\u200b", "://", ":\u200b//").Replace(string(runes))
}
