package azuredevops

import (
	"cmp"
	"context"
	"math"
	"time"

	"github.com/planledger/planledger/connectors/azuredevops/internal/rest"
	"github.com/planledger/planledger/connectors/azuredevops/internal/timeline"
	"github.com/planledger/planledger/internal/backoff"
	"github.com/planledger/planledger/internal/sleep"
	"github.com/planledger/planledger/ledger"
)

// How long `ado status --wait` waits unless it is told otherwise, and how long any wait may be.
const (
	DefaultWait = time.Hour
	MaxWait     = 24 * time.Hour
)

// A wait reads the run soon at first, and then less often.
const (
	firstPoll   = time.Second
	slowestPoll = 10 * time.Second
)

// The exit statuses of a wait, which are those of `planledger wait`.
const (
	exitFailed   = 1
	exitNotEnded = 5
)

// WaitRequest asks how a run stands, once it or the selected part has ended.
type WaitRequest struct {
	RunRequest
	WaitSeconds int `json:"waitSeconds,omitempty" doc:"First wait up to this long for it to end." flag:"-"`
	// Wait and Timeout are how a command line gives WaitSeconds.
	Wait    bool   `json:"-" flag:"wait" help:"first wait for the run, or the selected part, to end"`
	Timeout string `json:"-" flag:"timeout,nonempty" help:"wait at most this DURATION; by default 1h"`
}

// FromFlags turns --wait and --timeout into seconds.
func (r *WaitRequest) FromFlags() error {
	timeout := ledger.Duration(DefaultWait)
	switch {
	case r.Timeout != "" && !r.Wait:
		return ledger.Errorf(ledger.InputInvalid, "--timeout goes with --wait")
	case r.Timeout != "" && (timeout.UnmarshalText([]byte(r.Timeout)) != nil || timeout <= 0):
		return ledger.Errorf(ledger.InputInvalid, "--timeout takes a length of time such as 90s, 10m or 2h, and not %q", r.Timeout)
	case r.Wait:
		r.WaitSeconds = int(math.Ceil(time.Duration(timeout).Seconds()))
	}
	return r.RunRef.FromFlags()
}

// Wait is [Service.Status], after a wait. A wait that runs out is no error: the status says so.
func (s *Service) Wait(ctx context.Context, r WaitRequest) (*Status, error) {
	if r.WaitSeconds == 0 {
		return s.Status(ctx, r.RunRequest)
	}
	if r.WaitSeconds < 0 || r.WaitSeconds > int(MaxWait.Seconds()) {
		return nil, ledger.Errorf(ledger.InputInvalid, "a wait lasts from 1 second to %s", ledger.Duration(MaxWait)).
			WithHint("Give a shorter time, and wait again if it runs out.")
	}
	deadline := time.Now().Add(time.Duration(r.WaitSeconds) * time.Second)
	for polls := 0; ; polls++ {
		last := !time.Now().Before(deadline)
		if last || s.mayHaveEnded(ctx, r.RunRequest) {
			v, err := s.view(ctx, r.RunRequest)
			if err == nil && (last || v.ending() != "") {
				return s.statusAfterWait(v), nil
			}
			if err != nil && (last || !s.mayYetAnswer(ctx, r.RunRequest, err)) {
				return nil, err
			}
		}
		pause := backoff.Pause(min(polls, 10), cmp.Or(s.config.Backoff, firstPoll), slowestPoll)
		if !sleep.For(ctx, min(pause, time.Until(deadline))) {
			return nil, ctx.Err()
		}
	}
}

// mayHaveEnded spares a wait for a whole run its timeline, which is large, until the run is over.
func (s *Service) mayHaveEnded(ctx context.Context, r RunRequest) bool {
	h, err := s.openRun(r.RunRef, r.Options)
	if err != nil || r.Over(h.linked) != (timeline.Selector{}) {
		return true
	}
	b, err := h.build(ctx)
	if err != nil {
		return !ledger.Transient(err)
	}
	return b.Status == rest.Completed
}

// mayYetAnswer reports whether a wait outlasts err: the server is busy, or the selected part is not yet in the timeline.
func (s *Service) mayYetAnswer(ctx context.Context, r RunRequest, err error) bool {
	if ledger.CodeOf(err) != ledger.NotFound {
		return ledger.Transient(err)
	}
	_, b, err := s.readBuild(ctx, BuildRequest{r.RunRef, r.Options})
	return err == nil && b.Status != rest.Completed
}

// ending is the result of the selected part, or else of the run. It is "" until that has ended.
func (v *runView) ending() string {
	if v.Scope != v.root && v.Scope.State == rest.Completed {
		return cmp.Or(v.Scope.Result, rest.Completed)
	}
	if v.run.Status == rest.Completed {
		return cmp.Or(v.run.Result, rest.Completed)
	}
	return ""
}

func (s *Service) statusAfterWait(v *runView) *Status {
	status := s.statusOf(v)
	switch v.ending() {
	case "":
		status.TimedOut, status.exit = true, exitNotEnded
		status.Next = cmp.Or(status.Next, v.command("status", append(v.selectedFlags(), "--wait")...))
	case rest.Succeeded, rest.PartiallySucceeded, rest.SucceededWithIssues:
	default:
		status.exit = exitFailed
	}
	return status
}

// selectedFlags select the same part again.
func (v *runView) selectedFlags() []string {
	switch v.Scope {
	case v.Task:
		return []string{"--task-id", v.Task.ID}
	case v.Job:
		return []string{"--job-id", v.Job.ID}
	case v.Stage:
		return []string{"--stage-id", v.Stage.ID}
	}
	return nil
}

// Exit tells a script how a wait ended: 1 if the run did not succeed, and 5 if it has not ended.
func (s *Status) Exit() int { return s.exit }
