package simulator

import (
	"cmp"

	"github.com/segmentio/encoding/json"
)

// The kinds of field whose values are written in one shape and read in another. No screen lists their choices.
const (
	teamKind    = "team"
	assetKind   = "cmdb-object-field"
	accountKind = "account"
)

// Workspace is the id of a Cloud site's Assets.
const Workspace = "9d3c1e52-70ab-4c8e-b1f4-2a6e5d0c7b19"

func (f *field) isObject() bool {
	return f.kind == teamKind || f.kind == assetKind || f.kind == accountKind
}

// objectID is what a request calls a team or an object of Assets.
func (c *call) objectID(f *field, ch *choice) string {
	switch {
	case f.kind == teamKind && c.cloud:
		return "36885b3c-1bf0-4f85-a357-c5b858c" + ch.id
	case f.kind == assetKind && c.cloud:
		return Workspace + ":" + ch.id
	case f.kind == assetKind:
		return "CMDB-" + ch.id
	}
	return ch.id
}

func (c *call) parseObject(f *field, raw json.RawMessage) ([]string, error) {
	var id string
	var asset struct{ ID, Key string }
	switch {
	case f.kind == accountKind:
		id = string(raw)
	case f.kind == teamKind:
		_ = json.Unmarshal(raw, &id) // anything but a string names no team
	case json.Unmarshal(raw, &asset) == nil && c.cloud:
		id = asset.ID
	default:
		id = asset.Key
	}
	if chosen := find(f.options, func(ch *choice) bool { return c.objectID(f, ch) == id }); chosen != nil {
		return []string{chosen.name}, nil
	}
	return nil, badField(f.id, "'"+cmp.Or(id, string(raw))+"' is not a valid value for "+f.name+".")
}

func (c *call) objectJSON(f *field, ch *choice) any {
	id := c.objectID(f, ch)
	switch {
	case f.kind == teamKind && c.cloud:
		return object{"id": id, "name": ch.name, "title": ch.name, "avatarUrl": "", "isVisible": true, "isShared": true}
	case f.kind == assetKind && c.cloud:
		return object{"workspaceId": Workspace, "id": id, "objectId": ch.id}
	case f.kind == assetKind:
		return ch.name + " (" + id + ")"
	}
	return object{"id": atoi(id), "name": ch.name}
}

// draftEstimates sets the two estimates. One that a request leaves out takes the other's value.
func (c *call) draftEstimates(d *draft, raw json.RawMessage) error {
	var in map[string]json.RawMessage
	if json.Unmarshal(raw, &in) != nil || c.options.Setup.NoTimeTracking {
		return badField("timetracking", "Time tracking is off, or the value is not an object.")
	}
	for _, e := range []struct{ name, other, id string }{
		{"originalEstimate", "remainingEstimate", "timeoriginalestimate"}, {"remainingEstimate", "originalEstimate", "timeestimate"},
	} {
		value, given := in[e.name]
		if !given {
			value = in[e.other]
		}
		var text string
		_ = json.Unmarshal(value, &text) // null clears
		switch seconds := parseWork(text); {
		case text == "":
			d.fields.set(e.id)
		case seconds == 0 && text != "0m":
			return badField("timetracking", "The estimate '"+text+"' is not valid.")
		default:
			d.fields.set(e.id, itoa(seconds))
		}
	}
	return nil
}
