package reads

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/planledger/planledger/connectors/jira/internal/rest"
)

// ContextRequest asks for what one needs to decide about some issues.
type ContextRequest struct {
	Keys   []string `json:"keys" doc:"Issue keys or URLs" arg:"KEY..." site:"url"`
	Fields []string `json:"fields,omitempty" doc:"More fields, by name or id; all adds every custom one" flag:"field" help:"also give this FIELD, by name or id; all means every custom field"`
}

// Context gives each issue's facts, its ties to other issues and where it can move, but none of its long texts.
func (r *Reader) Context(ctx context.Context, req ContextRequest) (*Result, error) {
	result := &Result{}
	if len(req.Fields) > 0 {
		result.Meta.TextFormat = r.textFormat()
	}
	if _, err := r.context(ctx, req, rest.View{}, result); err != nil {
		return nil, err
	}
	return result.finish(), nil
}

func (r *Reader) context(ctx context.Context, req ContextRequest, more rest.View, result *Result) ([]fetched, error) {
	keys, err := r.parseKeys(req.Keys)
	if err != nil {
		return nil, err
	}
	chosen, err := r.choose(ctx, req.Fields)
	if err != nil {
		return nil, err
	}
	view := lineView().With(more).With(chosen.view()).With(rest.View{
		Fields: slices.Concat(chosen.sprints, chosen.epicLinks, chosen.epicMarks, strings.Fields(
			"project resolution reporter created duedate labels components fixVersions parent subtasks issuelinks")),
		Expand: []string{"transitions"},
	})
	issues, err := r.fetch(ctx, keys, view, result)
	if err != nil {
		return nil, err
	}
	for _, issue := range issues {
		issue.URL, issue.Fields = r.client.BrowseURL(issue.Key), chosen.values(issue.from, &result.Meta)
		issue.addFacts(chosen)
		issue.addTies(chosen)
	}
	return issues, r.addChildren(ctx, issues, chosen, &result.Meta)
}

func (i fetched) addFacts(chosen selection) {
	from := i.from
	i.Resolution, i.Reporter = field[rest.Named](from, "resolution").Name, nameOf(field[rest.User](from, "reporter"))
	i.Created, i.DueDate = utcSeconds(from.Fields.Created), field[string](from, "duedate")
	i.Labels = field[[]string](from, "labels")
	i.Components = mapSlice(field[[]rest.Named](from, "components"), rest.Named.Label)
	i.FixVersions = mapSlice(field[[]rest.Named](from, "fixVersions"), rest.Named.Label)
	i.ServiceDesk = from.Fields.Project.Type == rest.ServiceDesk
	i.Transitions = mapSlice(from.Transitions, transitionOf)
	for _, id := range chosen.sprints {
		for _, sprint := range field[[]rest.Sprint](from, id) {
			if !sprint.Closed() {
				i.Sprint = sprint.Name
			}
		}
	}
}

func (i fetched) addTies(chosen selection) {
	if parent := field[*rest.Issue](i.from, "parent"); parent != nil {
		i.Parent = new(relatedOf(parent))
	}
	for _, id := range chosen.epicLinks {
		if epic := field[string](i.from, id); epic != "" && i.Parent == nil {
			i.Parent = &Related{Key: epic}
		}
	}
	for _, subtask := range field[[]rest.Issue](i.from, "subtasks") {
		i.Subtasks = append(i.Subtasks, relatedOf(&subtask))
	}
	i.Links = []Related{}
	for _, link := range i.from.Fields.Links {
		other := cmp.Or(link.Outward, link.Inward)
		if other == nil {
			continue
		}
		related := relatedOf(other)
		if related.Relation = link.Type.Outward; link.Outward == nil {
			related.Relation = link.Type.Inward
			if blocks(link.Type) && other.Fields.Status.Category.Key != "done" {
				i.BlockedBy = append(i.BlockedBy, other.Key)
			}
		}
		i.Links = append(i.Links, related)
	}
}

// blockedWords finds "is blocked by" in common European and East Asian languages, by the stems of their words for it.
var blockedWords = regexp.MustCompile(`(?i)\bblocked by|\b(blockier|blocker[aä]|bloqu|bloccat|blocat|(ge|za)?blok|estet|estä|engel)|` +
	`(^|\s|за)блок[иоу]|ブロック|阻[塞止挡擋碍礙]|封鎖|차단`)

// blocks goes by words, since Jira marks no type of link as the one that blocks.
func blocks(t rest.LinkType) bool {
	return strings.EqualFold(t.Name, "Blocks") || blockedWords.MatchString(t.Inward)
}

func relatedOf(issue *rest.Issue) Related {
	return Related{Key: issue.Key, Status: issue.Fields.Status.Name, Summary: issue.Fields.Summary}
}
