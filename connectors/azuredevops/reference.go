package azuredevops

import (
	"context"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/planledger/planledger/connectors/azuredevops/internal/rest"
	"github.com/planledger/planledger/connectors/azuredevops/internal/timeline"
	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/input"
)

// The kinds of reference to a run, and to a pipeline.
const (
	KindBuild       = "build"
	KindPipelineRun = "pipelineRun"
	KindURL         = "url"

	KindPipeline   = "pipeline"
	KindDefinition = "buildDefinition"
	KindAlias      = "alias"
	KindName       = "name"
)

// RunRef names a run. It holds the ids of its kind, and no others.
type RunRef struct {
	Kind       string   `json:"kind" doc:"build, pipelineRun (needs pipelineId) or url." flag:"-"`
	BuildID    input.ID `json:"buildId,omitempty" flag:",nonempty" help:"the run's ID; or give the run's URL as the argument"`
	RunID      input.ID `json:"runId,omitempty" flag:",nonempty" help:"the run's ID, with --pipeline-id, to ask the Pipelines API"`
	PipelineID input.ID `json:"pipelineId,omitempty" flag:",nonempty" help:"the pipeline's ID, with --run-id"`
	URL        string   `json:"url,omitempty" doc:"The run's page or API route. It also selects the job, task or log." arg:"[URL]" site:"url"`
}

// PipelineRef names a pipeline. It holds the key of its kind, and no other.
type PipelineRef struct {
	Kind string `json:"kind,omitempty" doc:"pipeline, buildDefinition, alias or name." flag:"-"`
	// Name is read as a person types it: an id, a URL, an alias, or else a name.
	Name         string   `json:"name,omitempty" doc:"The pipeline's name or URL." flag:"pipeline,nonempty" help:"the PIPELINE: its id, name, alias or URL" site:"url"`
	PipelineID   input.ID `json:"pipelineId,omitempty" flag:",nonempty" help:"the pipeline's ID, in place of --pipeline"`
	DefinitionID input.ID `json:"definitionId,omitempty" flag:"-"`
	Alias        string   `json:"pipelineAlias,omitempty" flag:"-"`
}

// checkKind refuses a reference whose keys are not exactly those that its kind takes.
func checkKind(kind string, keysOf map[string][]string, values map[string]string) error {
	const hint = "Give a kind, and only the keys that go with it."
	keys, known := keysOf[kind]
	if !known {
		problem := ledger.Problem{Field: "kind", Message: "is required", Choices: slices.Sorted(maps.Keys(keysOf))}
		if kind != "" {
			problem.Message = strconv.Quote(kind) + " is not a kind"
		}
		for _, choice := range problem.Choices {
			if key := keysOf[choice][0]; values[key] != "" {
				problem.Message += "; with " + key + " it is " + strconv.Quote(choice)
			}
		}
		return ledger.Problems{problem}.Err(hint)
	}
	var problems ledger.Problems
	for _, key := range slices.Sorted(maps.Keys(values)) {
		switch needed, given := slices.Contains(keys, key), values[key] != ""; {
		case needed && !given:
			problems.Add(ledger.InputInvalid, key, "is needed with the kind %s", kind)
		case given && !needed:
			problems.Add(ledger.InputInvalid, key, "does not go with the kind %s", kind)
		case given && strings.HasSuffix(key, "Id") && idOf(values[key]) == 0:
			problems.Add(ledger.InputInvalid, key, "%q is not an id, which is a whole number from 1 up", values[key])
		}
	}
	return problems.Err(hint)
}

// idOf is 0 for text that is not an id.
func idOf[T ~string](text T) int {
	id, err := strconv.ParseInt(strings.TrimSpace(string(text)), 10, 32)
	if err != nil || id < 0 {
		return 0
	}
	return int(id)
}

func isURL(text string) bool { return strings.Contains(text, "://") }

func (r RunRef) check() error {
	return checkKind(r.Kind,
		map[string][]string{KindBuild: {"buildId"}, KindPipelineRun: {"runId", "pipelineId"}, KindURL: {"url"}},
		map[string]string{"buildId": string(r.BuildID), "runId": string(r.RunID), "pipelineId": string(r.PipelineID), "url": r.URL})
}

// runHandle is a run that has been named, and not yet read.
type runHandle struct {
	*rest.Project
	id int
	// pipeline is set when the Pipelines API is to answer.
	pipeline int
	linked   timeline.Selector
	// flags name the run in a command that a result suggests.
	flags string
}

func (s *Service) runLink(address string) (rest.Link, error) {
	link, err := rest.ParseLink(address, s.config.AllowHTTP)
	if err == nil && link.BuildID <= 0 {
		err = ledger.Errorf(ledger.InputInvalid, "that URL is a pipeline's, and names no run").
			WithHint("Run `planledger ado builds list --pipeline %d` to see its runs.", link.PipelineID)
	}
	return link, err
}

func (s *Service) openRun(r RunRef, o Options) (*runHandle, error) {
	err := r.check()
	link := rest.Link{BuildID: idOf(r.BuildID + r.RunID)}
	if err == nil && r.Kind == KindURL {
		link, err = s.runLink(r.URL)
	}
	if err != nil {
		return nil, err
	}
	p, err := s.open(o, link)
	if err != nil {
		return nil, err
	}
	h := &runHandle{
		Project: p, id: link.BuildID, pipeline: idOf(r.PipelineID), flags: "--build-id " + strconv.Itoa(link.BuildID),
		linked: timeline.Selector{StageID: link.StageID, JobID: link.JobID, TaskID: link.TaskID, LogID: link.LogID},
	}
	if p.Base() != s.Site() || !strings.EqualFold(p.Name, s.config.Project) {
		h.flags = `"` + rest.RunURL(p.Base(), p.Name, h.id) + `"`
	}
	h.flags += s.config.siteFlag()
	return h, nil
}

// command is a command on this run, for a result to suggest.
func (h *runHandle) command(name string, flags ...string) string {
	return strings.Join(append([]string{"planledger ado", name, h.flags}, flags...), " ")
}

// pipelineText reduces a reference to what a person would type.
func (s *Service) pipelineText(r PipelineRef) (string, error) {
	err := checkKind(r.Kind,
		map[string][]string{KindPipeline: {"pipelineId"}, KindDefinition: {"definitionId"}, KindAlias: {"pipelineAlias"}, KindName: {"name"}},
		map[string]string{"pipelineId": string(r.PipelineID), "definitionId": string(r.DefinitionID), "pipelineAlias": r.Alias, "name": r.Name})
	if err != nil || r.Kind != KindAlias {
		return string(r.PipelineID+r.DefinitionID) + r.Name, err
	}
	id, problem := s.alias(r.Alias)
	if problem != nil {
		return "", ledger.Problems{*problem}.Err("Aliases are set under " + s.config.aliasesAt("ado.pipelines in .planledger.yaml") + ".")
	}
	return strconv.Itoa(id), nil
}

func (s *Service) alias(typed string) (int, *ledger.Problem) {
	name, problem := input.MatchName("pipelineAlias", typed, slices.Sorted(maps.Keys(s.config.Aliases)))
	return s.config.Aliases[name], problem
}

func (s *Service) pipelineLink(address string) (rest.Link, error) {
	link, err := rest.ParseLink(address, s.config.AllowHTTP)
	if err == nil && link.PipelineID <= 0 {
		err = ledger.Errorf(ledger.InputInvalid, "that URL is a run's, and names no pipeline").
			WithHint("Give the pipeline's id or name. `planledger ado status` shows them for a run.")
	}
	return link, err
}

// openPipeline gives the project and the id that a reference means.
func (s *Service) openPipeline(ctx context.Context, r PipelineRef, o Options) (*rest.Project, int, error) {
	text, err := s.pipelineText(r)
	var link rest.Link
	if err == nil && isURL(text) {
		link, err = s.pipelineLink(text)
		text = strconv.Itoa(link.PipelineID)
	}
	if err != nil {
		return nil, 0, err
	}
	p, err := s.open(o, link)
	if err != nil {
		return nil, 0, err
	}
	id, err := s.pipelineID(ctx, p, strings.TrimSpace(text))
	return p, id, err
}

// How many pipelines a name is compared with, and how many a refusal offers.
const (
	maxNamesakes = 10_000
	maxChoices   = 50
)

func (s *Service) pipelineID(ctx context.Context, p *rest.Project, text string) (int, error) {
	if id := idOf(text); id != 0 {
		return id, nil
	}
	if id, problem := s.alias(text); problem == nil {
		return id, nil
	}
	text = strings.TrimLeft(strings.ReplaceAll(text, `\`, "/"), " ")
	page, err := p.Definitions(ctx, path.Base(text), rest.Window{Limit: maxNamesakes})
	if err == nil && len(page.Items) == 0 {
		page, err = p.Definitions(ctx, "", rest.Window{Limit: maxChoices})
	}
	if err != nil {
		return 0, err
	}
	found, problem := input.Match("pipeline", text, page.Items, func(d rest.Definition) []string {
		return []string{"/" + d.FullName(), d.FullName(), d.Name}
	})
	if problem != nil {
		return 0, ledger.Problems{*problem}.Err("Give its id, or its folder and name. `planledger ado pipelines list` shows them all.")
	}
	return found.ID, nil
}
