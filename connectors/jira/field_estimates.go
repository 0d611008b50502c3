package jira

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/planledger/planledger/connectors/jira/internal/rest"
	"github.com/planledger/planledger/ledger"
)

// The two estimates are read as two fields of seconds, and written together through time tracking.
const (
	originalField  = "originalEstimate"
	remainingField = "remainingEstimate"
	timeTracking   = "timetracking"
)

var noWork = regexp.MustCompile(`^(?i)0+ ?[mhdw]?$`)

// estimateOf is [secondsOf] for an estimate, which can be nothing.
func estimateOf(typed string, working rest.WorkingTime) (int64, bool) {
	if noWork.MatchString(typed) {
		return 0, true
	}
	return secondsOf(typed, working)
}

// estimateText uses hours and minutes only, which mean the same on every site.
func estimateText(seconds int64) string {
	switch hours, minutes := seconds/3600, seconds%3600/60; {
	case hours == 0:
		return fmt.Sprintf("%dm", minutes)
	case minutes == 0:
		return fmt.Sprintf("%dh", hours)
	default:
		return fmt.Sprintf("%dh %dm", hours, minutes)
	}
}

func estimateIn(value ledger.JSON) ledger.JSON {
	var seconds int64
	if ledger.Unmarshal(value, &seconds) != nil {
		return value
	}
	return quoted(estimateText(seconds))
}

func countsDays(typed string) bool { return strings.ContainsAny(strings.ToLower(typed), "dw") }

func (s *scene) resolveEstimate(ctx context.Context, name, typed string) error {
	if !countsDays(typed) {
		return nil
	}
	working, err := s.workingTime(ctx)
	if err != nil {
		return err
	}
	seconds, ok := estimateOf(typed, working)
	if !ok || working.HoursPerDay == 0 {
		s.refuse(name, "the site does not say how long a working day is; give hours, and check that time tracking is on")
	}
	s.note(name, typed, meaning{Name: estimateText(seconds)})
	return nil
}

// checkEstimates refuses one estimate alone for an issue that does not exist yet, whose other one cannot be read.
func (s *scene) checkEstimates(changes []change) {
	given := slices.DeleteFunc(slices.Clone(changes), func(c change) bool { return c.name != originalField && c.name != remainingField })
	if len(given) == 1 && ledger.IsRef(s.Key) {
		s.refuse(given[0].name, "could reset the other estimate of %s; give both, or give it in the step that creates the issue", s.Key)
	}
}

func (d *draft) estimate(name, typed string) ledger.JSON {
	if countsDays(typed) {
		typed = d.meaning(name, typed).Name
	}
	seconds, _ := estimateOf(typed, rest.WorkingTime{}) // parsing has refused any other text
	return quoted(estimateText(seconds))
}

func otherEstimate(field meaning) meaning {
	name := originalField
	if field.Name == originalField {
		name = remainingField
	}
	other, _ := systemField(name)
	return other
}

// pairEstimates makes a write of one estimate write the other too, since Jira may otherwise reset it. The other keeps
// its value. If it has none, it gets the same one, as it would in Jira's own form.
func (d *draft) pairEstimates() {
	given := slices.DeleteFunc(slices.Clone(d.settings), func(s setting) bool { return s.field.Kind != workKind })
	if len(given) != 1 || d.Key == "" || ledger.IsRef(d.Key) {
		return
	}
	other := otherEstimate(given[0].field)
	value := d.Before[other.Name]
	if isNull(value) {
		value = given[0].wire
	}
	d.add(setting{change: cleared(other.Name), field: other, wire: value, shown: value})
}

// putEstimate adds an estimate to a request. A create takes them as a field, and other writes as an edit.
func (d *draft) putEstimate(body issueBody, s setting) {
	both := map[string]ledger.JSON{}
	for _, other := range d.settings {
		if other.field.Kind == s.field.Kind {
			both[other.name] = other.wire
		}
	}
	if d.Key == "" {
		body.Fields[timeTracking] = ledger.MustJSON(both)
	} else {
		body.Update[timeTracking] = []map[string]ledger.JSON{{"edit": ledger.MustJSON(both)}}
	}
}
