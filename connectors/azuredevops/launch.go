package azuredevops

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/planledger/planledger/connectors/azuredevops/internal/rest"
	"github.com/planledger/planledger/internal/secret"
	"github.com/planledger/planledger/ledger"
)

// Launch is what a run is started with.
type Launch struct {
	Branch     string            `json:"branch,omitempty" doc:"Or a full ref. Default: the pipeline's." flag:",nonempty" help:"the BRANCH, or a full ref; by default the pipeline's own"`
	Commit     string            `json:"commit,omitempty" doc:"A full SHA. Default: the branch's tip." flag:",nonempty" help:"the commit's whole SHA; by default where the branch points now"`
	Parameters map[string]string `json:"parameters,omitempty" doc:"Template parameters, by name." flag:"parameter" help:"one template parameter, as NAME=VALUE"`
	Variables  map[string]string `json:"variables,omitempty" doc:"By name. Never a secret: they are stored." flag:"variable" help:"one variable, as NAME=VALUE; never a secret"`
}

const launchHint = "Correct the command, and try again."

// canonical writes equal launches alike, and notes what is wrong with one.
func (l Launch) canonical(problems *ledger.Problems) Launch {
	l.Branch, l.Commit = fullRef(l.Branch), strings.ToLower(strings.TrimSpace(l.Commit))
	if l.Commit != "" && !isCommit(l.Commit) {
		problems.Add(ledger.InputInvalid, "commit", "must be a whole SHA, of 40 hex digits")
	}
	for field, values := range l.valuesByField() {
		seen := map[string]bool{}
		for _, name := range slices.Sorted(maps.Keys(values)) {
			if lower := strings.ToLower(name); seen[lower] || strings.TrimSpace(name) == "" {
				problems.Add(ledger.InputInvalid, field, "the name %q is blank, or differs from another only in case", name)
			} else {
				seen[lower] = true
			}
		}
	}
	return l
}

func (l Launch) valuesByField() iter.Seq2[string, map[string]string] {
	return func(yield func(string, map[string]string) bool) {
		_ = yield("parameters", l.Parameters) && yield("variables", l.Variables)
	}
}

func isCommit(text string) bool {
	return len(text) == 40 && strings.Trim(text, "0123456789abcdef") == ""
}

func (l Launch) runParameters() rest.RunParameters {
	body := rest.RunParameters{TemplateParameters: l.Parameters}
	self := &body.Resources.Repositories.Self
	self.RefName, self.Version = l.Branch, l.Commit
	for name, value := range l.Variables {
		if body.Variables == nil {
			body.Variables = map[string]rest.Variable{}
		}
		body.Variables[name] = rest.Variable{Value: value}
	}
	return body
}

// pinned is a launch with its branch and, where that can be read, its commit.
type pinned struct {
	Launch
	definition *rest.Definition
	// head is where the branch points, if that can be read.
	head string
}

// pin reads a pipeline, and checks l against it.
func (l Launch) pin(ctx context.Context, p *rest.Project, pipeline int) (pinned, error) {
	d, err := p.Definition(ctx, pipeline)
	if err != nil {
		return pinned{}, err
	}
	problems := l.check(ctx, p, &d)
	if l.Branch = cmp.Or(l.Branch, d.Repository.DefaultBranch); d.Repository.Type != rest.TFVC {
		l.Branch = fullRef(l.Branch)
	}
	var head string
	if d.Repository.Type == rest.AzureRepos {
		head, err = p.Commit(ctx, d.Repository.ID, l.Branch)
		switch code := ledger.CodeOf(err); {
		case code == ledger.AuthFailed, code == ledger.NotFound: // the token may not read code, so the branch floats
		case err != nil:
			return pinned{}, err
		case head == "":
			problems.Add(ledger.InputInvalid, "branch", "the pipeline's repository has no %s", l.Branch)
		}
	}
	l.Commit = cmp.Or(l.Commit, head)
	return pinned{l, &d, head}, problems.Err(launchHint)
}

// ancestry is how a commit stands to its branch. It is empty for the branch's newest commit.
type ancestry string

const (
	behindBranch    ancestry = "behind"
	offBranch       ancestry = "elsewhere"
	unknownAncestry ancestry = "unknown"
)

// ancestry matters because the server runs any commit under any branch's name,
// and conditions and checks go by that name.
func (l pinned) ancestry(ctx context.Context, p *rest.Project) (ancestry, error) {
	if l.Commit == l.head {
		return "", nil
	}
	if l.head == "" {
		return unknownAncestry, nil
	}
	switch on, err := p.IsAncestor(ctx, l.definition.Repository.ID, l.Commit, l.head); {
	case on:
		return behindBranch, nil
	case err == nil, ledger.CodeOf(err) == ledger.NotFound:
		return offBranch, nil
	default:
		return "", err
	}
}

func (a ancestry) warning(l Launch) string {
	switch branch := branchName(l.Branch); {
	case l.Commit == "":
		return floatsWarning
	case a == behindBranch:
		return fmt.Sprintf("Commit %s is not the newest of %s: the run leaves out later commits.", l.Commit, branch)
	case a == offBranch:
		return fmt.Sprintf("Commit %s is not on %s. The run would bear that branch's name, with code that was never merged to it.", l.Commit, branch)
	case a != "":
		return fmt.Sprintf("Commit %s may not be on %s: the repository could not be read.", l.Commit, branch)
	}
	return ""
}

func branchName(ref string) string { return strings.TrimPrefix(ref, "refs/heads/") }

func (l Launch) check(ctx context.Context, p *rest.Project, d *rest.Definition) ledger.Problems {
	var problems ledger.Problems
	if len(l.Parameters) > 0 && (!d.IsYAML() || p.Version() < rest.Server2020) {
		problems.Add(ledger.InputInvalid, "parameters", "only a YAML pipeline on Services, or on Server 2020 or later, takes them")
	}
	restricted := sync.OnceValue(func() bool { return p.RestrictsVariables(ctx) })
	for _, name := range slices.Sorted(maps.Keys(l.Variables)) {
		switch v := d.Variable(name); {
		case v.IsSecret:
			problems.Add(ledger.InputInvalid, "variables."+name, "the pipeline marks it secret, and a plan would keep its value in the ledger")
		case !v.AllowOverride && restricted():
			problems.Add(ledger.InputInvalid, "variables."+name, "the pipeline does not mark it settable at queue time")
		}
	}
	return problems
}

func canPreview(p *rest.Project, d *rest.Definition) bool {
	return d.IsYAML() && p.Version() >= rest.Server2022
}

// PreviewRequest asks what a run would consist of.
type PreviewRequest struct {
	PipelineRef
	Launch
	Options
}

// Preview is a pipeline's YAML with its templates and parameters expanded.
type Preview struct {
	Pipeline Pipeline `json:"pipeline"`
	Launch
	FinalYAML string   `json:"finalYaml"`
	Notes     []string `json:"notes,omitempty"`
	Details   Details  `json:"details"`
}

// Preview starts nothing.
func (s *Service) Preview(ctx context.Context, r PreviewRequest) (*Preview, error) {
	var problems ledger.Problems
	launch := r.canonical(&problems)
	if err := problems.Err(launchHint); err != nil {
		return nil, err
	}
	p, id, err := s.openPipeline(ctx, r.PipelineRef, r.Options)
	if err != nil {
		return nil, err
	}
	pin, err := launch.pin(ctx, p, id)
	if err != nil {
		return nil, err
	}
	d, launch := pin.definition, pin.Launch
	if !canPreview(p, d) {
		return nil, ledger.Errorf(ledger.InputInvalid, "only a YAML pipeline on Services, or on Server 2022 or later, can be previewed").
			WithHint("`planledger ado run queue` shows what it would send, and waits for a person's approval.")
	}
	preview := &Preview{Pipeline: pipelineOf(d), Launch: launch}
	if preview.FinalYAML, err = p.Preview(ctx, d, launch.runParameters()); err != nil {
		return nil, err
	}
	commit, err := pin.ancestry(ctx, p)
	if err != nil {
		return nil, err
	}
	if warning := commit.warning(launch); warning != "" {
		preview.Notes = append(preview.Notes, warning)
	}
	if len(launch.Variables) > 0 {
		preview.Notes = append(preview.Notes, "Variables take effect at run time, so the YAML does not show them.")
	}
	// Redaction works in place, and the maps are the caller's.
	preview.Parameters, preview.Variables = maps.Clone(launch.Parameters), maps.Clone(launch.Variables)
	preview.Details = detailsOf(p, SourcePipelines)
	return secret.MaskAll(s.scanner, preview), nil
}

const floatsWarning = "The branch floats: its commit could not be read, so the run takes whatever it points to when it starts. Give --commit to pin it."
