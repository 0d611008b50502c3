package azuredevops

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/planledger/planledger/connectors/azuredevops/internal/rest"
	"github.com/planledger/planledger/internal/secret"
	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/input"
)

// PipelinesRequest asks for a project's pipelines.
type PipelinesRequest struct {
	Name string `json:"name,omitempty" doc:"Only names that hold this text." help:"list only names that contain this TEXT"`
	Paging
	Options
}

// Pipelines are in the order of their names.
type Pipelines struct {
	Pipelines []Pipeline `json:"pipelines"`
	Meta      Meta       `json:"meta"`
	Details   Details    `json:"details"`
}

// Pipelines lists pipelines, YAML and classic alike.
func (s *Service) Pipelines(ctx context.Context, r PipelinesRequest) (*Pipelines, error) {
	p, err := s.open(r.Options, rest.Link{})
	w, badWindow := r.window(DefaultPipelines)
	if err := cmp.Or(err, badWindow); err != nil {
		return nil, err
	}
	if r.Name != "" && !strings.Contains(r.Name, "*") {
		r.Name = "*" + r.Name + "*"
	}
	page, err := p.Definitions(ctx, r.Name, w)
	list := &Pipelines{Pipelines: make([]Pipeline, len(page.Items)), Details: detailsOf(p, SourceBuild)}
	if list.Meta, err = metaOf(page, err); err != nil {
		return nil, err
	}
	for i, d := range page.Items {
		list.Pipelines[i] = pipelineOf(&d)
		list.Pipelines[i].URL = rest.PipelineURL(p.Base(), p.Name, d.ID)
	}
	return secret.MaskAll(s.scanner, list), nil
}

// BuildsRequest asks for the runs of a project, or of one pipeline.
type BuildsRequest struct {
	PipelineRef
	Branch       string `json:"branch,omitempty" help:"only runs of this BRANCH"`
	Status       string `json:"status,omitempty" doc:"notStarted, inProgress, cancelling, postponed or completed." help:"only this STATUS: notStarted, inProgress, cancelling, postponed or completed"`
	Result       string `json:"result,omitempty" doc:"succeeded, partiallySucceeded, failed or canceled." help:"only this RESULT: succeeded, partiallySucceeded, failed or canceled"`
	RequestedFor string `json:"requestedFor,omitempty" doc:"A person's name or email." help:"only runs for this PERSON"`
	Paging
	Options
}

// Builds are newest first.
type Builds struct {
	Builds  []Run   `json:"builds"`
	Meta    Meta    `json:"meta"`
	Details Details `json:"details"`
}

// filter checks the words itself, since the server ignores one that it does not know.
func (r BuildsRequest) filter() (rest.BuildFilter, error) {
	var problems ledger.Problems
	oneOf := func(field, typed string, choices ...string) string {
		if typed == "" {
			return ""
		}
		word, problem := input.MatchName(field, typed, choices)
		if problem != nil {
			problems = append(problems, *problem)
		}
		return word
	}
	f := rest.BuildFilter{
		Branch: fullRef(r.Branch), RequestedFor: r.RequestedFor,
		Status: oneOf("status", r.Status, "notStarted", rest.InProgress, rest.Cancelling, "postponed", rest.Completed),
		Result: oneOf("result", r.Result, rest.Succeeded, "partiallySucceeded", rest.Failed, rest.Canceled),
	}
	return f, problems.Err("Use one of the choices.")
}

// fullRef makes a branch's name a ref. A TFVC path stays as it is.
func fullRef(branch string) string {
	branch = strings.TrimSpace(branch)
	if branch == "" || strings.HasPrefix(branch, "refs/") || strings.HasPrefix(branch, "$/") {
		return branch
	}
	return "refs/heads/" + branch
}

// Builds lists runs through the Build API, which can filter them.
func (s *Service) Builds(ctx context.Context, r BuildsRequest) (*Builds, error) {
	filter, err := r.filter()
	w, badWindow := r.window(DefaultRuns)
	if err := cmp.Or(err, badWindow); err != nil {
		return nil, err
	}
	var p *rest.Project
	if r.PipelineRef == (PipelineRef{}) {
		p, err = s.open(r.Options, rest.Link{})
	} else {
		p, filter.Pipeline, err = s.openPipeline(ctx, r.PipelineRef, r.Options)
	}
	if err != nil {
		return nil, err
	}
	page, err := p.Builds(ctx, filter, w)
	if err == nil && len(page.Items) == 0 && filter.Pipeline != 0 {
		// The server lists no runs for a pipeline that does not exist, and makes no complaint.
		_, err = p.Definition(ctx, filter.Pipeline)
	}
	list := &Builds{Builds: make([]Run, len(page.Items)), Details: detailsOf(p, SourceBuild)}
	if list.Meta, err = metaOf(page, err); err != nil {
		return nil, err
	}
	for i := range page.Items {
		list.Builds[i] = runOf(p, &page.Items[i])
	}
	return secret.MaskAll(s.scanner, list), nil
}

// RunsRequest asks for one pipeline's runs.
type RunsRequest struct {
	PipelineRef
	Paging
	Options
}

// Runs are newest first.
type Runs struct {
	Runs    []Run   `json:"runs"`
	Meta    Meta    `json:"meta"`
	Details Details `json:"details"`
}

// Runs lists runs through the Pipelines API.
func (s *Service) Runs(ctx context.Context, r RunsRequest) (*Runs, error) {
	p, id, err := s.openPipeline(ctx, r.PipelineRef, r.Options)
	if err != nil {
		return nil, err
	}
	all, err := p.Runs(ctx, id)
	if ledger.CodeOf(err) == ledger.NotFound {
		err = ledger.AsError(err).WithHint("Check the pipeline's id. On Server 2019, use `planledger ado builds list --pipeline %d`.", id)
	}
	if err != nil {
		return nil, err
	}
	slices.SortFunc(all, func(a, b rest.Run) int { return b.ID - a.ID })
	runs, meta, err := slice(all, r.Paging, DefaultRuns)
	if err != nil {
		return nil, err
	}
	const serverLimit = 10_000
	if meta.Complete && len(all) >= serverLimit {
		meta = Meta{Note: "The server lists only the last 10,000 runs. `planledger ado builds list" + s.config.siteFlag() + "` reaches older ones."}
	}
	list := &Runs{Runs: make([]Run, len(runs)), Meta: meta, Details: detailsOf(p, SourcePipelines)}
	for i := range runs {
		list.Runs[i] = runOf(p, buildOf(&runs[i]))
	}
	return secret.MaskAll(s.scanner, list), nil
}
