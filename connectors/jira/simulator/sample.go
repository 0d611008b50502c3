package simulator

// The credentials of SampleSetup. On Data Center a token goes alone, as a bearer token.
const (
	Email          = "alex@example.com"
	Token          = "sandbox-token"           // alex's; alex administers the projects, but may change only own comments
	ReadOnlyToken  = "sandbox-read-only-token" // alex's
	ScopedToken    = "sandbox-scoped-token"    // alex's; Cloud's gateway only
	ColleagueEmail = "dana@example.com"
	ColleagueToken = "sandbox-colleague-token" // dana's; dana may do everything
)

// SampleSetup returns a new copy of a small company's configuration, for the caller to use or change.
//
//   - ENG lets every status reach every other, with no screens, and has a scrum board.
//   - OPS has a strict workflow, with screens, a validator, post-functions and two ways to Closed, and a kanban board.
//     Its incidents need a Severity.
//   - HELP is a service desk.
//   - HR is hidden from all but dana.
func SampleSetup() *Setup {
	staff, developer := []string{"jira-users", "engineering"}, []string{"Developers"}
	ordinary := []Permission{Administer, AdministerProjects, EditAllComments, DeleteAllComments}
	user := func(name, display, id string) User {
		return User{
			Name: name, DisplayName: display, AccountID: id, Email: name + "@example.com",
			Groups: staff, Roles: developer, Lacks: ordinary,
		}
	}
	alex := user("alex", "Alex Rivera", "712020:0c5e8a1d-7b34-4f69-a2d0-91e6c3b7f401")
	alex.Lacks = []Permission{Administer, EditAllComments, DeleteAllComments}
	dana := user("dana", "Dana Whitfield", "5b10ac8d82e05b22cc7d4e02")
	dana.Lacks, dana.Roles = nil, []string{"Developers", "Administrators"}
	dana.Groups = []string{"jira-users", "engineering", "jira-administrators"}
	priya := user("priya", "Priya Raman", "5b10ac8d82e05b22cc7d4e05")
	priya.HideEmail = true
	former := user("morgan", "Morgan Hale", "5b10ac8d82e05b22cc7d4e07")
	former.Inactive = true

	return &Setup{
		Colleague: "dana",
		Users: []User{
			alex, dana,
			user("sam.lee", "Sam Lee", "5b10ac8d82e05b22cc7d4e03"),
			user("sam.okafor", "Sam Okafor", "5b10ac8d82e05b22cc7d4e04"), priya,
			user("zoe", "Zoë Müller", "5b10ac8d82e05b22cc7d4e06"), former,
		},
		Credentials: []Credential{
			{Token: Token, User: "alex"},
			{Token: ReadOnlyToken, User: "alex", ReadOnly: true},
			{Token: ScopedToken, User: "alex", Scoped: true},
			{Token: ColleagueToken, User: "dana"},
		},
		Projects: sampleProjects(),
		Fields:   sampleFields(),
		Boards: []Board{
			{ID: 1, Name: "ENG board", Project: "ENG", Sprints: []Sprint{
				{11, "ENG Sprint 11", "closed"}, {12, "ENG Sprint 12", "active"}, {13, "ENG Sprint 13", "future"},
				{14, "Hardening", "future"}, {15, "Hardening", "future"},
			}},
			{ID: 2, Name: "ENG flow", Project: "ENG", Kanban: true},
			{ID: 3, Name: "OPS board", Project: "OPS", Kanban: true},
		},
	}
}

func sampleProjects() []Project {
	resolves := func(as string) map[string][]string { return map[string][]string{"resolution": {as}} }
	open := Workflow{
		Statuses: []Status{{"To Do", "new"}, {"In Progress", "indeterminate"}, {"In Review", "indeterminate"}, {"Done", "done"}},
		Transitions: []Transition{
			{ID: "11", Name: "To Do", To: "To Do"},
			{ID: "21", Name: "In Progress", To: "In Progress"},
			{ID: "31", Name: "In Review", To: "In Review"},
			{ID: "41", Name: "Done", To: "Done", Sets: resolves("Done")},
		},
	}
	unresolved := []string{"Open", "In Progress", "Escalated"}
	strict := Workflow{
		Statuses: []Status{
			{"Open", "new"}, {"In Progress", "indeterminate"}, {"Escalated", "indeterminate"}, {"Resolved", "done"}, {"Closed", "done"},
		},
		Transitions: []Transition{
			{ID: "4", Name: "Start work", From: []string{"Open", "Escalated"}, To: "In Progress", Sets: map[string][]string{"assignee": {CurrentUser}}},
			{ID: "301", Name: "Stop work", From: []string{"In Progress"}, To: "Open"},
			{ID: "711", Name: "Escalate", From: []string{"Open", "In Progress"}, To: "Escalated", Validated: []string{"Severity"}},
			{
				ID: "5", Name: "Resolve", From: []string{"In Progress", "Escalated"}, To: "Resolved",
				Screen: []string{"resolution", "fixVersions", "assignee", "Root Cause"}, Required: []string{"resolution"},
			},
			{ID: "701", Name: "Close", From: []string{"Resolved"}, To: "Closed"},
			{ID: "721", Name: "Decline", From: unresolved, To: "Closed", Sets: resolves("Won't Do")},
			{ID: "731", Name: "Mark as duplicate", From: unresolved, To: "Closed", Sets: resolves("Duplicate")},
			{ID: "3", Name: "Reopen", From: []string{"Resolved", "Closed"}, To: "Open"},
		},
	}
	desk := Workflow{
		Statuses: []Status{{"Waiting for support", "new"}, {"Waiting for customer", "indeterminate"}, {"Resolved", "done"}},
		Transitions: []Transition{
			{ID: "851", Name: "Respond to customer", From: []string{"Waiting for support"}, To: "Waiting for customer"},
			{ID: "781", Name: "Back to support", From: []string{"Waiting for customer", "Resolved"}, To: "Waiting for support"},
			{ID: "761", Name: "Resolve this issue", To: "Resolved", Screen: []string{"resolution"}, Required: []string{"resolution"}},
		},
	}
	return []Project{
		{
			Key: "ENG", Name: "Engineering", Lead: "dana", Workflow: open,
			IssueTypes: []string{"Task", "Story", "Bug", "Epic", "Sub-task"},
			Components: []string{"API", "Web", "Billing"}, Versions: []string{"2.3", "2.4", "3.0"},
			OffScreen: []string{"Root Cause"},
		},
		{
			Key: "OPS", Name: "Operations", Lead: "priya", Workflow: strict,
			IssueTypes: []string{"Task", "Incident", "Sub-task"}, Components: []string{"Database", "Network"},
			Required: map[string][]string{"Incident": {"Severity"}}, OffScreen: []string{"Story Points", "Sprint"},
		},
		{
			Key: "HELP", Name: "Help desk", ServiceDesk: true, Lead: "zoe", Workflow: desk,
			IssueTypes: []string{"Service Request", "Task"}, OffScreen: []string{"Story Points", "Sprint"},
		},
		{Key: "HR", Name: "People", Lead: "dana", Members: []string{"dana"}, Workflow: open, IssueTypes: []string{"Task"}},
	}
}

func sampleFields() []CustomField {
	return []CustomField{
		{ID: "customfield_10014", Name: "Epic Link", Type: "gh-epic-link"},
		{ID: "customfield_10015", Name: "Start date", Type: "datepicker"},
		{ID: "customfield_10016", Name: "Story Points", Type: "float"},
		{ID: "customfield_10020", Name: "Sprint", Type: "gh-sprint"},
		{ID: "customfield_10030", Name: "Severity", Type: "select", Options: []string{"Critical", "Major", "Minor"}},
		{ID: "customfield_10031", Name: "Platforms", Type: "multiselect", Options: []string{"Linux", "macOS", "Windows"}},
		{
			ID: "customfield_10032", Name: "Region", Type: "cascadingselect", Options: []string{"Europe", "Americas"},
			Children: map[string][]string{"Europe": {"Dublin", "Frankfurt"}, "Americas": {"Oregon", "São Paulo"}},
		},
		{ID: "customfield_10033", Name: "Reviewer", Type: "userpicker"},
		{ID: "customfield_10034", Name: "Approvers", Type: "multiuserpicker"},
		{ID: "customfield_10035", Name: "Acceptance Criteria", Type: "textarea"},
		{ID: "customfield_10036", Name: "Root Cause", Type: "textfield"},
		{ID: "customfield_10037", Name: "Deployed At", Type: "datetime"},
		{ID: "customfield_10038", Name: "Runbook", Type: "url"},
		{ID: "customfield_10039", Name: "Owning Group", Type: "grouppicker"},
		{ID: "customfield_10040", Name: "Tags", Type: "labels"},
		{ID: "customfield_10041", Name: "Customer", Type: "textfield"},
		// Two fields of one name, as real sites have.
		{ID: "customfield_10050", Name: "Team", Type: "select", Options: []string{"Platform", "Payments"}},
		{ID: "customfield_10051", Name: "Team", Type: "textfield"},
	}
}

// SeedSample adds the sample issues to a site that has SampleSetup and no issues: ENG-1 to ENG-8, OPS-1 to OPS-3,
// HELP-1 and HR-1. ENG-1 and ENG-2 are unassigned, in To Do, with no comments and no links.
func (s *Site) SeedSample() {
	for _, seed := range []Seed{
		{
			Project: "ENG", Type: "Bug", Summary: "Checkout times out when the cart has over 50 items", Labels: []string{"checkout"},
			Description: "The pricing call is made once for each item.\n\nSeen in production since release 2.3.",
			Fields:      Fields{"priority": {"High"}, "components": {"Billing"}},
		},
		{Project: "ENG", Summary: "Batch the pricing calls", Description: "One request for the whole cart."},
		{Project: "ENG", Type: "Epic", Summary: "Self-service invoices", Status: "In Progress", Assignee: "dana"},
		{
			Project: "ENG", Type: "Story", Summary: "Download an invoice as PDF", Status: "In Progress", Assignee: "sam.lee", Parent: "ENG-3",
			Description: "Customers ask support for copies of their invoices about 40 times a week.", Labels: []string{"billing", "ui"},
			Fields: Fields{"Story Points": {"5"}, "Sprint": {"11", "12"}, "fixVersions": {"2.4"}, "components": {"Web"}, "timeestimate": {"28800"}},
		},
		{Project: "ENG", Type: "Sub-task", Summary: "Embed fonts for non-Latin addresses", Assignee: "zoe", Parent: "ENG-4"},
		{
			Project: "ENG", Type: "Story", Summary: "Email invoices on the first of the month", Parent: "ENG-3",
			Fields: Fields{"Story Points": {"3"}, "Sprint": {"13"}},
		},
		{Project: "ENG", Summary: "Rotate the webhook signing key", Status: "In Review", Assignee: "alex", Labels: []string{"security"}},
		{Project: "ENG", Type: "Bug", Summary: "Login page flickers in Safari", Status: "Done", Assignee: "priya", Fields: Fields{"resolution": {"Done"}}},
		{Project: "OPS", Summary: "Renew the wildcard certificate"},
		{
			Project: "OPS", Type: "Incident", Summary: "Replica lag over five minutes", Status: "In Progress", Assignee: "priya",
			Fields: Fields{"Severity": {"Major"}, "Region": {"Europe", "Dublin"}, "components": {"Database"}, "priority": {"Highest"}},
		},
		{Project: "OPS", Summary: "Retire the old VPN gateway", Status: "Resolved", Fields: Fields{"resolution": {"Done"}}},
		{Project: "HELP", Type: "Service Request", Summary: "Cannot find last March's invoice"},
		{Project: "HR", Summary: "Plan the salary review"},
	} {
		s.Add(seed)
	}
	s.Link("ENG-4", "Blocks", "ENG-6")
	s.Comment("ENG-4", "The layout is agreed. Tax lines still need a check by finance.")
	s.Comment("ENG-4", "Finance has signed off.")
	s.Attach("ENG-4", "invoice-mockup.png", 48213)
	s.Comment("OPS-2", "A long-running export holds the replication slot.")
	s.Reindex()

	s.mu.Lock()
	defer s.mu.Unlock()
	s.outside = nil
}
