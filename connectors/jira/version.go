package jira

import (
	"context"
	"net/url"
	"strings"

	"github.com/planledger/planledger/connectors/jira/internal/rest"
	"github.com/planledger/planledger/ledger"
)

const (
	versionField     = "version"
	releaseDateField = "releaseDate"
)

// namedVersion is what the writes of a version share.
type namedVersion struct {
	inProject
	Name        string `json:"name"`
	Project     string `json:"project,omitempty"`
	Description string `json:"description,omitempty"`
	ReleaseDate string `json:"releaseDate,omitempty"`
}

func (v *namedVersion) tidy(p *parser) {
	const maxDescription = 16_384
	p.line(nameField, &v.Name, maxLine)
	p.name(projectField, &v.Project)
	if v.Project = strings.ToUpper(v.Project); v.Project != "" && !rest.IsProjectKey(v.Project) {
		p.refuse(projectField, "%.80q is not a project's key, such as ENG", v.Project)
	}
	if p.name(descriptionField, &v.Description); len(v.Description) > maxDescription {
		p.refuse(descriptionField, "has %d bytes, and Jira takes at most %d", len(v.Description), maxDescription)
	}
	p.date(releaseDateField, &v.ReleaseDate)
}

func (p *parser) date(field string, typed *string) {
	if p.name(field, typed); *typed != "" {
		p.fits(setTo(field, *typed), meaning{Kind: dateKind})
	}
}

// resolveProject makes the project the target: the one given, or else the only one that is bound.
func (v *namedVersion) resolveProject(ctx context.Context, s *scene) error {
	key := (&createIssue{Project: v.Project}).project(s)
	if key == "" {
		s.matched(&ledger.Problem{
			Code: ledger.InputInvalid, Field: projectField, Message: "is required, since several are bound",
			Choices: s.connector.projects,
		})
		return nil
	}
	if err := s.connector.inScope(key); err != nil {
		return err
	}
	project, err := s.lookups.projects.get(key, func() (rest.Project, error) { return s.client.Project(ctx, key) })
	if err != nil {
		return err
	}
	// A project also answers to the keys that it used to have, and policy must see the real one.
	if project.Key != key {
		s.refuse(projectField, "%s is now called %s", key, project.Key)
	}
	s.Targets, s.notes.Projects = []ledger.Target{{ID: projectField + "/" + string(project.ID), Key: key}}, []string{key}
	if s.note(projectField, "", meaning{Name: key, ID: string(project.ID)}); s.checking() {
		return nil
	}
	// Jira's own refusal is a 404 or a 400, which does not say why.
	allowed, err := s.client.Administers(ctx, key)
	if err == nil && !allowed {
		s.refuse(projectField, "this account may not manage the versions of %s: that needs Administer Projects", key)
	}
	return err
}

// versions reads the project's versions once for all of a scene's uses.
func (s *scene) versions(ctx context.Context) ([]rest.Version, error) {
	return s.reads.versions.get(s.project(), func() ([]rest.Version, error) { return s.client.Versions(ctx, s.project()) })
}

func (v *namedVersion) page(d *draft) string {
	return d.client.Pages() + "/plugins/servlet/project-config/" + url.PathEscape(d.project()) + "/versions"
}

func (v *namedVersion) answered(reply ledger.JSON) item {
	var version rest.Version
	if ledger.Unmarshal(reply, &version) != nil {
		return item{}
	}
	return versionItem(version)
}

func versionItem(v rest.Version) item {
	return item{string(v.ID), v.Name, map[string]string{
		stateField: v.State(), descriptionField: strings.TrimSpace(v.Description),
		startDateField: v.StartDate, releaseDateField: v.ReleaseDate,
	}}
}
