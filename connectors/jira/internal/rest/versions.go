package rest

import (
	"context"
	"net/url"
)

// Version is a version of a project. Its dates are as 2026-01-31.
type Version struct {
	ID          ID     `json:"id"`
	Name        string `json:"name"`
	Description string `json:"description"`
	StartDate   string `json:"startDate"`
	ReleaseDate string `json:"releaseDate"`
	Released    bool   `json:"released"`
	Archived    bool   `json:"archived"`
}

// State is "unreleased", "released" or "archived".
func (v Version) State() string {
	switch {
	case v.Archived:
		return VersionArchived
	case v.Released:
		return VersionReleased
	}
	return VersionUnreleased
}

// The states of a version.
const (
	VersionUnreleased = "unreleased"
	VersionReleased   = "released"
	VersionArchived   = "archived"
)

// Versions lists all of a project's versions, in the project's order.
func (c *Client) Versions(ctx context.Context, project string) (versions []Version, err error) {
	err = c.Get(ctx, c.API("project", project, "versions"), nil, &versions)
	return versions, err
}

// Administers reports whether this account may manage a project's versions.
func (c *Client) Administers(ctx context.Context, project string) (bool, error) {
	var reply struct {
		Permissions map[string]struct {
			Held bool `json:"havePermission"`
		} `json:"permissions"`
	}
	query := url.Values{"projectKey": {project}, "permissions": {"ADMINISTER_PROJECTS,ADMINISTER"}}
	err := c.Get(ctx, c.API("mypermissions"), query, &reply)
	return reply.Permissions["ADMINISTER_PROJECTS"].Held || reply.Permissions["ADMINISTER"].Held, err
}
