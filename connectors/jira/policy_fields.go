package jira

import (
	"slices"

	"github.com/planledger/planledger/ledger"
)

// editedFields are the system fields that a create, an edit and a transition can all set.
func editedFields() []string {
	return []string{
		summaryField, "priority", "labels", "components", "fixVersions", "dueDate",
		affectsField, environmentField, reporterField, originalField, remainingField,
	}
}

// PolicyFields lists the system fields that an operation can write, as a policy's
// rules name them, and says whether it can write custom fields too.
func PolicyFields(operation string) (fields []string, custom bool) {
	edited := append(editedFields(), parentField)
	switch operation {
	case "comment.add", "comment.update", "comment.delete":
		return []string{commentField}, false
	case "field.update":
		return edited, true
	case createName:
		return slices.Concat(edited, []string{issueTypeField, descriptionField, assigneeField}), true
	case "status.transition":
		return append(screenFields(), ledger.StatusField, commentField), true
	case "assignee.update":
		return []string{assigneeField}, false
	case "description.update":
		return []string{descriptionField}, false
	case "link.add", "link.remove":
		return []string{linkField}, false
	case addAttachmentName, "attachment.delete":
		return []string{attachmentField}, false
	case "worklog.add":
		return []string{"worklog"}, false
	case "sprint.move", "sprint.create", "sprint.start", "sprint.close":
		return []string{sprintField}, false
	case "version.create", "version.release":
		return []string{versionField}, false
	case "watcher.add", "watcher.remove":
		return []string{watcherField}, false
	case "issue.rank":
		return []string{rankField}, false
	}
	return nil, false
}
