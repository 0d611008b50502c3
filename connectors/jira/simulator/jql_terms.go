package simulator

import (
	"slices"
	"strconv"
	"strings"
)

// term is something that JQL can ask about, with the operators that it takes.
type term struct {
	values     func(hit) []string
	rank       func(hit) rank
	resolve    func(operand) ([]string, error) // for = and IN: the values that an operand stands for
	place      func(operand) (rank, error)     // for < and >
	text       bool                            // for ~
	byText     bool                            // < and > compare the ranks' texts, where otherwise those must be equal
	descending bool                            // ORDER BY descends unless it is told otherwise
}

func (f *field) clauseNames() []string {
	if f.custom != "" {
		return []string{"cf[" + itoa(f.number()) + "]", f.name}
	}
	switch f.id {
	case "issuetype":
		return []string{f.id, "type"}
	case "components":
		return []string{"component"}
	case "fixVersions":
		return []string{"fixVersion"}
	case "versions":
		return []string{"affectedVersion"}
	case "duedate":
		return []string{f.id, "due"}
	case "resolutiondate":
		return []string{f.id, "resolved"}
	case "created", "updated":
		return []string{f.id, f.id + "Date"}
	case "issuelinks", "subtasks", "attachment", "worklog", "timetracking":
		return []string{}
	}
	return []string{f.id}
}

func (c *call) term(name string) (term, error) {
	var t term
	switch name = strings.ToLower(name); name {
	case "key", "issuekey", "issue", "id":
		t = c.keyTerm()
	case "rank", "cf[10019]":
		t = c.rankTerm()
	case "statuscategory":
		t = c.categoryTerm()
	case "text":
		t = term{text: true, values: func(h hit) []string {
			return append(c.commentTexts(h), h.fields.One("summary"), c.plainText(h.fields.One("description")), c.plainText(h.fields.One("environment")))
		}}
	default:
		f := find(c.fields, func(f *field) bool {
			return f.custom != "" && f.id == name || slices.ContainsFunc(f.clauseNames(), func(n string) bool { return strings.EqualFold(n, name) })
		})
		switch unknown := "Field '" + name + "' does not exist or you do not have permission to view it."; {
		case f != nil:
			t = c.fieldTerm(f)
		case c.cloud:
			c.complaints.errors = append(c.complaints.errors, unknown)
			t = anyTerm()
		default:
			return t, badRequest(unknown)
		}
	}
	if t.rank == nil {
		t.rank = func(h hit) rank {
			values := t.values(h)
			return rank{text: strings.ToLower(strings.Join(values, " ")), empty: len(values) == 0}
		}
	}
	return t, nil
}

// anyTerm takes every operator and value, and has no values of its own.
func anyTerm() term {
	return term{
		values: func(hit) []string { return nil }, text: true,
		place: func(operand) (rank, error) { return rank{}, nil },
	}
}

func (c *call) commentTexts(h hit) []string {
	indexed := filter(c.visibleComments(h.issue), func(comment *Comment) bool { return !comment.Created.After(h.updated) })
	return each(indexed, func(comment *Comment) string { return c.plainText(comment.Body) })
}

func (c *call) fieldTerm(f *field) term {
	t := term{values: func(h hit) []string { return c.valueOf(f, h.fields) }}
	switch {
	case f.id == "project":
		t.values, t.resolve = func(h hit) []string { return []string{h.project.Key} }, c.resolveProject
	case f.id == "comment":
		t.values, t.text = c.commentTexts, true
	case f.rich:
		t.values, t.text = func(h hit) []string { return each(h.fields[f.id], c.plainText) }, true
	case f.kind == "string" && !f.list:
		t.text = true
	case f.kind == "string":
		t.resolve = func(o operand) ([]string, error) { return []string{o.text}, o.mustBeLiteral() }
	case f.kind == "number":
		t.rank = func(h hit) rank { return numberRank(h.fields.One(f.id)) }
		t.place = func(o operand) (rank, error) { return o.valid(numberRank(o.text)) }
	case f.kind == "date" || f.kind == "datetime":
		return c.timeTerm(f)
	case f.kind == "user":
		t.resolve = c.resolveUser
	case f.kind == sprintKind:
		t.resolve = c.resolveSprint
	case f.slot() == "parent":
		t.resolve = c.resolveIssue
	default:
		return c.choiceTerm(f, t)
	}
	return t
}

func (o operand) mustBeLiteral() error {
	if o.function {
		return badRequest("Unable to find JQL function '" + o.text + "()'.")
	}
	return nil
}

// valid refuses an operand that has no rank.
func (o operand) valid(r rank) (rank, error) {
	if r.empty {
		return r, badRequest("The value '" + o.text + "' is invalid for this field.")
	}
	return r, nil
}

func numberRank(text string) rank {
	n, err := strconv.ParseFloat(text, 64)
	return rank{number: n, empty: err != nil}
}

// known passes on the values that an operand stands for. Where there are none, Data Center refuses the query, and
// Cloud only has a warning.
func (c *call) known(o operand, values []string) ([]string, error) {
	if len(values) == 0 && !o.function && !c.cloud && c.caller != nil {
		return nil, badRequest(o.unknown())
	}
	return c.warnIfNone(o, values)
}

func (c *call) warnIfNone(o operand, values []string) ([]string, error) {
	if len(values) == 0 {
		c.complaints.warnings = append(c.complaints.warnings, o.unknown())
	}
	return values, o.mustBeLiteral()
}

func (o operand) unknown() string { return "The value '" + o.text + "' does not exist for this field." }

func (c *call) resolveProject(o operand) ([]string, error) {
	found := filter(c.projects, func(p *project) bool {
		return c.caller.sees(p) && (p == c.project(o.text) || strings.EqualFold(p.Name, o.text))
	})
	return c.known(o, each(found, func(p *project) string { return p.Key }))
}

func (c *call) resolveUser(o operand) ([]string, error) {
	me := o.function && strings.EqualFold(o.text, "currentUser")
	found := each(filter(c.users, func(u *User) bool {
		if me {
			return u == c.caller
		}
		return u == c.userWithID(o.text) || strings.EqualFold(u.DisplayName, o.text) || strings.EqualFold(u.Email, o.text)
	}), func(u *User) string { return u.Name })
	if me {
		return found, nil
	}
	return c.warnIfNone(o, found)
}

func (c *call) resolveSprint(o operand) ([]string, error) {
	state := map[string]string{"opensprints": "active", "closedsprints": "closed", "futuresprints": "future"}[strings.ToLower(o.text)]
	byState := o.function && state != ""
	var ids []string
	for id, sp := range c.sprints {
		if byState && sp.State == state || !byState && (id == o.text || strings.EqualFold(sp.Name, o.text)) {
			ids = append(ids, id)
		}
	}
	if byState {
		return ids, nil
	}
	return c.known(o, ids)
}

func (c *call) resolveIssue(o operand) ([]string, error) {
	if is, err := c.visibleIssue(o.text); err == nil {
		return []string{itoa(is.id)}, nil
	}
	if c.assumes(UnknownKeyRefused) {
		return c.known(o, nil)
	}
	return nil, o.mustBeLiteral()
}

func keyRank(key string) rank {
	number := strings.LastIndex(key, "-") + 1
	r := numberRank(key[number:])
	r.text, r.empty = strings.ToUpper(key[:number]), r.empty || number == 0
	return r
}

func (c *call) keyTerm() term {
	return term{
		values: func(h hit) []string { return []string{itoa(h.issue.id)} }, resolve: c.resolveIssue,
		rank: func(h hit) rank { return keyRank(h.key) },
		place: func(o operand) (rank, error) {
			if is := c.lookUp(o.text); is != nil {
				return keyRank(is.key), nil
			}
			return o.valid(keyRank(o.text))
		},
	}
}

func (c *call) categoryTerm() term {
	return term{
		values: func(h hit) []string { return []string{c.statuses.named(h.fields.One("status")).category} },
		resolve: func(o operand) ([]string, error) {
			return c.known(o, filter([]string{"new", "indeterminate", "done"}, func(key string) bool {
				id, name, _ := category(key)
				return o.text == itoa(id) || strings.EqualFold(o.text, key) || strings.EqualFold(o.text, name)
			}))
		},
	}
}

func (c *call) choiceTerm(f *field, t term) term {
	var all choices
	for _, p := range c.projects {
		allowed, _ := c.choicesOf(f, p)
		for _, ch := range allowed {
			all = append(append(all, ch), ch.children...)
		}
	}
	t.resolve = func(o operand) ([]string, error) {
		found := filter(all, func(ch *choice) bool { return ch.id == o.text || strings.EqualFold(ch.name, o.text) })
		return c.known(o, each(found, func(ch *choice) string { return ch.name }))
	}
	if f.id == "priority" {
		// The first priority is the highest.
		byName := func(name string) rank {
			i := slices.IndexFunc(c.priorities, func(ch *choice) bool { return strings.EqualFold(ch.name, name) })
			return rank{number: float64(-i), empty: i < 0}
		}
		t.rank, t.descending = func(h hit) rank { return byName(h.fields.One(f.id)) }, true
		t.place = func(o operand) (rank, error) { return o.valid(byName(o.text)) }
	}
	return t
}
