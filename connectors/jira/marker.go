package jira

import (
	"context"
	"fmt"
	"strings"

	"github.com/planledger/planledger/connectors/jira/internal/rest"
	"github.com/planledger/planledger/ledger"
)

// markerName is the key of the property that marks a new issue, comment or worklog, and the type of the history
// metadata that marks an edit. Only the write that makes a thing sets that property, and history never changes, so no
// later write can overwrite a marker.
const markerName = "planledger"

// owner says whose marker a thing carries.
type owner int

const (
	nobody owner = iota
	anotherPlan
	thisAttempt
)

func (s *scene) ownerOf(m ledger.Marker) owner {
	switch {
	case m.PlanID == "":
		return nobody
	case s.attempt.Owns(m):
		return thisAttempt
	}
	return anotherPlan
}

// forgotten reports whether a thing that looks like the write was made since planning, by a plan that this ledger does not
// know. That may be a retry of this very plan, made after the backup that the ledger was restored from.
func (s *scene) forgotten(ctx context.Context, m ledger.Marker, made rest.Time) bool {
	if s.ownerOf(m) != anotherPlan || s.scope.Knows == nil || !made.IsZero() && s.predates(made, worstSkew) {
		return false
	}
	if !s.finding && (len(s.attempt.Forerunners) == 0 || m.PlanID < s.attempt.Forerunners[0]) {
		return false // before a send, only a retry can have been made already, and ids sort by time
	}
	known, err := s.scope.Knows(ctx, m.PlanID)
	return err != nil || !known
}

func forgottenTrace(what string, m ledger.Marker) trace {
	return trace{forgotten: true, seen: fmt.Sprintf("%s looks like this write, and is marked by plan %.26q, which this ledger does not know. "+
		"That may be a retry which a restored backup has forgotten.", what, m.PlanID)}
}

func markerOfValue(value ledger.JSON) (m ledger.Marker) {
	if ledger.Unmarshal(value, &m) != nil {
		return ledger.Marker{}
	}
	return m
}

func (s *scene) ownerOfValue(value ledger.JSON) owner { return s.ownerOf(markerOfValue(value)) }

// markerProperty is the property that marks what a write makes.
func (d *draft) markerProperty() []rest.Property {
	if d.marker == nil {
		return nil
	}
	return []rest.Property{{Key: markerName, Value: ledger.MustJSON(d.marker)}}
}

// markerOfProperties gives the attempt's own marker, or else any that is there.
func (s *scene) markerOfProperties(properties []rest.Property) (strongest ledger.Marker) {
	for _, p := range properties {
		if name, _, _ := strings.Cut(p.Key, "."); name == markerName {
			if m := markerOfValue(p.Value); s.ownerOf(m) > s.ownerOf(strongest) {
				strongest = m
			}
		}
	}
	return strongest
}

func (s *scene) ownerOfProperties(properties []rest.Property) owner {
	return s.ownerOf(s.markerOfProperties(properties))
}

// historyMetadata comes back on the changelog entry that its request makes.
type historyMetadata struct {
	Type        string         `json:"type"`
	Description string         `json:"description,omitempty"`
	ExtraData   *ledger.Marker `json:"extraData,omitempty"`
}

// markerHistory also carries the attribution, and has the preview say so.
func (d *draft) markerHistory() *historyMetadata {
	if d.For != "" {
		d.warn("The entry in the issue's history carries the note: " + d.attribution())
	} else if d.marker == nil {
		return nil
	}
	return &historyMetadata{Type: markerName, Description: d.attribution(), ExtraData: d.marker}
}

func markerOfHistory(h rest.History) ledger.Marker {
	if h.Metadata.Type != markerName {
		return ledger.Marker{}
	}
	return ledger.Marker{PlanID: ledger.ID(unquoted(h.Metadata.ExtraData["planId"])), Key: unquoted(h.Metadata.ExtraData["key"])}
}

func (s *scene) ownerOfHistory(h rest.History) owner { return s.ownerOf(markerOfHistory(h)) }

// markerWord is the marker as one word, for the places that hold only text.
func (d *draft) markerWord() string {
	if d.marker == nil {
		return ""
	}
	return strings.TrimSuffix(markerName+"."+string(d.marker.PlanID)+"."+d.marker.Key, ".")
}

func markerOfWord(word string) ledger.Marker {
	rest, marked := strings.CutPrefix(word, markerName+".")
	if !marked {
		return ledger.Marker{}
	}
	id, key, _ := strings.Cut(rest, ".")
	return ledger.Marker{PlanID: ledger.ID(id), Key: key}
}
