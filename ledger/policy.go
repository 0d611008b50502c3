package ledger

import (
	"fmt"
	"iter"
	"regexp"
	"slices"
	"strings"
	"time"
)

// Defaults that a policy can change.
const (
	DefaultClaim  = 60 * time.Second
	DefaultSettle = 5 * time.Minute
)

// Policy is the rules in force. The zero value is the default policy.
type Policy struct {
	// Fields lists the custom fields that may be written, by name or id.
	Fields        []string `json:"fields,omitempty"`
	RequireReason bool     `json:"requireReason,omitempty"`
	// Elicitation lets an MCP client ask its user to approve, on a solo ledger.
	Elicitation bool  `json:"elicitation,omitempty"`
	Watch       Watch `json:"watch,omitempty"`
	// Automation lists the remote accounts, beside apps, whose edits and comments
	// are the site's own reaction to a write. Each is an account's id or user name.
	Automation []string `json:"automation,omitempty"`
	// Attribution has a write say on the remote whom it was for.
	Attribution bool `json:"attribution,omitempty"`
	// Claim is how long a claim lasts. Settle is how long after its deadline a
	// request may still land.
	Claim  Duration `json:"claim,omitempty"`
	Settle Duration `json:"settle,omitempty"`
	Rules  []Rule   `json:"rules,omitempty"`
	Caps   []Cap    `json:"caps,omitempty"`

	// Secrets is nil where the scanner is left as it is.
	Secrets *Secrets `json:"secrets,omitempty"`
	// Files is nil where the limits on files are left as they are.
	Files *FileLimits `json:"files,omitempty"`
}

// Watch says which outside changes make a plan stale.
type Watch string

// The watches.
const (
	// WatchAll is the default: the plan's own fields and its whole watched set.
	WatchAll Watch = "all"
	// WatchOwn is the plan's own fields and the status.
	WatchOwn Watch = "own"
)

// Effect is what a rule decides.
type Effect string

// The effects.
const (
	Allow   Effect = "allow"
	Approve Effect = "approve"
	Deny    Effect = "deny"
)

// Rule matches a write that meets all its conditions. A condition is a list of
// names, of which one must match.
type Rule struct {
	Name string `json:"name,omitempty"`
	// Site holds base URLs, since each user has their own names for sites.
	Site      Names  `json:"site,omitempty"`
	Project   Names  `json:"project,omitempty"`
	Operation Names  `json:"operation,omitempty"`
	Field     Names  `json:"field,omitempty"`
	Status    Names  `json:"status,omitempty"`
	Actor     Names  `json:"actor,omitempty"`
	StepsOver int    `json:"stepsOver,omitempty"`
	Effect    Effect `json:"effect"`
	// Approvers are the members who may approve what the rule holds. With none, every approver may.
	Approvers Names `json:"approvers,omitempty"`
}

// Cap limits the writes that each matching actor's plans may make in a period.
type Cap struct {
	Actor  Names    `json:"actor,omitempty"`
	Writes int      `json:"writes"`
	Per    Duration `json:"per"`
}

// Secrets adjusts what the secret scanner refuses.
type Secrets struct {
	Patterns []SecretPattern `json:"patterns,omitempty"`
	// Allow lists what is no secret. Each entry is the name of a kind, or a regular
	// expression for a whole value. It never lets a token that is held through.
	Allow []string `json:"allow,omitempty"`
}

// SecretPattern is one more kind of secret.
type SecretPattern struct {
	Name  string `json:"name"`
	Regex string `json:"regex"`
}

func (s Secrets) validate(problems *Problems) {
	check := func(field, pattern string) {
		// The parser's own message quotes the pattern, which may be a secret.
		switch compiled, err := regexp.Compile(pattern); {
		case err != nil:
			problems.Add(InputInvalid, field, "is not a regular expression in Go's syntax, which has no lookaround")
		case compiled.MatchString(""):
			problems.Add(InputInvalid, field, "must not match empty text")
		}
	}
	for i, p := range s.Patterns {
		if strings.TrimSpace(p.Name) == "" {
			problems.Add(InputInvalid, fmt.Sprintf("secrets.patterns[%d].name", i), "is needed, so that a refusal can say what it found")
		}
		check(fmt.Sprintf("secrets.patterns[%d].regex", i), p.Regex)
	}
	for i, allowed := range s.Allow {
		check(fmt.Sprintf("secrets.allow[%d]", i), allowed)
	}
}

// Names match ignoring case. A "*" in one stands for any text, or none.
type Names []string

// Match reports whether one of the names matches value. No names match all.
func (ns Names) Match(value string) bool {
	return len(ns) == 0 || slices.ContainsFunc(ns, func(name string) bool { return matchName(name, value) })
}

// MatchSite is Match for base URLs, which have several spellings.
func (ns Names) MatchSite(site string) bool {
	return len(ns) == 0 || slices.ContainsFunc(ns, func(name string) bool {
		return name == "*" || matchName(SiteKey(name), SiteKey(site))
	})
}

func matchName(name, value string) bool {
	if !strings.Contains(name, "*") {
		return strings.EqualFold(name, value)
	}
	parts := strings.Split(strings.ToLower(name), "*")
	rest, ok := strings.CutPrefix(strings.ToLower(value), parts[0])
	for i := 1; ok && i < len(parts)-1; i++ {
		_, rest, ok = strings.Cut(rest, parts[i])
	}
	return ok && strings.HasSuffix(rest, parts[len(parts)-1])
}

// ClaimTime is how long a claim lasts.
func (p Policy) ClaimTime() time.Duration { return p.Claim.or(DefaultClaim) }

// SettleTime is how long after a claim's deadline its request may still land.
func (p Policy) SettleTime() time.Duration { return p.Settle.or(DefaultSettle) }

// Attribute gives the [Basis.For] of a caller's plans. It uses authenticated names, and never a label.
func (p Policy) Attribute(by Caller) string {
	switch {
	case !p.Attribution:
		return ""
	case by.Owner != "":
		return by.Owner + ", by " + by.Name
	}
	return by.Name
}

// Validate lists what is wrong with the policy.
func (p Policy) Validate() error {
	var problems Problems
	if !slices.Contains([]Watch{"", WatchAll, WatchOwn}, p.Watch) {
		problems.Add(InputInvalid, "watch", "%q is neither all nor own", p.Watch)
	}
	if p.ClaimTime() < time.Second || p.ClaimTime() > time.Hour {
		problems.Add(InputInvalid, "claim", "must be between 1s and 1h")
	}
	if p.SettleTime() < time.Second {
		problems.Add(InputInvalid, "settle", "must be at least 1s")
	}
	for i, r := range p.Rules {
		if !slices.Contains([]Effect{Allow, Approve, Deny}, r.Effect) {
			problems.Add(InputInvalid, fmt.Sprintf("rules[%d].effect", i), "must be allow, approve or deny")
		}
		if len(r.Approvers) > 0 && r.Effect != Approve {
			problems.Add(InputInvalid, fmt.Sprintf("rules[%d].approvers", i), "is only for a rule whose effect is approve")
		}
		if r.StepsOver < 0 {
			problems.Add(InputInvalid, fmt.Sprintf("rules[%d].stepsOver", i), "must not be negative")
		}
	}
	for i, c := range p.Caps {
		if c.Writes < 1 {
			problems.Add(InputInvalid, fmt.Sprintf("caps[%d].writes", i), "must be at least 1; a deny rule stops all writes")
		}
		if time.Duration(c.Per) < time.Second {
			problems.Add(InputInvalid, fmt.Sprintf("caps[%d].per", i), "must be at least 1s")
		}
	}
	p.Files.validate(&problems)
	if p.Secrets != nil {
		p.Secrets.validate(&problems)
	}
	return problems.Err("Correct the policy, and set it again.")
}

// Case is a write as policy sees it.
type Case struct {
	// Actor is the planner's authenticated identity, never a label.
	Actor     string
	Site      string
	Operation string
	Facts     Facts
	Reason    string
	// Steps is the size of the plan's change set, or 0.
	Steps int
}

// Case is the plan as policy sees it.
func (r *Record) Case() Case {
	c := Case{Actor: r.Actor, Site: r.Site, Operation: r.Operation, Facts: r.Facts, Reason: r.Reason}
	if r.Step != nil {
		c.Steps = r.Step.Size
	}
	return c
}

// Ruling is policy's answer, and the name of the rule that gave it.
type Ruling struct {
	Effect Effect `json:"effect"`
	Rule   string `json:"rule,omitempty"`
}

// Rules that are built in.
const (
	AlwaysApproveRule = "pipeline writes need approval"
	ReasonRule        = "requireReason"
)

// Judge rules on a write. Each project and field of it is judged alone, by the
// first rule that matches, and the strictest answer stands: so an allowed field
// cannot carry a denied one through.
func (p Policy) Judge(c Case) Ruling {
	if p.RequireReason && strings.TrimSpace(c.Reason) == "" {
		return Ruling{Deny, ReasonRule}
	}
	ruling := Ruling{Effect: Allow}
	for r := range p.matches(c) {
		switch {
		case r.Effect == Deny:
			return Ruling{Deny, r.Name}
		case ruling.Effect == Allow:
			ruling = Ruling{r.Effect, r.Name}
		}
	}
	if c.Facts.Pipeline && ruling.Effect == Allow {
		return Ruling{Approve, AlwaysApproveRule}
	}
	return ruling
}

// matches gives the rule that decides each project and field of a write.
func (p Policy) matches(c Case) iter.Seq[Rule] {
	return func(yield func(Rule) bool) {
		for _, project := range orBlank(c.Facts.Projects) {
			for _, field := range orBlank(c.Facts.Fields) {
				if !yield(p.firstMatch(c, project, field)) {
					return
				}
			}
		}
	}
}

// firstMatch names a rule that has no name by its place.
func (p Policy) firstMatch(c Case, project, field string) Rule {
	for i, r := range p.Rules {
		if r.Operation.Match(c.Operation) && r.Actor.Match(c.Actor) && (r.StepsOver == 0 || c.Steps > r.StepsOver) &&
			r.Site.MatchSite(c.Site) && r.Project.matchGiven(project) && r.Status.matchGiven(c.Facts.Status) && r.Field.matchField(field) {
			if r.Name == "" {
				r.Name = fmt.Sprintf("rule %d", i+1)
			}
			return r
		}
	}
	return Rule{Effect: Allow}
}

// matchGiven is Match for a fact that a write may lack.
func (ns Names) matchGiven(value string) bool {
	return len(ns) == 0 || (value != "" && ns.Match(value))
}

// CustomField is how a custom field stands in [Facts], so that a rule matches
// it by either its name or its id.
func CustomField(name, id string) string { return name + " [" + id + "]" }

func cutCustomField(field string) (name, id string, ok bool) {
	if i := strings.LastIndex(field, " ["); i >= 0 && strings.HasSuffix(field, "]") {
		return field[:i], field[i+2 : len(field)-1], true
	}
	return "", "", false
}

func (ns Names) matchField(field string) bool {
	if name, id, ok := cutCustomField(field); ok {
		return ns.Match(name) || ns.Match(id)
	}
	return ns.matchGiven(field)
}

// Unlisted names a custom field of a write that the policy does not list.
func (p Policy) Unlisted(f Facts) (name string, found bool) {
	for _, field := range f.Fields {
		name, id, custom := cutCustomField(field)
		lists := func(listed string) bool { return strings.EqualFold(listed, name) || strings.EqualFold(listed, id) }
		if custom && !slices.ContainsFunc(p.Fields, lists) {
			return name, true
		}
	}
	return "", false
}

func orBlank(values []string) []string {
	if len(values) == 0 {
		return []string{""}
	}
	return values
}
