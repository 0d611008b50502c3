package reads

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/planledger/planledger/connectors/jira/internal/rest"
	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/input"
)

// FieldsRequest asks for the fields of the site, of an issue's edit screen, or of a create screen.
type FieldsRequest struct {
	Contains  string `json:"contains,omitempty" doc:"Part of a name or id" arg:"[TEXT]"`
	Key       string `json:"key,omitempty" doc:"The fields that this issue can edit" help:"the fields that the issue with this KEY can edit" site:"url"`
	Project   string `json:"project,omitempty" doc:"With an issue type: a new issue's fields" help:"the fields of a new issue in this PROJECT"`
	IssueType string `json:"issueType,omitempty" doc:"The type of that new issue" help:"the TYPE of that new issue"`
}

// FieldList is the answer of [Reader.Fields].
type FieldList struct {
	Fields []Field `json:"fields"`
	Meta   Meta    `json:"meta"`
}

// Field describes a field.
type Field struct {
	Name string `json:"name"`
	ID   string `json:"id"`
	Type string `json:"type,omitempty"`
	// Required says that the screen needs a value, and has no default.
	Required bool     `json:"required,omitempty"`
	Choices  []string `json:"choices,omitempty"`
}

// Fields lists fields by name.
func (r *Reader) Fields(ctx context.Context, req FieldsRequest) (*FieldList, error) {
	screen, err := r.screen(ctx, req)
	if err != nil {
		return nil, err
	}
	part := strings.ToLower(req.Contains)
	fields := slices.DeleteFunc(fieldsOf(screen), func(f Field) bool {
		return !strings.Contains(strings.ToLower(f.Name), part) && !strings.Contains(strings.ToLower(f.ID), part)
	})
	return &FieldList{Fields: fields, Meta: Meta{Complete: true, Count: len(fields)}}, nil
}

func (r *Reader) screen(ctx context.Context, req FieldsRequest) (rest.Screen, error) {
	switch creating := req.Project != "" || req.IssueType != ""; {
	case creating && (req.Key != "" || req.Project == ""):
		return nil, ledger.Errorf(ledger.InputInvalid, "a screen is named by an issue's key, or else by a project and an issue type").
			WithHint("Give one of the two, or neither for all the site's fields.")
	case creating:
		return r.createScreen(ctx, strings.ToUpper(strings.TrimSpace(req.Project)), req.IssueType)
	case req.Key != "":
		key, err := r.parseKey(req.Key)
		if err != nil {
			return nil, err
		}
		return r.client.EditScreen(ctx, key)
	}
	catalog, err := r.siteFields(ctx)
	screen := make(rest.Screen, len(catalog))
	for _, f := range catalog {
		screen[f.ID] = f
	}
	return screen, err
}

func (r *Reader) createScreen(ctx context.Context, project, issueType string) (rest.Screen, error) {
	if !rest.IsProjectKey(project) {
		return nil, ledger.Errorf(ledger.InputInvalid, "%.80q is not a project's key", project).WithHint("A project's key looks like ENG.")
	}
	types, err := r.client.IssueTypes(ctx, project)
	if err != nil {
		return nil, err
	}
	chosen, problem := input.Match("issueType", issueType, types, func(t rest.Named) []string { return []string{t.Name, string(t.ID)} })
	if problem != nil {
		if issueType == "" {
			problem.Message = "is missing"
		}
		return nil, ledger.Problems{*problem}.Err("Name one of the project's issue types.")
	}
	return r.client.CreateScreen(ctx, project, string(chosen.ID))
}

func fieldsOf(screen rest.Screen) []Field {
	fields := make([]Field, 0, len(screen))
	for id, from := range screen {
		f := Field{Name: from.Name, ID: id, Type: typeOf(from.Schema), Required: from.Required && !from.HasDefault}
		for _, value := range from.AllowedValues {
			if value.Disabled {
				continue
			}
			f.Choices = append(f.Choices, value.Label())
			for _, child := range value.Children {
				if !child.Disabled {
					f.Choices = append(f.Choices, value.Label()+" > "+child.Label())
				}
			}
		}
		fields = append(fields, f)
	}
	slices.SortFunc(fields, func(a, b Field) int {
		return cmp.Or(cmp.Compare(strings.ToLower(a.Name), strings.ToLower(b.Name)), cmp.Compare(a.ID, b.ID))
	})
	return fields
}

func typeOf(schema rest.Schema) string {
	switch {
	case schema.Plugin() == "textarea":
		return "rich text"
	case schema.Plugin() == sprintPlugin:
		return "sprint"
	case schema.Type == "array":
		return "list of " + schema.Items
	}
	return schema.Type
}

// Transitions gives an issue with the ways out of its status, and what each one's screen asks for.
func (r *Reader) Transitions(ctx context.Context, typed string) (*Result, error) {
	key, err := r.parseKey(typed)
	if err != nil {
		return nil, err
	}
	var (
		result      Result
		transitions []rest.Transition
		group       errgroup.Group
	)
	group.Go(func() (err error) {
		transitions, err = r.client.Transitions(ctx, key)
		return err
	})
	_, err = r.fetch(ctx, []string{key}, lineView(), &result)
	if err := cmp.Or(err, group.Wait()); err != nil {
		return nil, err
	}
	result.Issues[0].Transitions = mapSlice(transitions, func(from rest.Transition) Transition {
		t := transitionOf(from)
		t.ID, t.Fields = string(from.ID), fieldsOf(from.Fields)
		return t
	})
	return result.finish(), nil
}

func transitionOf(from rest.Transition) Transition {
	if from.Name == from.To.Name {
		return Transition{Status: from.To.Name}
	}
	return Transition{Status: from.To.Name, Name: from.Name}
}
