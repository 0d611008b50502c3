package simulator

import (
	"maps"
	"slices"

	"github.com/segmentio/encoding/json"
)

// issueUpdate is the body of a create, an edit or a transition.
type issueUpdate struct {
	Fields          map[string]json.RawMessage
	Update          map[string][]map[string]json.RawMessage
	Properties      []property
	HistoryMetadata json.RawMessage
	Transition      reference
}

// draft is an issueUpdate that has been checked and not yet stored, so that a refused request changes nothing.
type draft struct {
	project    *project
	fields     Fields
	comment    *Comment
	link       *link // with the issue's own end still nil
	properties Properties
	items      []ChangeItem // to log beside the fields that differ
	metadata   json.RawMessage
}

// draft applies a request to a copy of an issue's fields. onScreen says which fields it may set.
func (c *call) draft(p *project, base Fields, in issueUpdate, onScreen func(*field) bool) (*draft, error) {
	d := &draft{project: p, fields: maps.Clone(base)}
	var err error
	if d.properties, err = c.parseProperties(in.Properties); err != nil {
		return nil, err
	}
	if d.metadata, err = c.parseMetadata(in.HistoryMetadata); err != nil {
		return nil, err
	}
	operations := map[string][]map[string]json.RawMessage{}
	maps.Copy(operations, in.Update)
	for id, value := range in.Fields {
		if _, both := in.Update[id]; both {
			return nil, badRequest("Field '" + id + "' cannot appear in both 'fields' and 'update'.")
		}
		operations[id] = []map[string]json.RawMessage{{"set": value}}
	}
	for _, id := range slices.Sorted(maps.Keys(operations)) {
		f := c.fieldByID[id]
		if f == nil || f.fixed || !onScreen(f) {
			return nil, badField(id, "Field '"+id+"' cannot be set. It is not on the appropriate screen, or unknown.")
		}
		for _, operation := range operations[id] {
			for verb, value := range operation {
				if err := c.operate(d, f, verb, value); err != nil {
					return nil, err
				}
			}
		}
		if c.dropped[f] {
			d.fields.set(f.slot(), base[f.slot()]...)
		}
	}
	return d, nil
}

func (c *call) parseMetadata(raw json.RawMessage) (json.RawMessage, error) {
	if isNull(raw) {
		return nil, nil
	}
	var metadata struct {
		Type      string
		ExtraData map[string]string
	}
	if json.Unmarshal(raw, &metadata) != nil {
		return nil, badRequest("historyMetadata.extraData holds only strings.")
	}
	if c.dropMarkers {
		return nil, nil
	}
	return raw, nil
}

// verbs are the operations that a field takes.
func (f *field) verbs() []string {
	switch {
	case f.id == "comment" || f.id == "issuelinks":
		return []string{"add"}
	case f.id == "timetracking":
		return []string{"set", "edit"}
	case f.list && f.kind != sprintKind:
		return []string{"add", "set", "remove"}
	}
	return []string{"set"}
}

func (c *call) operate(d *draft, f *field, verb string, raw json.RawMessage) error {
	if !slices.Contains(f.verbs(), verb) {
		return badField(f.id, "Field does not support update '"+verb+"'.")
	}
	var values []string
	var err error
	operand := c.parseItem
	if f.kind == assetKind {
		operand = c.parseValue
	}
	switch current := d.fields[f.slot()]; {
	case f.id == "comment":
		return c.draftComment(d, raw)
	case f.id == "issuelinks":
		return c.draftLink(d, raw)
	case f.id == "timetracking":
		return c.draftEstimates(d, raw)
	case f.id == "project":
		var ref reference
		if json.Unmarshal(raw, &ref) != nil || c.project(ref.issue()) != d.project {
			return badField(f.id, "An edit cannot move an issue to another project.")
		}
		return nil
	case f.id == "parent" && saysNone(raw):
	case f.kind == sprintKind:
		values, err = c.parseValue(f, d.project, raw)
		values = c.inSprint(current, values...)
	case verb == "set":
		values, err = c.parseValue(f, d.project, raw)
	case verb == "add":
		values, err = operand(f, d.project, raw)
		values = union(current, values)
	default:
		var removed []string
		removed, err = operand(f, d.project, raw)
		values = filter(current, func(value string) bool { return !slices.Contains(removed, value) })
	}
	d.fields.set(f.slot(), c.ordered(f, values)...)
	return err
}

func saysNone(raw json.RawMessage) bool {
	var value struct{ None bool }
	return json.Unmarshal(raw, &value) == nil && value.None
}

// require refuses a draft in which a field that is needed has no value.
func (c *call) require(d *draft, needed func(*field) bool) error {
	for _, f := range c.fields {
		if f.id != "project" && needed(f) && !d.has(f) {
			return badField(f.id, f.name+" is required.")
		}
	}
	return nil
}

func (d *draft) has(f *field) bool {
	switch f.id {
	case "comment":
		return d.comment != nil
	case "timetracking":
		return len(d.fields["timeoriginalestimate"]) > 0
	}
	return len(d.fields[f.slot()]) > 0
}

// checkParent holds a draft to the hierarchy.
func (c *call) checkParent(d *draft) error {
	parent, own := c.lookUp(d.fields.One("parent")), level(d.fields.One("issuetype"))
	switch {
	case parent == nil && own < 0:
		return badField("parent", "A sub-task needs a parent.")
	case parent == nil:
		return nil
	case level(parent.fields.One("issuetype")) != own+1, own < 0 && parent.project != d.project:
		return badField("parent", "Given parent issue does not belong to appropriate hierarchy.")
	}
	return nil
}

// checkRoom refuses a draft that the issue cannot take.
func (c *call) checkRoom(is *issue, d *draft) error {
	if d.comment != nil && len(is.comments) >= maxComments {
		return full("comments")
	}
	if d.link != nil {
		return c.checkLink(d.link.from(is))
	}
	return nil
}

// store makes a draft the issue's state.
func (c *call) store(is *issue, d *draft) Write {
	var w Write
	var added *link
	if d.link != nil {
		l, isNew := c.attach(d.link.from(is))
		other, _ := l.seenFrom(is)
		if w.ObjectID, w.OtherID = l.id, other.id; isNew {
			added = l
		}
	}
	ch := change{by: c.caller, fields: d.fields, items: d.items, metadata: d.metadata}
	if added != nil {
		ch.items = append(ch.items, linkItem(added, is, false))
		if !c.assumes(LinkEditKeepsHistory) && len(c.differences(is, d.fields)) == 0 {
			ch.metadata = nil
		}
		c.logLink(added, c.caller, false, is)
	}
	c.commit(is, ch)
	if d.comment != nil {
		w.ObjectID = c.storeComment(is, *d.comment).ID
	}
	is.properties.merge(d.properties)
	return w
}
