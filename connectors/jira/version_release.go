package jira

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/planledger/planledger/connectors/jira/internal/rest"
	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/input"
)

const moveUnfixedField = "moveUnfixedTo"

type releaseVersion struct {
	namedVersion
	MoveUnfixedTo string `json:"moveUnfixedTo,omitempty" doc:"A version"`
	Unrelease     bool   `json:"unrelease,omitempty"`
}

func (r *releaseVersion) tidy(p *parser) {
	r.namedVersion.tidy(p)
	if p.name(moveUnfixedField, &r.MoveUnfixedTo); r.Unrelease && r.MoveUnfixedTo != "" {
		p.refuse(moveUnfixedField, "cannot be given with unrelease")
	}
}

func (r *releaseVersion) state() string {
	if r.Unrelease {
		return rest.VersionUnreleased
	}
	return rest.VersionReleased
}

// matchVersion prefers a name to an id, since versions are often called by numbers.
func matchVersion(field, typed string, versions []rest.Version) (rest.Version, *ledger.Problem) {
	version, problem := input.Match(field, typed, versions, func(v rest.Version) []string { return []string{v.Name} })
	if i := slices.IndexFunc(versions, func(v rest.Version) bool { return string(v.ID) == typed }); problem != nil && i >= 0 {
		return versions[i], nil
	}
	return version, problem
}

// resolveVersion gives the version, and its leftovers if it is to be released and can be.
func (r *releaseVersion) resolveVersion(ctx context.Context, s *scene) (rest.Version, *leftovers, error) {
	if err := r.resolveProject(ctx, s); err != nil || len(s.Problems) > 0 {
		return rest.Version{}, nil, err
	}
	versions, err := s.client.Versions(ctx, s.project())
	version, problem := matchVersion(nameField, r.Name, versions)
	if err != nil || !s.matched(problem) {
		return version, nil, err
	}
	switch s.note(versionField, "", meaning{Name: version.Name, ID: string(version.ID)}); {
	case version.Archived:
		s.refuse(nameField, "%s is archived", version.Name)
	case version.State() == r.state():
		s.idle = version.Name + " is already " + r.state()
	case !r.Unrelease:
		return version, unresolvedIn(s.project(), version), nil
	}
	return version, nil, nil
}

func unresolvedIn(project string, version rest.Version) *leftovers {
	return &leftovers{
		jql:    "project = " + rest.Quote(project) + " AND fixVersion = " + string(version.ID) + " AND resolution = Unresolved",
		fields: []string{"fixVersions", "resolution"},
		are: func(issue *rest.Issue) bool {
			var in []rest.Named
			_ = ledger.Unmarshal(issue.Fields.Raw["fixVersions"], &in) // an issue whose field is hidden is in none
			return isNull(issue.Fields.Raw["resolution"]) &&
				slices.ContainsFunc(in, func(named rest.Named) bool { return named.ID == version.ID })
		},
	}
}

func (r *releaseVersion) resolve(ctx context.Context, s *scene) error {
	version, unresolved, err := r.resolveVersion(ctx, s)
	if err != nil || unresolved == nil {
		return err
	}
	if r.ReleaseDate == "" && version.ReleaseDate == "" {
		s.notes.Started = time.Now().Format(time.DateOnly)
	}
	if date := cmp.Or(r.ReleaseDate, s.notes.Started); date != "" && date < version.StartDate && !s.checking() {
		s.refuse(releaseDateField, "%s is before the version's start, %s", date, version.StartDate)
	}
	return unresolved.note(ctx, s)
}

// wanted dates a version that has no release date with the day of planning.
func (r *releaseVersion) wanted(d *draft) item {
	return versionItem(rest.Version{
		Name: d.meaning(versionField, "").Name, Released: !r.Unrelease, Description: r.Description,
		ReleaseDate: cmp.Or(r.ReleaseDate, d.notes.Started),
	}).given()
}

func (r *releaseVersion) look(ctx context.Context, s *scene) (item, error) {
	versions, err := s.versions(ctx)
	for _, version := range versions {
		if string(version.ID) == s.meaning(versionField, "").ID {
			return versionItem(version), err
		}
	}
	return item{}, err
}

func (r *releaseVersion) derive(d *draft) {
	type body struct {
		Released    bool   `json:"released"`
		Description string `json:"description,omitempty"`
		ReleaseDate string `json:"releaseDate,omitempty"`
	}
	wanted, verb := r.wanted(d), "Release "
	if r.Unrelease {
		verb = "Unrelease "
	}
	path := d.client.API(versionField, d.numericID(versionField, ""))
	d.describeItem(versionField, verb+wanted.name+" of "+d.project(), ledger.Request{
		Method: http.MethodPut, Path: path,
		Body: ledger.MustJSON(body{!r.Unrelease, r.Description, wanted.values[releaseDateField]}),
	})
	// The default date must not tell a repeat from the first.
	d.Facts.Identity = identity(ledger.Request{Path: path, Body: ledger.MustJSON(body{!r.Unrelease, r.Description, r.ReleaseDate})})
	if !r.Unrelease {
		d.warn("What a release sets off, such as webhooks and automation, cannot be undone. Undo only marks it unreleased.")
		d.warnOfLeftovers("Unresolved", "stays in "+wanted.name, moveUnfixedField)
	}
}

func (r *releaseVersion) undo(d *draft, receipt *ledger.Receipt) (ledger.Reversal, error) {
	wanted := r.wanted(d)
	former := func(field string) string { return unquoted(receipt.Before[wanted.label(field)]) }
	back := releaseVersion{Unrelease: !r.Unrelease, namedVersion: namedVersion{
		Name: wanted.name, Project: d.project(), Description: former(descriptionField), ReleaseDate: former(releaseDateField),
	}}
	reversal := ledger.Reversal{Intent: ledger.Intent{Operation: d.Operation, Input: input.Encode(back)}, Expect: ledger.Values{}}
	for _, field := range []string{stateField, descriptionField, releaseDateField} {
		switch {
		case former(field) != "":
			reversal.Expect[wanted.label(field)] = quoted(wanted.values[field])
		case wanted.values[field] != "":
			reversal.Caveat = "A release date or a description that it did not have before stays."
		}
	}
	return reversal, nil
}

func (r *releaseVersion) expands() bool { return r.MoveUnfixedTo != "" }

// expand moves first, and then releases, so that whatever the release sets off sees only the issues that are in it.
func (r *releaseVersion) expand(ctx context.Context, s *scene, name string) (ledger.Expansion, error) {
	version, unresolved, err := r.resolveVersion(ctx, s)
	if err != nil || unresolved == nil {
		return ledger.Expansion{Notes: []string{s.idle}}, err
	}
	versions, err := s.versions(ctx)
	others := slices.DeleteFunc(slices.Clone(versions), func(v rest.Version) bool {
		return v.ID == version.ID || v.State() != rest.VersionUnreleased
	})
	to, problem := matchVersion(moveUnfixedField, r.MoveUnfixedTo, others)
	if problem != nil {
		problem.Message += " among the other unreleased versions"
	}
	if err != nil || !s.matched(problem) {
		return ledger.Expansion{}, err
	}
	keys, err := unresolved.confirmed(ctx, s)
	move := ledger.MustJSON(map[string]map[string][]string{"fixVersions": {"add": {to.Name}, "remove": {version.Name}}})
	alone := releaseVersion{namedVersion: r.namedVersion}
	alone.Project = s.project()
	release := ledger.Step{Name: name, Intent: ledger.Intent{Operation: s.Operation, Input: input.Encode(alone)}}
	var steps []ledger.Step
	for _, key := range keys {
		step := ledger.Step{Name: name + "-" + key, Intent: ledger.Intent{Operation: "field.update", Key: key, Input: move}}
		steps, release.Follows = append(steps, step), append(release.Follows, step.Name)
	}
	return ledger.Expansion{Steps: append(steps, release)}, err
}
