package jira

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/planledger/planledger/connectors/jira/internal/rest"
	"github.com/planledger/planledger/ledger"
)

// Teams and objects of Assets are given by id. No screen lists them, and their directories are services of their own.

var (
	cloudTeam = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(?:https://\S+/team/)?([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}(?:-\d+)?)(?:[/?]\S*)?$`)
	})
	// A Cloud object's id is its workspace's and its own. Data Center goes by key, and reads it back as "Name (KEY)".
	cloudAsset = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^([0-9a-f-]{36}:\d+)$`) })
	serverTeam = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(\d+)$`) })
	assetKey   = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(?:.*\()?([A-Z][A-Z0-9_]*-\d+)\)?$`) })
)

// objectID finds the id in a typed team or object. If there is none, it says what was wanted.
func (d *draft) objectID(k kind, typed string) (id, wanted string) {
	pattern, wanted := assetKey, "an object's key, such as CMDB-24"
	switch cloud := d.client.Cloud(); {
	case k == teamKind && cloud:
		pattern, wanted = cloudTeam, "a team's id, or the URL of its page"
	case k == teamKind:
		pattern, wanted = serverTeam, "a team's number"
	case cloud:
		pattern, wanted = cloudAsset, "an object's id in the form WORKSPACE:NUMBER"
	}
	if match := pattern().FindStringSubmatch(strings.TrimSpace(typed)); match != nil {
		id = match[1]
	}
	return id, wanted
}

// resolveObject refuses what is no id, and offers the values that the project's recent issues have.
func (s *scene) resolveObject(ctx context.Context, name string, field meaning, typed string) error {
	id, wanted := s.objectID(field.Kind, typed)
	if id != "" {
		return nil
	}
	jql := "project = " + rest.Quote(s.project()) + " AND " + clauseOf(field.ID) + " is not EMPTY ORDER BY updated DESC"
	page, err := s.client.SearchPage(ctx, jql, rest.View{Fields: []string{field.ID}}, 100, "")
	if err != nil && ledger.CodeOf(err) != ledger.InputInvalid {
		return err
	}
	var choices []string
	for _, issue := range page.Issues {
		values := []ledger.JSON{s.current(field, issue)}
		if field.List {
			values = itemsOf(values[0])
		}
		for _, value := range values {
			var known meaning
			if choice := typedOf(value); ledger.Unmarshal(value, &known) == nil && known.Name != "" {
				choices = append(choices, choice+" for "+known.Name)
			} else if choice != "" {
				choices = append(choices, choice)
			}
		}
	}
	s.refuse(name, "%.80q is not %s", typed, wanted)
	s.Problems[len(s.Problems)-1].Choices = slices.Compact(slices.Sorted(slices.Values(choices)))
	return nil
}

// clauseOf names a custom field in JQL.
func clauseOf(id string) string { return "cf[" + strings.TrimPrefix(id, "customfield_") + "]" }

func (d *draft) object(name string, k kind, typed string) string {
	id, wanted := d.objectID(k, typed)
	if id == "" {
		d.refuse(name, "%.80q is not %s", typed, wanted)
	}
	return id
}

func (d *draft) team(name, typed string) (wire, shown ledger.JSON) {
	id := quoted(d.object(name, teamKind, typed))
	return id, id
}

func teamIn(value ledger.JSON) ledger.JSON {
	var team rest.Named
	if value[0] != '{' || ledger.Unmarshal(value, &team) != nil {
		return quoted(typedOf(value))
	}
	return ledger.MustJSON(meaning{Name: cmp.Or(team.Name, string(team.ID)), ID: string(team.ID)})
}

func (d *draft) asset(name, typed string) (wire, shown ledger.JSON) {
	id := d.object(name, assetKind, typed)
	if !d.client.Cloud() {
		return ledger.MustJSON(reference{Key: id}), quoted(id)
	}
	workspace, object, _ := strings.Cut(id, ":")
	return ledger.MustJSON(map[string]string{"workspaceId": workspace, "id": id, "objectId": object}), quoted(id)
}

func assetIn(value ledger.JSON) ledger.JSON {
	var object rest.Named
	if ledger.Unmarshal(value, &object) != nil {
		return value
	}
	if match := assetKey().FindStringSubmatch(cmp.Or(object.Key, object.Name)); match != nil {
		return quoted(match[1])
	}
	return quoted(cmp.Or(string(object.ID), object.Name))
}
