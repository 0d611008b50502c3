package simulator

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
	"time"
)

// Version is a copy of a version's state.
type Version struct {
	ID                                        int
	Name, Description, StartDate, ReleaseDate string
	Released                                  bool
}

func (s *Site) versionOf(ch *choice) Version {
	v := s.versionDetails[ch.id]
	v.ID, v.Name = atoi(ch.id), ch.name
	return v
}

// Version returns a project's version of that name. If there is none, the result's ID is zero.
func (s *Site) Version(projectKey, name string) Version {
	s.mu.RLock()
	defer s.mu.RUnlock()
	if ch := s.mustProject(projectKey).versions.named(name); ch != nil {
		return s.versionOf(ch)
	}
	return Version{}
}

// PutVersion adds a version, or replaces the one of that name, as a colleague would. It returns the version's id.
func (s *Site) PutVersion(projectKey string, v Version) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return atoi(s.putVersion(s.mustProject(projectKey), v).id)
}

func (s *Site) putVersion(p *project, v Version) *choice {
	const aboveSetup = 1_000_000
	if p.versions.named(v.Name) == nil {
		p.versions = append(p.versions, &choice{id: itoa(aboveSetup + s.nextID()), name: v.Name})
	}
	ch := p.versions.named(v.Name)
	s.versionDetails[ch.id] = v
	return ch
}

// describeVersion adds to a version's JSON what it has wherever it appears.
func (s *Site) describeVersion(out object, ch *choice) {
	v := s.versionOf(ch)
	out["archived"], out["released"] = false, v.Released
	out.setText("description", v.Description)
	out.setText("releaseDate", v.ReleaseDate)
}

func (c *call) versionJSON(p *project, ch *choice) object {
	out := c.choiceJSON("version", ch)
	out["projectId"] = atoi(p.id)
	out.setText("startDate", c.versionOf(ch).StartDate)
	return out
}

func (c *call) getVersions(p *project) (reply, error) {
	return ok(each(p.versions, func(ch *choice) object { return c.versionJSON(p, ch) }))
}

type versionBody struct {
	Name, Description, StartDate, ReleaseDate string
	Released                                  *bool
	ProjectID                                 int
}

func (in versionBody) over(v Version) (Version, error) {
	v.Description, v.Released = cmp.Or(in.Description, v.Description), *cmp.Or(in.Released, &v.Released)
	v.StartDate, v.ReleaseDate = cmp.Or(in.StartDate, v.StartDate), cmp.Or(in.ReleaseDate, v.ReleaseDate)
	for name, date := range map[string]string{"startDate": v.StartDate, "releaseDate": v.ReleaseDate} {
		if _, err := time.Parse(time.DateOnly, date); date != "" && err != nil {
			return v, badField(name, "Please enter the date in the following format: yyyy-MM-dd")
		}
	}
	if v.ReleaseDate != "" && v.ReleaseDate < v.StartDate {
		return v, badField("startDate", "Start date must be before release date.")
	}
	return v, nil
}

func (c *call) createVersion(in versionBody) (reply, error) {
	p, err := c.visibleProject(itoa(in.ProjectID))
	if err = cmp.Or(err, c.need(AdministerProjects, http.StatusNotFound)); err != nil {
		return reply{}, err
	}
	switch {
	case in.Name == "" || len([]rune(in.Name)) > 255:
		return reply{}, badField("name", "You must specify a valid version name")
	case slices.ContainsFunc(p.versions, func(ch *choice) bool { return strings.EqualFold(ch.name, in.Name) }):
		return reply{}, badField("name", "A version with this name already exists in this project.")
	}
	v, err := in.over(Version{Name: in.Name})
	if err != nil {
		return reply{}, err
	}
	ch := c.putVersion(p, v)
	c.record(&issue{}, Write{Kind: VersionCreate, ObjectID: atoi(ch.id)})
	return created(c.versionJSON(p, ch))
}

func (c *call) updateVersion(in versionBody) (reply, error) {
	p := find(c.projects, func(p *project) bool { return c.caller.sees(p) && p.versions.withID(c.args[0]) != nil })
	if p == nil {
		return reply{}, notFound("Could not find version for id '" + c.args[0] + "'")
	}
	ch := p.versions.withID(c.args[0])
	v, err := in.over(c.versionOf(ch))
	if err = cmp.Or(c.need(AdministerProjects, http.StatusBadRequest), err); err != nil {
		return reply{}, err
	}
	c.putVersion(p, v)
	c.record(&issue{}, Write{Kind: VersionUpdate, ObjectID: v.ID})
	return ok(c.versionJSON(p, ch))
}
