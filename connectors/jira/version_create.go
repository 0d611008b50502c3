package jira

import (
	"context"
	"net/http"
	"strings"

	"github.com/planledger/planledger/connectors/jira/internal/rest"
	"github.com/planledger/planledger/ledger"
)

type createVersion struct {
	namedVersion
	StartDate string `json:"startDate,omitempty"`
}

func (c *createVersion) tidy(p *parser) {
	c.namedVersion.tidy(p)
	if p.date(startDateField, &c.StartDate); len(p.Problems) == 0 && c.ReleaseDate != "" && c.ReleaseDate < c.StartDate {
		p.refuse(releaseDateField, "%s is before the start, %s", c.ReleaseDate, c.StartDate)
	}
}

func (c *createVersion) resolve(ctx context.Context, s *scene) error {
	if err := c.resolveProject(ctx, s); err != nil || len(s.Problems) > 0 || s.checking() {
		return err
	}
	there, err := c.look(ctx, s)
	if there.id != "" {
		s.refuseTaken(versionField, there)
	}
	return err
}

func (c *createVersion) wanted(*draft) item {
	return versionItem(rest.Version{
		Name: c.Name, Description: c.Description, StartDate: c.StartDate, ReleaseDate: c.ReleaseDate,
	}).given()
}

// look goes by the name, which no two versions of a project share.
func (c *createVersion) look(ctx context.Context, s *scene) (item, error) {
	versions, err := s.versions(ctx)
	for _, version := range versions {
		if strings.EqualFold(version.Name, c.Name) {
			return versionItem(version), err
		}
	}
	return item{}, err
}

func (c *createVersion) derive(d *draft) {
	project := d.numericID(projectField, "")
	body := ledger.MustJSON(struct {
		Name        string      `json:"name"`
		Project     ledger.JSON `json:"projectId"`
		Description string      `json:"description,omitempty"`
		StartDate   string      `json:"startDate,omitempty"`
		ReleaseDate string      `json:"releaseDate,omitempty"`
	}{c.Name, number(project), c.Description, c.StartDate, c.ReleaseDate})
	d.describeItem(versionField, "Create version "+c.Name+" in "+d.project(),
		ledger.Request{Method: http.MethodPost, Path: d.client.API(versionField), Body: body})
}

func (c *createVersion) undo(*draft, *ledger.Receipt) (ledger.Reversal, error) {
	return cannotUndo("planledger does not delete versions, so %s stays", c.Name)
}
