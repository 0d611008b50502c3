package azuredevops

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/planledger/planledger/connectors/azuredevops/rest"
	"github.com/planledger/planledger/ledger"
)

// The marker's entries in a build's triggerInfo and properties.
const (
	markerPlan = "planledger.planId"
	markerKey  = "planledger.key"
)

// lookBack is how far before the last run the markers of earlier plans are looked
// for: a forerunner's, or that of a key whose plan a restored ledger has forgotten.
const lookBack = 24 * time.Hour

func markerEntries(m ledger.Marker) map[string]string {
	entries := map[string]string{markerPlan: string(m.PlanID), markerKey: m.Key}
	maps.DeleteFunc(entries, func(_, value string) bool { return value == "" })
	return entries
}

func markerOf(b *rest.Build) ledger.Marker {
	entry := func(name string) string { return string(cmp.Or(b.TriggerInfo[name], b.Properties[name])) }
	return ledger.Marker{PlanID: ledger.ID(entry(markerPlan)), Key: entry(markerKey)}
}

func owns(a *ledger.Attempt, b *rest.Build) bool {
	marker := markerOf(b)
	return marker.PlanID != "" && a.Owns(marker)
}

// wasRefused reports whether b only records a request that failed validation. It
// ran nothing, so an earlier plan's cannot stand for the run that this one asks for.
func wasRefused(b *rest.Build) bool {
	return b.Result == rest.Failed &&
		slices.ContainsFunc(b.ValidationResults, func(v rest.Validation) bool { return strings.EqualFold(v.Result, "error") })
}

func runIDOf(reply ledger.JSON) int {
	var run struct {
		ID int `json:"id"`
	}
	_ = ledger.Unmarshal(reply, &run) // any other reply has the id 0
	return run.ID
}

func (w queueWrite) verify(ctx context.Context, p *rest.Project, a *ledger.Attempt, reply ledger.JSON) ledger.Receipt {
	var b rest.Build
	if w.marked() && ledger.Unmarshal(reply, &b) == nil {
		return w.receipt(p, a, &b)
	}
	b, err := p.Build(ctx, runIDOf(reply))
	if err != nil {
		return unread(w.bareReceipt(p, runIDOf(reply)), err)
	}
	return w.receipt(p, a, &b)
}

func (w queueWrite) bareReceipt(p *rest.Project, id int) ledger.Receipt {
	key := strconv.Itoa(id)
	return ledger.Receipt{
		After: w.values(w.Revision, w.launch), RemoteID: key, Key: key,
		URL: rest.RunURL(p.Base(), w.Project.Name, id), Created: &ledger.Target{ID: key, Key: key},
	}
}

// receipt compares a run with the plan. A setting that the server does not report is no difference, and no proof.
func (w queueWrite) receipt(p *rest.Project, a *ledger.Attempt, b *rest.Build) ledger.Receipt {
	var variables map[string]rest.Text
	// The transport's bound on nesting does not reach into a string.
	if data := []byte(b.Parameters); !ledger.TooDeep(data) {
		_ = ledger.Unmarshal(data, &variables) // absent where there are none
	}
	ran := place{PipelineID: b.Definition.ID, Pipeline: w.Pipeline}.values(b.Definition.Revision, Launch{
		Branch: b.SourceBranch, Commit: strings.ToLower(b.SourceVersion),
		Parameters: reported(w.launch.Parameters, b.TemplateParameters, sameYAML),
		Variables:  reported(w.launch.Variables, variables, func(a, b string) bool { return a == b }),
	})
	r := w.bareReceipt(p, b.ID)
	var unreported []string
	for _, change := range ledger.Differences(r.After, ran) {
		if ran[change.Field] == nil {
			unreported = append(unreported, change.Field)
		} else {
			r.Differences = append(r.Differences, change)
		}
	}
	maps.Copy(r.After, ran)
	r.Verified, r.MarkerSeen = len(r.Differences)+len(unreported) == 0, owns(a, b)
	notes := rest.Reasons(b.ValidationResults)
	if len(unreported) > 0 {
		notes = append(notes, "The server does not report the run's "+strings.Join(unreported, ", ")+".")
	}
	r.Note = shorten(strings.Join(notes, " "), maxMessage)
	return r
}

// reported gives the run's values for the names that were sent.
func reported(sent map[string]string, run map[string]rest.Text, same func(a, b string) bool) map[string]string {
	values := map[string]string{}
	for name, value := range sent {
		for runName, runValue := range run {
			switch {
			case !strings.EqualFold(name, runName):
			case same(value, string(runValue)):
				values[name] = value
			default:
				values[name] = string(runValue)
			}
		}
	}
	return values
}

// sameYAML compares parameters, whose booleans the server respells and whose objects it lays out anew.
func sameYAML(a, b string) bool {
	var first, second any
	return a == b || (yaml.Unmarshal([]byte(a), &first) == nil && yaml.Unmarshal([]byte(b), &second) == nil &&
		first != nil && reflect.DeepEqual(first, second))
}

// find looks for the marker. A server may drop it, so any new run of the
// pipeline could be ours, unless it bears another plan's.
func (w queueWrite) find(ctx context.Context, p *rest.Project, a *ledger.Attempt) (ledger.Finding, error) {
	since := w.LastRun.QueuedAt
	if !since.IsZero() && (a.Marker.Key != "" || len(a.Forerunners) > 0) {
		since = since.Add(-lookBack)
	}
	page, err := p.Builds(ctx, rest.BuildFilter{
		Pipeline: w.PipelineID, QueuedSince: since, Properties: markerPlan + "," + markerKey, IncludeDeleted: true,
	}, rest.Window{Limit: MaxLimit})
	if err != nil {
		return ledger.Finding{}, err
	}
	found := ledger.Finding{URL: rest.PipelineURL(p.Base(), w.Project.Name, w.PipelineID)}
	var unmarked []string
	for _, b := range slices.Backward(page.Items) {
		if owns(a, &b) && (markerOf(&b).PlanID == a.Marker.PlanID || !wasRefused(&b)) {
			receipt := w.receipt(p, a, &b)
			receipt.JudgedBy = ledger.ByMarker
			return ledger.Finding{Receipt: &receipt, URL: receipt.URL}, nil
		}
		if markerOf(&b).PlanID == "" && b.ID > w.LastRun.ID {
			unmarked = append(unmarked, fmt.Sprintf("%d (%s, for %s)", b.ID, b.SourceBranch, b.RequestedFor.DisplayName))
		}
	}
	if len(unmarked) > 0 || page.Cursor != "" {
		found.Seen = shorten("No run bears the plan's marker, but a server can drop it. These runs are new: "+strings.Join(unmarked, ", "), maxMessage)
		return found, nil
	}
	found.NoTrace, found.Seen = w.marked(), "The pipeline has no new run that could be this one."
	return found, nil
}

func (w queueWrite) adopt(ctx context.Context, p *rest.Project, a *ledger.Attempt, id int) (ledger.Receipt, error) {
	b, err := p.Build(ctx, id, markerPlan, markerKey)
	if err != nil {
		return ledger.Receipt{}, err
	}
	var why string
	switch {
	case owns(a, &b):
	case b.Definition.ID != w.PipelineID:
		why = "it is of the pipeline " + b.Definition.FullName()
	case markerOf(&b).PlanID != "":
		why = "it bears the marker of plan " + string(markerOf(&b).PlanID)
	case b.ID <= w.LastRun.ID:
		why = "it was queued before the plan was made"
	}
	if why != "" {
		return ledger.Receipt{}, ledger.Errorf(ledger.InputInvalid, "run %d cannot be this plan's: %s", id, why).
			WithHint("Run `planledger ado builds list --pipeline %d` to see the runs.", w.PipelineID)
	}
	receipt := w.receipt(p, a, &b)
	receipt.JudgedBy = ledger.ByPerson
	return receipt, nil
}
