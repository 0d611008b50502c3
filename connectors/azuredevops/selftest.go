package azuredevops

import (
	"cmp"
	"context"
	"io"
	"slices"
	"strconv"

	"github.com/planledger/planledger/connectors"
	"github.com/planledger/planledger/connectors/azuredevops/internal/rest"
	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/input"
)

// sampled is how many pipelines and runs a self-test looks at.
const sampled = 10

// selfTester only reads and previews: a run that it started would be real work on someone's agents.
type selfTester struct {
	connectors.Trial
	service *Service
	project *rest.Project
}

func (s *Service) selfTest(ctx context.Context, r connectors.TrialRequest, trial connectors.Trial) error {
	if cmp.Or(r.Project, s.config.Project) == "" {
		trial.Note(connectors.TrialCheck{
			Name: "ado sign-in", Result: connectors.Skipped, Detail: "No project is set up. Give --site and --project to test one.",
		})
		return nil
	}
	options := Options{Project: r.Project}
	health, err := s.Doctor(ctx, DoctorRequest{Options: options})
	if err != nil {
		return err
	}
	t := &selfTester{Trial: trial, service: s}
	t.note("ado sign-in", connectors.Held, "Azure DevOps "+health.Product+" takes the token.", nil)
	if t.project, err = s.open(options, rest.Link{}); err != nil {
		return err
	}
	t.runs(ctx)
	t.previews(ctx)
	return ctx.Err()
}

func (t *selfTester) note(name string, result connectors.TrialResult, detail string, err error) {
	t.Note(connectors.TrialCheck{Name: name, Result: result, Detail: detail}.Because(err))
}

// judge notes a read, and reports whether it held. cost says what the user loses without it.
func (t *selfTester) judge(name string, err error, held, cost string) bool {
	switch code := ledger.CodeOf(err); code {
	case "":
		t.note(name, connectors.Held, held, nil)
	case ledger.AuthFailed, ledger.NotFound, ledger.InputInvalid, ledger.RateLimited:
		t.note(name, connectors.Skipped, "The site did not give this to this token. "+cost, err)
	default:
		t.note(name, connectors.Differs, "The read failed, or its reply has another shape than expected. "+cost, err)
	}
	return err == nil
}

func (t *selfTester) runs(ctx context.Context) {
	const order = "runs.list order"
	p := t.project
	runs, err := p.Builds(ctx, rest.BuildFilter{}, rest.Window{Limit: sampled})
	switch {
	case !t.judge(order, err, "Runs are listed newest first.", "Runs cannot be listed."):
		return
	case len(runs.Items) < 2:
		t.note(order, connectors.Skipped, "The project has fewer than two runs.", nil)
	case !slices.IsSortedFunc(runs.Items, func(a, b rest.Build) int { return b.QueueTime.Compare(a.QueueTime.Time) }):
		t.note(order, connectors.Differs, "Runs are not listed newest first. After a lost reply, a queued run may not be found.", nil)
	}
	ended := slices.IndexFunc(runs.Items, func(b rest.Build) bool {
		return b.Status == rest.Completed && len(b.ValidationResults) == 0
	})
	if ended < 0 {
		t.note("run.timeline read", connectors.Skipped, "No recent run has ended, so there is no timeline or log to read.", nil)
		return
	}
	id := runs.Items[ended].ID
	_, err = p.Timeline(ctx, id)
	t.judge("run.timeline read", err, "A run's timeline can be read.", "Status and diagnosis will not show stages and jobs.")
	t.log(ctx, id)
	_, err = p.Artifacts(ctx, id)
	t.judge("run.artifacts read", err, "A run's artifacts can be listed.", "Artifacts cannot be downloaded.")
	_, err = p.TestRuns(ctx, id, 1)
	t.judge("run.tests read", err, "A run's test results can be read.", "A diagnosis will not list failed tests.")
}

func (t *selfTester) log(ctx context.Context, run int) {
	const name, enough = "run.log read", 1 << 20
	logs, err := t.project.Logs(ctx, run)
	if err == nil && len(logs) == 0 {
		t.note(name, connectors.Skipped, "The run has no log.", nil)
		return
	}
	var text io.ReadCloser
	if err == nil {
		text, err = t.project.OpenLog(ctx, run, logs[0].ID)
	}
	if err == nil {
		defer text.Close()
		_, err = io.Copy(io.Discard, io.LimitReader(text, enough))
	}
	t.judge(name, err, "A run's log can be read.", "A diagnosis will have no excerpt of the log.")
}

// previews uses the first pipeline that can be planned with no parameters, and prefers one in YAML.
func (t *selfTester) previews(ctx context.Context) {
	const plan, commit, preview = "run.queue plan", "run.queue commit", "run.queue preview"
	pipelines, err := t.project.Definitions(ctx, "", rest.Window{Limit: sampled})
	var planned queueResolution
	for _, d := range pipelines.Items {
		r, failure := t.plan(ctx, d.ID)
		if failure == nil {
			planned = r
		}
		// A pipeline that is disabled, or needs parameters, says nothing of the site.
		if ledger.CodeOf(failure) != ledger.InputInvalid {
			err = failure
		}
		if err != nil || planned.YAML.Hash != "" {
			break
		}
	}
	if err == nil && planned.PipelineID == 0 {
		t.note(plan, connectors.Skipped, "None of the first pipelines can be planned without parameters.", nil)
		return
	}
	if !t.judge(plan, err, "A run can be planned. None was started.", "Runs cannot be planned.") {
		return
	}
	if planned.Commit == "" {
		t.note(commit, connectors.Skipped, "The branch's commit could not be read. A plan pins a commit only if --commit gives it.", nil)
	} else {
		t.note(commit, connectors.Held, "A plan pins the commit that its branch points to.", nil)
	}
	if planned.YAML.Hash == "" {
		t.note(preview, connectors.Skipped, "The server cannot preview YAML, or none of the first pipelines is in YAML.", nil)
		return
	}
	again, err := t.plan(ctx, planned.PipelineID)
	if t.judge(preview, err, "The same pipeline expands to the same YAML twice.", "Runs cannot be planned.") &&
		again.Commit == planned.Commit && again.Revision == planned.Revision && again.YAML.Hash != planned.YAML.Hash {
		t.note(preview, connectors.Differs, "The same pipeline expanded to other YAML the second time. "+
			"Its plans will end in WRITE_CONFLICT, and start nothing.", nil)
	}
}

// plan works a run out as planning does. It has no ledger, so nothing can send it.
func (t *selfTester) plan(ctx context.Context, pipeline int) (r queueResolution, _ error) {
	in := QueueInput{Pipeline: input.ID(strconv.Itoa(pipeline)), Project: t.project.Name}
	basis, err := queueOperation{}.resolve(ctx, t.service, ledger.Intent{Operation: QueueOperation, Input: input.Encode(in)})
	if err == nil {
		_, err = t.service.Derive(basis, nil)
	}
	if err == nil {
		err = ledger.Unmarshal(basis.Resolved, &r)
	}
	return r, err
}
