// Package rules finds the rules and caps of a policy that no write can match.
// Such a rule guards nothing, and its author would never be told.
//
// It is asked when a policy is set or checked. A stored policy is never judged by it.
package rules

import (
	"fmt"
	"slices"
	"strings"

	"github.com/planledger/planledger/ledger"
)

// Write is what the plans of one operation can show to policy.
type Write struct {
	Operation string
	// Unknown is true of an added connector's operation, which may write any field.
	Unknown bool
	Fields  []string
	Custom  bool
	// Unlistable, if set, says why it can write no custom field of a name.
	Unlistable func(name string) string
	// ByKey is true where a project goes by its key, which has no spaces.
	ByKey bool
}

// Ledger is who can plan on a ledger, and what.
type Ledger struct {
	Writes []Write
	Team   bool
	// Actors are a team's members, or the one user of a solo ledger.
	Actors []string
	// Approvers are those of them who may approve.
	Approvers []string
	// Bound are the keys of the projects that this user has bound.
	Bound []string
}

// Check lists each name, and each rule, that cannot match.
func (l Ledger) Check(policy ledger.Policy) ledger.Problems {
	c := check{Ledger: l, listed: policy.Fields}
	c.listings()
	for i, rule := range policy.Rules {
		c.path = fmt.Sprintf("rules[%d]", i)
		c.rule(rule)
		if first := slices.IndexFunc(policy.Rules[:i], func(earlier ledger.Rule) bool { return covers(earlier, rule) }); first >= 0 {
			c.refuse("", nil, "is never reached, since rules[%d] matches all of its writes first: move it above that rule", first)
		}
	}
	for i, limit := range policy.Caps {
		c.path = fmt.Sprintf("caps[%d]", i)
		c.actors(limit.Actor)
	}
	return c.problems
}

type check struct {
	Ledger
	// listed are the policy's custom fields.
	listed   []string
	path     string
	problems ledger.Problems
}

func (c *check) refuse(key string, choices []string, format string, args ...any) {
	c.problems = append(c.problems, ledger.Problem{
		Code: ledger.InputInvalid, Field: strings.TrimSuffix(c.path+"."+key, "."), Message: fmt.Sprintf(format, args...), Choices: choices,
	})
}

// rule narrows the writes by one condition after another, since one write must meet them all.
func (c *check) rule(r ledger.Rule) {
	c.actors(r.Actor)
	for _, name := range r.Approvers {
		// A name with * may stand for members to come.
		if !slices.ContainsFunc(c.Approvers, ledger.Names{name}.Match) && (!c.Team || !strings.Contains(name, "*")) {
			c.refuse("approvers", c.Approvers, "%q matches nobody who may approve on this ledger", name)
		}
	}
	if r.StepsOver >= ledger.MaxSetSteps {
		c.refuse("stepsOver", nil, "no change set has more than %d steps", ledger.MaxSetSteps)
	}
	writes := those(c.Writes, func(w Write) bool { return r.Operation.Match(w.Operation) })
	if len(r.Status) > 0 {
		writes = those(writes, func(w Write) bool { return w.Unknown || slices.Contains(w.Fields, ledger.StatusField) })
		if len(writes) == 0 {
			c.refuse("status", nil, "is the status that a transition leads to, and the rule's operations have none")
			return
		}
	}
	for _, name := range r.Field {
		if !slices.ContainsFunc(writes, func(w Write) bool { return c.mayWrite(w, name) }) {
			c.refuse("field", c.fieldsOf(writes), "%q is no field that this rule's writes can have; a custom field must be listed in fields", name)
		}
	}
	if len(r.Field) > 0 {
		writes = those(writes, func(w Write) bool {
			return slices.ContainsFunc(r.Field, func(name string) bool { return c.mayWrite(w, name) })
		})
	}
	for _, name := range r.Project {
		c.project(name, writes)
	}
}

func (c *check) project(name string, writes []Write) {
	if !slices.ContainsFunc(writes, func(w Write) bool { return w.ByKey }) {
		return
	}
	words := strings.Fields(name)
	// An Azure DevOps project may have spaces in its name, but is not named like a row of keys.
	areKeys := !slices.ContainsFunc(words, func(word string) bool {
		return word != strings.ToUpper(word) && !slices.Contains(c.Bound, strings.ToUpper(word))
	})
	onlyKeys := !slices.ContainsFunc(writes, func(w Write) bool { return !w.ByKey })
	switch {
	case strings.ContainsAny(name, `,;|/?[]{}+$`) || strings.HasSuffix(name, "."):
		c.refuse("project", nil, "%q can be no project: write several as [ENG, OPS], and use * for any text", name)
	case len(words) > 1 && onlyKeys:
		c.refuse("project", nil, "%q is no project's key: give a key such as ENG, or several as [ENG, OPS]", name)
	case len(words) > 1 && areKeys:
		c.refuse("project", nil, "%q would be one name: write [%s], or add operation: run.* if it is an Azure DevOps project",
			name, strings.Join(words, ", "))
	}
}

func (c *check) actors(names ledger.Names) {
	for _, name := range names {
		switch {
		case slices.ContainsFunc(c.Actors, ledger.Names{name}.Match):
		case !c.Team:
			c.refuse("actor", c.Actors, "%q matches nobody; leave actor out to cover your agents and yourself. "+
				"On a solo ledger every plan's actor is the OS user, and labels are never judged", name)
		case !strings.Contains(name, "*") || !ledger.ValidMemberName(strings.ReplaceAll(strings.ToLower(name), "*", "a")):
			c.refuse("actor", c.Actors, "%q matches no member, and labels are never judged; a name with * may stand for members to come", name)
		}
	}
}

// covers reports whether every write that matches a later rule matches an earlier one.
func covers(earlier, later ledger.Rule) bool {
	// A name matches a later one's "*" only with a "*" of its own, so this holds of patterns too.
	within := func(wide, narrow ledger.Names) bool {
		return len(wide) == 0 || (len(narrow) > 0 && !slices.ContainsFunc(narrow, func(name string) bool { return !wide.Match(name) }))
	}
	// Every write has an operation and an actor.
	always := func(wide, narrow ledger.Names) bool { return slices.Contains(wide, "*") || within(wide, narrow) }
	beyond := func(site string) bool { return site == "*" || !earlier.Site.MatchSite(site) }
	sites := len(earlier.Site) == 0 || slices.Contains(earlier.Site, "*") ||
		len(later.Site) > 0 && !slices.ContainsFunc(later.Site, beyond)
	return sites && earlier.StepsOver <= later.StepsOver &&
		always(earlier.Operation, later.Operation) && always(earlier.Actor, later.Actor) &&
		within(earlier.Project, later.Project) && within(earlier.Field, later.Field) && within(earlier.Status, later.Status)
}

func those(writes []Write, keep func(Write) bool) []Write {
	return slices.DeleteFunc(slices.Clone(writes), func(w Write) bool { return !keep(w) })
}
