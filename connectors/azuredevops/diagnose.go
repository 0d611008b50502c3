package azuredevops

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/planledger/planledger/connectors/azuredevops/internal/diagnosis"
	"github.com/planledger/planledger/connectors/azuredevops/internal/rest"
	"github.com/planledger/planledger/connectors/azuredevops/internal/timeline"
	"github.com/planledger/planledger/internal/secret"
	"github.com/planledger/planledger/ledger"
)

// The size of a diagnosis as JSON, by default and at its bounds.
const (
	DefaultDiagnosisBytes = 8000
	MinDiagnosisBytes     = 2000
	MaxDiagnosisBytes     = 1 << 20
)

// A diagnosis reads at most maxLogs logs, sideBySide at a time.
const (
	maxLogs    = 40
	sideBySide = 4
)

// DiagnoseRequest asks why a run, or the selected part of it, failed.
type DiagnoseRequest struct {
	RunRequest
	MaxBytes int `json:"maxBytes,omitempty" doc:"The answer's size. Default: 8000." help:"keep the answer within N bytes"`
}

// Diagnosis is why a run failed.
type Diagnosis struct {
	Run     Run    `json:"run"`
	Summary string `json:"summary"`
	// Selected gives the path and outcome of the part that was asked about.
	Selected string       `json:"selected,omitempty"`
	Failures []Failure    `json:"failures"`
	Tests    []FailedTest `json:"failedTests,omitempty"`
	// Next diagnoses the whole run, where it failed outside the selected part.
	Next    string  `json:"next,omitempty"`
	Meta    LeftOut `json:"meta"`
	Details Details `json:"details"`
}

// LeftOut says what a diagnosis does not show. Each failure counts its own lines.
type LeftOut struct {
	Complete bool     `json:"complete"`
	Failures int      `json:"omittedFailures,omitempty"`
	Tests    int      `json:"omittedTests,omitempty"`
	Notes    []string `json:"notes,omitempty"`
}

// Failure is one way in which the run failed.
type Failure struct {
	// Type is the record's, or "Run" for a run that could not start.
	Type   string `json:"type"`
	ID     string `json:"id,omitempty"`
	Path   string `json:"path"`
	Result string `json:"result,omitempty"`
	// Tolerated is true where the pipeline went on, as continueOnError makes it.
	Tolerated bool `json:"tolerated,omitempty"`
	// Alike counts the other records that failed in the same way, and AlikeIn names the first few.
	Alike   int      `json:"alike,omitempty"`
	AlikeIn []string `json:"alikeIn,omitempty"`
	// Cause is the likeliest single reason, and CauseLine its line in the log, if it is from there.
	Cause     string `json:"cause"`
	CauseLine int    `json:"causeLine,omitempty"`
	// Messages are the server's own, where they add to the lines.
	Messages     []string         `json:"messages,omitempty"`
	LogID        int              `json:"logId,omitempty"`
	Lines        []diagnosis.Line `json:"lines,omitempty"`
	OmittedLines int              `json:"omittedLines,omitempty"`
	// MoreAt holds lines that also look like failures, and did not fit.
	MoreAt []int  `json:"moreAt,omitempty"`
	Note   string `json:"note,omitempty"`
	Next   string `json:"next,omitempty"`

	// signature is equal for failures that are alike.
	signature string
	// fromAbove is true when the cause is a message of the job, such as a time-out.
	fromAbove bool
}

// Diagnose finds what failed in the latest attempt, and the lines that show why.
func (s *Service) Diagnose(ctx context.Context, r DiagnoseRequest) (*Diagnosis, error) {
	budget := cmp.Or(r.MaxBytes, DefaultDiagnosisBytes)
	if budget < MinDiagnosisBytes || budget > MaxDiagnosisBytes {
		return nil, ledger.Errorf(ledger.InputInvalid, "the size %d is not between %d and %d bytes", budget, MinDiagnosisBytes, MaxDiagnosisBytes).
			WithHint("Use `planledger ado logs` to read a log itself.")
	}
	v, err := s.view(ctx, r.RunRequest)
	if err != nil {
		return nil, err
	}
	d, failures := &Diagnosis{Run: v.run}, v.failures()
	d.Run.Problems, d.Run.Parameters = nil, nil
	if asked := v.asked(); asked != v.root {
		d.Selected = fmt.Sprintf("%s (%s)", asked.Path(), cmp.Or(asked.Result, asked.State))
		if len(failures) == 0 && len(v.root.Failures()) > 0 {
			d.Next = v.command("diagnose")
		}
	}
	if len(v.root.Children) == 0 && len(failures) == 0 && v.run.Result == rest.Failed {
		d.Meta.Notes = append(d.Meta.Notes, "The server gave no timeline for the run. Its page may say more.")
	}

	var tests errgroup.Group
	if len(failures) > 0 && v.Scope == v.root && len(v.root.Children) > 0 {
		tests.Go(func() error { return d.addTests(ctx, v) })
	}
	err = v.readLogs(ctx, failures, budget/2)
	if noTests := tests.Wait(); noTests != nil {
		note := "Test results could not be read"
		if ledger.CodeOf(noTests) == ledger.AuthFailed {
			note += ", which takes the scope Test Management (Read)"
		}
		d.Meta.Notes = append(d.Meta.Notes, note+": "+shorten(ledger.AsError(noTests).Message, 150))
	}
	if err != nil {
		return nil, err
	}
	d.Failures, d.Details = group(failures), v.details()
	d.Summary = v.summary(d.Failures)
	secret.MaskAll(s.scanner, d).fit(budget, v.runHandle)
	return d, nil
}

// asked is the record that the selector names, by itself or by its log. It is the root where there is none.
func (v *runView) asked() *timeline.Node {
	if v.Scope == v.root && v.Log() != 0 {
		return cmp.Or(v.root.WriterOf(v.Log()), v.root)
	}
	return v.Scope
}

// failures lists what to explain. A selector that gives a log gives that one
// alone; one that gives none, such as a stage, gives context and no log.
func (v *runView) failures() []Failure {
	if asked := v.asked(); asked != v.root && len(asked.Failures()) == 0 {
		// Any log has a line that looks most like an error, even that of a task which passed.
		return nil
	}
	nodes := v.Scope.Failures()
	if id := v.Log(); id != 0 {
		f := Failure{Type: "Log", Path: fmt.Sprintf("log %d", id)}
		if writer := v.root.WriterOf(id); writer != nil {
			f = failureOf(writer)
		}
		for _, n := range nodes {
			if v.Scope != v.root && n.Log.ID != id {
				f.Messages = append(f.Messages, shorten(n.Name+": "+strings.Join(append(n.Explanations(), n.Result), "; "), maxMessage))
			}
		}
		f.LogID = id
		return []Failure{f}
	}
	var failures []Failure
	if problems := v.run.Problems; len(problems) > 0 && len(nodes) == 0 && v.run.Result == rest.Failed {
		failures = append(failures, Failure{Type: "Run", Path: v.run.Pipeline.Name, Result: rest.Failed, Cause: problems[0], Messages: problems})
	}
	for _, n := range nodes {
		f := failureOf(n)
		if v.Scope != v.root && f.LogID != 0 {
			f.LogID, f.Note, f.Next = 0, "No log was read for this selection.", v.command("diagnose", "--task-id", n.ID)
		}
		failures = append(failures, f)
	}
	return failures
}

func failureOf(n *timeline.Node) Failure {
	f := Failure{Type: n.Type, ID: n.ID, Path: n.Path(), Result: n.Result, Tolerated: n.Tolerated(), LogID: n.Log.ID}
	for _, message := range n.Explanations() {
		f.Messages = append(f.Messages, shorten(strings.TrimSpace(message), maxMessage))
	}
	switch {
	case len(f.Messages) > 0:
		f.Cause = f.Messages[0]
		f.fromAbove = n.Result != rest.Failed && n.Broke() && len(n.Parent.Explanations()) > 0
	case n.IsCheck():
		f.Cause = "The check did not pass: it was rejected, or timed out."
	case n.Result == rest.Failed:
		f.Cause = "It failed, and the server gives no reason."
	default:
		f.Cause = fmt.Sprintf("It is %s, and the server gives no reason.", cmp.Or(n.Result, n.State))
	}
	return f
}

// readLogs adds each log's lines to its failure. A log that cannot be read
// leaves a note, unless it is all that was asked for or the token is refused.
func (v *runView) readLogs(ctx context.Context, failures []Failure, budget int) error {
	var readers errgroup.Group
	readers.SetLimit(sideBySide)
	for i := range failures {
		f := &failures[i]
		if f.LogID != 0 && i >= maxLogs {
			f.Note, f.Next = "Its log was not read.", v.command("diagnose", "--task-id", f.ID)
		} else if f.LogID != 0 {
			readers.Go(func() error {
				err := v.readLog(ctx, f, budget)
				if err != nil && f.ID != "" && !isBadToken(err) {
					f.Note, err = "Its log could not be read in full: "+shorten(ledger.AsError(err).Message, 150), nil
				}
				return err
			})
		}
	}
	return readers.Wait()
}

func (v *runView) readLog(ctx context.Context, f *Failure, budget int) error {
	body, err := v.OpenLog(ctx, v.id, f.LogID)
	if err != nil {
		return err
	}
	defer func() { _ = body.Close() }()
	report, err := diagnosis.Diagnose(body, budget)
	if report.TotalLines == 0 && err == nil {
		if f.ID == "" {
			return v.noSuchLog(f.LogID)
		}
		return rest.Unreadable(rest.LogRoute(v.id, f.LogID))
	}
	f.Lines, f.OmittedLines, f.MoreAt = report.Lines, report.OmittedLines, report.MoreAt
	focus := report.Cause.Number
	if focus != 0 && !f.fromAbove {
		f.Cause, f.CauseLine, f.signature = shorten(strings.TrimSpace(report.Cause.Text), maxMessage), focus, report.Signature
	}
	f.Messages = slices.DeleteFunc(f.Messages, func(message string) bool {
		return slices.ContainsFunc(f.Lines, func(l diagnosis.Line) bool { return strings.Contains(l.Text, message) })
	})
	f.Next = v.linesAround(f.LogID, focus)
	return brokenLog(f.LogID, err)
}

// group folds the failures that are alike into the first of them.
func group(failures []Failure) []Failure {
	const named = 5
	groups, place := []Failure{}, map[string]int{}
	for _, f := range failures {
		key := fmt.Sprint(f.Tolerated, cmp.Or(f.signature, f.Note+f.Cause))
		at, seen := place[key]
		if !seen {
			f.Messages = slices.DeleteFunc(f.Messages, func(message string) bool { return message == f.Cause })
			place[key], groups = len(groups), append(groups, f)
			continue
		}
		if groups[at].Alike++; groups[at].Alike <= named {
			groups[at].AlikeIn = append(groups[at].AlikeIn, f.Path)
		}
	}
	return groups
}

func (v *runView) summary(failures []Failure) string {
	state := fmt.Sprintf("Run %d is %s.", v.id, v.run.Status)
	if v.run.Result != "" {
		state = fmt.Sprintf("Run %d ended as %s.", v.id, v.run.Result)
	}
	asked := v.asked()
	waiting := asked.Waiting()
	switch {
	case len(failures) > 0 && failures[0].Tolerated:
		return shorten(fmt.Sprintf("%s The pipeline went on after an error in %s: %s", state, failures[0].Path, failures[0].Cause), 300)
	case len(failures) > 0:
		return shorten(fmt.Sprintf("%s %s: %s", state, failures[0].Path, failures[0].Cause), 300)
	case len(waiting) > 0:
		return shorten(fmt.Sprintf("%s Nothing has failed. It waits for %s.", state, waiting[0].Path()), 300)
	case asked.Passed():
		return shorten(fmt.Sprintf("%s The selected %s passed: %s.", state, strings.ToLower(asked.Type), asked.Path()), 300)
	case asked != v.root:
		return state + " Nothing has failed in the selected part."
	case v.run.Result == rest.Failed || v.run.Result == rest.Canceled:
		return state + " No stage, job or task says why."
	}
	return state + " Nothing has failed."
}
