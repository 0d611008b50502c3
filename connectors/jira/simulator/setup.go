package simulator

// Setup is what a Jira administrator configures. A Site keeps it: do not change it after New.
type Setup struct {
	Users       []User
	Credentials []Credential
	Projects    []Project
	Fields      []CustomField
	Boards      []Board
	// Colleague is the user who makes the edits of the Go API.
	Colleague      string
	NoTimeTracking bool
}

// User is an account. The Go API and the record of writes name users by Name, on Cloud too.
type User struct {
	Name        string
	AccountID   string
	DisplayName string
	Email       string
	HideEmail   bool
	Inactive    bool
	App         bool // on Cloud, an app's account, as Automation for Jira's is
	Groups      []string
	Roles       []string
	Lacks       []Permission // a user has every other permission, in every project that they can see
}

// Permission is a key of Jira's permission scheme.
type Permission string

// The permissions that the site checks.
const (
	AdministerProjects Permission = "ADMINISTER_PROJECTS"
	Administer         Permission = "ADMINISTER"
	ManageSprints      Permission = "MANAGE_SPRINTS_PERMISSION"
	ManageWatchers     Permission = "MANAGE_WATCHERS"
	ViewWatchers       Permission = "VIEW_VOTERS_AND_WATCHERS"
	BrowseProjects     Permission = "BROWSE_PROJECTS"
	BrowseUsers        Permission = "USER_PICKER"
	CreateIssues       Permission = "CREATE_ISSUES"
	EditIssues         Permission = "EDIT_ISSUES"
	AssignIssues       Permission = "ASSIGN_ISSUES"
	Assignable         Permission = "ASSIGNABLE_USER"
	TransitionIssues   Permission = "TRANSITION_ISSUES"
	ScheduleIssues     Permission = "SCHEDULE_ISSUES"
	ModifyReporter     Permission = "MODIFY_REPORTER"
	LinkIssues         Permission = "LINK_ISSUES"
	WorkOnIssues       Permission = "WORK_ON_ISSUES"
	AddComments        Permission = "ADD_COMMENTS"
	EditOwnComments    Permission = "EDIT_OWN_COMMENTS"
	EditAllComments    Permission = "EDIT_ALL_COMMENTS"
	DeleteOwnComments  Permission = "DELETE_OWN_COMMENTS"
	DeleteAllComments  Permission = "DELETE_ALL_COMMENTS"
	ServiceDeskAgent   Permission = "SERVICEDESK_AGENT" // without it, an internal note goes out public
)

// Credential is a token and what it may do.
type Credential struct {
	Token    string
	User     string
	ReadOnly bool // a write is 401 on Cloud, for want of a scope, and 403 on Data Center
	Scoped   bool // Cloud: works only through the gateway
	NoAgile  bool // Cloud: lacks the scopes of the agile API
}

// Project is a project with its schemes. Fields are named by id or by name.
type Project struct {
	Key         string
	Name        string
	ServiceDesk bool
	Lead        string   // the default assignee
	Members     []string // only these users see the project; if empty, all do
	IssueTypes  []string // "Epic" and "Sub-task" have their usual place in the hierarchy
	Components  []string
	Versions    []string
	Workflow    Workflow
	Required    map[string][]string // the fields that an issue type needs, beside the summary
	OffScreen   []string            // fields on neither the create nor the edit screen
}

// Workflow is a project's statuses, of which the first is a new issue's, and the ways between them.
type Workflow struct {
	Statuses    []Status
	Transitions []Transition
}

// Status is a step of a workflow. Its Category is "new", "indeterminate" or "done".
type Status struct {
	Name     string
	Category string
}

// Transition is a way to a status. Entering a status outside the "done" category clears the resolution.
type Transition struct {
	ID        string
	Name      string
	From      []string // if empty, every status
	To        string
	Screen    []string            // with none, a comment sent along is dropped
	Required  []string            // those of Screen that must have a value
	Validated []string            // fields that must have a value, although no metadata says so; "comment" too
	Sets      map[string][]string // post-functions; CurrentUser stands for the caller
}

// CurrentUser, as a post-function's value, is whoever makes the transition.
const CurrentUser = "currentUser()"

// CustomField is a custom field of every project.
type CustomField struct {
	ID   string // customfield_N
	Name string
	// Type is the last part of Jira's type key: textfield, textarea, url, float, datepicker, datetime, select,
	// radiobuttons, multiselect, multicheckboxes, cascadingselect, userpicker, multiuserpicker, grouppicker,
	// multigrouppicker, labels, version, multiversion, gh-sprint, gh-epic-label or gh-epic-link (Data Center only).
	// An atlassian-team, a cmdb-object-cftype (Assets) and an app's account hold one of Options. The type security, with
	// that ID too, gives the site security levels.
	Type     string
	Options  []string
	Children map[string][]string // cascadingselect: the options under each option
}

// Board is an agile board. One with Kanban set has no sprints.
type Board struct {
	ID      int
	Name    string
	Project string
	Kanban  bool
	Sprints []Sprint
}

// Sprint is a sprint of a board. Its State is "closed", "active" or "future".
type Sprint struct {
	ID    int
	Name  string
	State string
}
