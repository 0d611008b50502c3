package simulator

import "slices"

// Assumption is something that Jira is believed, but not known, to do. Each holds unless Options turns it over, and a
// client should be right either way.
type Assumption string

// The assumptions. Each comment says what happens when it holds; and, after "else", when it does not.
const (
	// Data Center names the caller, or "anonymous", in X-AUSERNAME; else it sends no such header.
	UserNameHeader Assumption = "user-name-header"
	// Data Center's deploymentType is "Server"; else "DataCenter".
	CalledServer Assumption = "called-server"
	// Error messages are English; else they are translated.
	EnglishMessages Assumption = "english-messages"

	// An issue's expand=transitions.fields gives the screens' fields; else only the transitions.
	TransitionFieldsOnGet Assumption = "transition-fields-on-get"
	// An issue embeds its oldest comments, on Cloud 100, or 20 in a search; else its newest 20.
	OldestCommentsEmbedded Assumption = "oldest-comments-embedded"
	// An issue embeds 100 changelog entries on Cloud, newest first, and all on Data Center, oldest first; else the
	// newest 40, in the other order.
	LongChangelogEmbedded Assumption = "long-changelog-embedded"
	// A Data Center search page holds up to 1,000 issues; else 100.
	LongSearchPages Assumption = "long-search-pages"
	// Data Center refuses JQL that names an unknown key; else that key matches nothing.
	UnknownKeyRefused Assumption = "unknown-key-refused"

	// Updating or deleting a comment, a remote link, a worklog and an agile move change `updated`; else not.
	SideWritesMoveUpdated Assumption = "side-writes-move-updated"
	// Adding or deleting a link changes `updated` at both ends; else at the inward one only.
	LinksMoveBothEnds Assumption = "links-move-both-ends"
	// Setting a property alone leaves `updated`; else it changes it.
	PropertyLeavesUpdated Assumption = "property-leaves-updated"
	// A transition's properties are dropped; else they are kept.
	TransitionDropsProperties Assumption = "transition-drops-properties"
	// An edit that changes nothing makes no changelog entry; else its history metadata makes one with no items.
	IdleEditLeavesNoHistory Assumption = "idle-edit-leaves-no-history"
	// An edit's properties and fields are stored together; else the properties stay when the fields are refused.
	EditIsAtomic Assumption = "edit-is-atomic"
	// History metadata is kept when an edit only adds a link; else it is lost.
	LinkEditKeepsHistory Assumption = "link-edit-keeps-history"

	// sd.public.comment means nothing outside a service desk; else it makes the comment internal there too.
	InternalOnlyOnServiceDesk Assumption = "internal-only-on-service-desk"
	// Data Center refuses to edit a field that is off the screen; else it ignores screens, as Cloud does.
	EditHonoursScreens Assumption = "edit-honours-screens"
	// Data Center refuses a change of parent; else it answers 204 and ignores it.
	ParentChangeRefused Assumption = "parent-change-refused"
	// New keys follow one another; else each create through the API skips a number.
	DenseKeys Assumption = "dense-keys"
	// timeSpent is reworded, 90m to 1h 30m; else it is kept as it was sent.
	TimeSpentReworded Assumption = "time-spent-reworded"
	// A worklog's start must be in Jira's own form; else RFC 3339 serves too.
	StrictStarted Assumption = "strict-started"
	// Asking a kanban board for sprints is a 400; else an empty page.
	KanbanRefusesSprints Assumption = "kanban-refuses-sprints"
	// A null Sprint moves the issue to the backlog; else it is refused.
	NullSprintIsBacklog Assumption = "null-sprint-is-backlog"
	// Data Center writes sprints as Java strings; else as objects.
	SprintsAsStrings Assumption = "sprints-as-strings"
	// A cascading select's child may be given by value; else by id only.
	ChildByValue Assumption = "child-by-value"
	// A group may be given by name; else Cloud wants its groupId.
	GroupByName Assumption = "group-by-name"
	// null clears a list; else only [] does.
	NullClearsLists Assumption = "null-clears-lists"
	// Labels come back sorted; else in the order given.
	LabelsSorted Assumption = "labels-sorted"
	// A summary is one line, and a label has no spaces and at most 255 characters; else they are taken as they come.
	StrictShortText Assumption = "strict-short-text"
	// An issue holds 10,000 worklogs and 2,000 links; else any number.
	WorklogsAndLinksCapped Assumption = "worklogs-and-links-capped"

	// A second attachment of one name keeps it; else Cloud adds the file's media id to it.
	AttachmentNamesKept Assumption = "attachment-names-kept"
	// Cloud deletes an attachment when an edit of a comment drops its image; else it keeps it.
	LostImagesAreDeleted Assumption = "lost-images-are-deleted"

	// Storing ADF reorders marks, drops link titles and empty members, and refreshes mentions; else it only adds ids
	// and merges text.
	ADFRewritten Assumption = "adf-rewritten"
	// A list item must start with a paragraph or media; else with any block that it may hold.
	ListItemsStartWithParagraph Assumption = "list-items-start-with-paragraph"
	// Stored wiki text is trimmed; else it is kept whole, with CRLF line ends.
	WikiTrimmed Assumption = "wiki-trimmed"
)

func (s *Site) assumes(a Assumption) bool {
	return s.options.Contrary == slices.Contains(s.options.Flip, a)
}
