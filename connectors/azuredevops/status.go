package azuredevops

import (
	"cmp"
	"context"
	"time"

	"github.com/planledger/planledger/connectors/azuredevops/internal/rest"
	"github.com/planledger/planledger/connectors/azuredevops/internal/timeline"
	"github.com/planledger/planledger/internal/secret"
)

// Record is a stage, job, task or check.
type Record struct {
	ID   string `json:"id"`
	Type string `json:"type"`
	Name string `json:"name"`
	// Path names the record with those above it. In a timeline, ParentID and Depth do that.
	Path     string `json:"path,omitempty"`
	ParentID string `json:"parentId,omitempty"`
	Depth    int    `json:"depth,omitempty"`
	// State is pending, inProgress or completed.
	State  string `json:"state"`
	Result string `json:"result,omitempty"`
	// Tolerated marks a failure after which the pipeline went on.
	Tolerated bool     `json:"tolerated,omitempty"`
	Attempt   int      `json:"attempt,omitempty"`
	Seconds   int      `json:"seconds,omitempty"`
	LogID     int      `json:"logId,omitempty"`
	Errors    []string `json:"errors,omitempty"`
	Warnings  int      `json:"warnings,omitempty"`
}

// Outcome is the result, or else the state.
func (r Record) Outcome() string { return cmp.Or(r.Result, r.State) }

// maxMessage bounds one of the server's messages, in bytes.
const maxMessage = 500

func recordOf(n *timeline.Node) Record {
	r := Record{ID: n.ID, Type: n.Type, Name: n.Name, State: n.State, Result: n.Result, Attempt: n.Attempt, LogID: n.Log.ID}
	r.Tolerated = n.Broke() && n.Tolerated()
	if !n.StartTime.IsZero() && !n.FinishTime.IsZero() {
		r.Seconds = int(n.FinishTime.Sub(n.StartTime.Time).Round(time.Second).Seconds())
	}
	for _, issue := range n.Issues {
		if issue.Type == "error" {
			r.Errors = append(r.Errors, shorten(issue.Message, maxMessage))
		} else {
			r.Warnings++
		}
	}
	return r
}

func placed(n *timeline.Node) Record {
	r := recordOf(n)
	r.Path = n.Path()
	return r
}

// maxBrief bounds each list of records in a summary.
const maxBrief = 20

func summarize(nodes []*timeline.Node) []Record {
	var records []Record
	for _, n := range nodes[:min(len(nodes), maxBrief)] {
		records = append(records, placed(n))
	}
	return records
}

// selected lists what the selector matched, from the stage down.
func (v *runView) selected() []Record {
	var records []Record
	for _, n := range []*timeline.Node{v.Stage, v.Job, v.Task} {
		if n != nil {
			records = append(records, placed(n))
		}
	}
	return records
}

// Status is how a run, or the selected part of it, stands.
type Status struct {
	Run      Run      `json:"run"`
	Selected []Record `json:"selected,omitempty"`
	// Jobs counts the jobs by their result, or else their state.
	Jobs map[string]int `json:"jobs"`
	// Each list stops at 20 records. Omitted counts the rest, which the timeline has.
	Stages   []Record `json:"stages,omitempty"`
	Failures []Record `json:"failures,omitempty"`
	Waiting  []Record `json:"waiting,omitempty"`
	Omitted  int      `json:"omitted,omitempty"`
	// TimedOut says that a wait ran out before the run, or the selected part, had ended.
	TimedOut bool    `json:"timedOut,omitempty"`
	Next     string  `json:"next,omitempty"`
	Details  Details `json:"details"`

	// timeline is the command that lists the omitted records.
	timeline string
	exit     int
}

// Status summarizes a run.
func (s *Service) Status(ctx context.Context, r RunRequest) (*Status, error) {
	v, err := s.view(ctx, r)
	if err != nil {
		return nil, err
	}
	return s.statusOf(v), nil
}

func (s *Service) statusOf(v *runView) *Status {
	stages, failures, waiting := v.Scope.OfType(timeline.Stage), v.Scope.Failures(), v.Scope.Waiting()
	status := &Status{
		Run: v.run, Selected: v.selected(), Jobs: map[string]int{},
		Stages: summarize(stages), Failures: summarize(failures), Waiting: summarize(waiting), Details: v.details(),
		timeline: "planledger ado timeline" + s.config.siteFlag(),
	}
	status.Omitted = max(len(stages)-maxBrief, 0) + max(len(failures)-maxBrief, 0) + max(len(waiting)-maxBrief, 0)
	for _, job := range v.Scope.OfType(timeline.Job) {
		status.Jobs[cmp.Or(job.Result, job.State)]++
	}
	if len(failures) > 0 || v.run.Result == rest.Failed {
		status.Next = v.command("diagnose")
	}
	return secret.MaskAll(s.scanner, status)
}

// TimelineRequest asks for the records of a run, or of the selected part.
type TimelineRequest struct {
	RunRequest
	Failed bool `json:"failed,omitempty" doc:"Only what failed or was stopped." help:"list only what failed or was stopped"`
	Paging
}

// Timeline is a run's records, each before those that it holds.
type Timeline struct {
	Run      Run      `json:"run"`
	Selected []Record `json:"selected,omitempty"`
	Records  []Record `json:"records"`
	Meta     Meta     `json:"meta"`
	Details  Details  `json:"details"`
}

// Timeline lists a run's stages, jobs, tasks and checks.
func (s *Service) Timeline(ctx context.Context, r TimelineRequest) (*Timeline, error) {
	v, err := s.view(ctx, r.RunRequest)
	if err != nil {
		return nil, err
	}
	var nodes []*timeline.Node
	for n := range v.Scope.All() {
		if !n.IsFrame() && (!r.Failed || n.Broke()) {
			nodes = append(nodes, n)
		}
	}
	nodes, meta, err := slice(nodes, r.Paging, DefaultRecords)
	if err != nil {
		return nil, err
	}
	t := &Timeline{Run: v.run, Selected: v.selected(), Records: make([]Record, len(nodes)), Meta: meta, Details: v.details()}
	for i, n := range nodes {
		record := recordOf(n)
		for p := n.Parent; p != nil; p = p.Parent {
			if !p.IsFrame() {
				record.ParentID = cmp.Or(record.ParentID, p.ID)
				record.Depth++
			}
		}
		t.Records[i] = record
	}
	return secret.MaskAll(s.scanner, t), nil
}

// BuildRequest asks about a whole run.
type BuildRequest struct {
	RunRef
	Options
}

// Build is a run without its timeline.
type Build struct {
	Run     Run     `json:"run"`
	Details Details `json:"details"`
}

// Build reads a run in one request.
func (s *Service) Build(ctx context.Context, r BuildRequest) (*Build, error) {
	h, b, err := s.readBuild(ctx, r)
	if err != nil {
		return nil, err
	}
	return secret.MaskAll(s.scanner, &Build{Run: runOf(h.Project, b), Details: h.details()}), nil
}

func (s *Service) readBuild(ctx context.Context, r BuildRequest) (*runHandle, *rest.Build, error) {
	h, err := s.openRun(r.RunRef, r.Options)
	if err != nil {
		return nil, nil, err
	}
	b, err := h.build(ctx)
	return h, b, err
}
