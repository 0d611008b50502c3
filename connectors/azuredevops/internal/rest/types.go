package rest

import (
	"strings"
	"time"

	"github.com/planledger/planledger/ledger"
)

// A build's or a record's progress, and its results.
const (
	Pending    = "pending"
	InProgress = "inProgress"
	Completed  = "completed"
	Cancelling = "cancelling"

	Succeeded           = "succeeded"
	SucceededWithIssues = "succeededWithIssues"
	PartiallySucceeded  = "partiallySucceeded"
	Failed              = "failed"
	Canceled            = "canceled"
	Abandoned           = "abandoned"
	Skipped             = "skipped"
)

// Time is a moment as the server writes it. Null, and the zone-less
// 0001-01-01T00:00:00 that stands for "never", are both the zero time.
type Time struct{ time.Time }

// UnmarshalJSON reads a time with no zone as UTC.
func (t *Time) UnmarshalJSON(data []byte) (err error) {
	text := strings.Trim(string(data), `"`)
	if text == "null" || text == "" {
		return nil
	}
	if t.Time, err = time.Parse(time.RFC3339, text); err != nil {
		t.Time, err = time.Parse(time.RFC3339, text+"Z")
	}
	t.Time = t.UTC().Truncate(time.Millisecond)
	return err
}

// Named is a project, or any other thing with a GUID and a name.
type Named struct {
	ID   string `json:"id"`
	Name string `json:"name"`
}

// Identity is a person or a service account.
type Identity struct {
	ID                  string `json:"id"`
	DisplayName         string `json:"displayName"`
	ProviderDisplayName string `json:"providerDisplayName"`
}

// Definition is a pipeline, as the Build API has it. Lists leave out its
// process, repository and variables.
type Definition struct {
	ID          int    `json:"id"`
	Name        string `json:"name"`
	Path        string `json:"path"`
	Revision    int    `json:"revision"`
	QueueStatus string `json:"queueStatus"`
	Project     Named  `json:"project"`
	Process     struct {
		Type int `json:"type"`
	} `json:"process"`
	Repository Repository          `json:"repository"`
	Variables  map[string]Variable `json:"variables"`
	// VariableGroups are the groups that are linked outside the YAML.
	VariableGroups []struct {
		Variables map[string]Variable `json:"variables"`
	} `json:"variableGroups"`
}

// IsYAML tells a YAML pipeline from a classic one.
func (d *Definition) IsYAML() bool { return d.Process.Type == 2 }

// FullName is the name after its folder, which tells apart equal names.
func (d *Definition) FullName() string {
	return strings.TrimPrefix(strings.Trim(strings.ReplaceAll(d.Path, `\`, "/"), "/")+"/"+d.Name, "/")
}

// Variable finds a variable by name, in any case. It is secret if any group says so.
func (d *Definition) Variable(name string) Variable {
	var found Variable
	look := func(variables map[string]Variable) {
		for declared, v := range variables {
			if strings.EqualFold(declared, strings.TrimSpace(name)) {
				found.IsSecret, found.AllowOverride = found.IsSecret || v.IsSecret, found.AllowOverride || v.AllowOverride
				found.Value = v.Value
			}
		}
	}
	look(d.Variables)
	for _, group := range d.VariableGroups {
		look(group.Variables)
	}
	return found
}

// Repository holds a pipeline's source.
type Repository struct {
	ID            string `json:"id"`
	Type          string `json:"type"`
	DefaultBranch string `json:"defaultBranch"`
}

// The repository types that are treated apart.
const (
	AzureRepos = "TfsGit"
	TFVC       = "TfsVersionControl"
)

// Variable is a pipeline's variable, or a value given for one.
type Variable struct {
	Value         string `json:"value"`
	IsSecret      bool   `json:"isSecret,omitempty"`
	AllowOverride bool   `json:"allowOverride,omitempty"`
}

// Build is a run, as the Build API has it.
type Build struct {
	ID            int        `json:"id"`
	BuildNumber   string     `json:"buildNumber"`
	Status        string     `json:"status"`
	Result        string     `json:"result"`
	Reason        string     `json:"reason"`
	QueueTime     Time       `json:"queueTime"`
	StartTime     Time       `json:"startTime"`
	FinishTime    Time       `json:"finishTime"`
	Definition    Definition `json:"definition"`
	Project       Named      `json:"project"`
	SourceBranch  string     `json:"sourceBranch"`
	SourceVersion string     `json:"sourceVersion"`
	RequestedFor  Identity   `json:"requestedFor"`
	// Parameters holds the variables, as a JSON object inside a string.
	Parameters         string          `json:"parameters"`
	TemplateParameters map[string]Text `json:"templateParameters"`
	TriggerInfo        map[string]Text `json:"triggerInfo"`
	Properties         map[string]Text `json:"properties"`
	ValidationResults  []Validation    `json:"validationResults"`
}

// Variables are those that the build was queued with. A secret one is empty.
func (b *Build) Variables() (variables map[string]Text) {
	_ = ledger.Unmarshal([]byte(b.Parameters), &variables) // absent where there are none
	return variables
}

// Text is a value that the server may write as a string, as another JSON value,
// or wrapped as {"$type", "$value"}.
type Text string

// UnmarshalJSON keeps any other value as its JSON text.
func (t *Text) UnmarshalJSON(data []byte) error {
	var text string
	var wrapped struct {
		Value *ledger.JSON `json:"$value"`
	}
	if ledger.Unmarshal(data, &wrapped) == nil && wrapped.Value != nil {
		data = *wrapped.Value
	}
	if ledger.Unmarshal(data, &text) != nil {
		text = string(data)
	}
	*t = Text(text)
	return nil
}

// Validation is one of the server's remarks on a request to run.
type Validation struct {
	Result  string `json:"result"`
	Message string `json:"message"`
}

// Run is a run, as the Pipelines API has it.
type Run struct {
	ID           int    `json:"id"`
	Name         string `json:"name"`
	State        string `json:"state"`
	Result       string `json:"result"`
	CreatedDate  Time   `json:"createdDate"`
	FinishedDate Time   `json:"finishedDate"`
	Pipeline     struct {
		ID       int    `json:"id"`
		Name     string `json:"name"`
		Folder   string `json:"folder"`
		Revision int    `json:"revision"`
	} `json:"pipeline"`
	Resources          Resources           `json:"resources"`
	TemplateParameters map[string]Text     `json:"templateParameters"`
	Variables          map[string]Variable `json:"variables"`
}

// Resources are what a run checks out.
type Resources struct {
	Repositories struct {
		Self struct {
			RefName string `json:"refName,omitempty"`
			Version string `json:"version,omitempty"`
		} `json:"self"`
	} `json:"repositories"`
}

// RunParameters ask the Pipelines API for a run, or for its preview.
type RunParameters struct {
	PreviewRun         bool                `json:"previewRun,omitempty"`
	Resources          Resources           `json:"resources"`
	TemplateParameters map[string]string   `json:"templateParameters,omitempty"`
	Variables          map[string]Variable `json:"variables,omitempty"`
}

// BuildParameters ask the Build API for a run.
type BuildParameters struct {
	Definition struct {
		ID       int `json:"id"`
		Revision int `json:"revision"`
	} `json:"definition"`
	SourceBranch       string            `json:"sourceBranch,omitempty"`
	SourceVersion      string            `json:"sourceVersion,omitempty"`
	Parameters         string            `json:"parameters,omitempty"`
	TemplateParameters map[string]string `json:"templateParameters,omitempty"`
	TriggerInfo        map[string]string `json:"triggerInfo,omitempty"`
	Properties         map[string]string `json:"properties,omitempty"`
}

// Record is one stage, phase, job, task or check of a timeline.
type Record struct {
	ID         string `json:"id"`
	ParentID   string `json:"parentId"`
	Type       string `json:"type"`
	Name       string `json:"name"`
	Identifier string `json:"identifier"`
	Order      int    `json:"order"`
	State      string `json:"state"`
	Result     string `json:"result"`
	Attempt    int    `json:"attempt"`
	StartTime  Time   `json:"startTime"`
	FinishTime Time   `json:"finishTime"`
	// Log has the id 0 where there is none.
	Log    Log     `json:"log"`
	Issues []Issue `json:"issues"`
}

// Issue is an error or a warning on a record.
type Issue struct {
	Type    string `json:"type"`
	Message string `json:"message"`
}

// Log is an entry of a build's list of logs.
type Log struct {
	ID        int `json:"id"`
	LineCount int `json:"lineCount"`
}

// Artifact is a folder that a build published.
type Artifact struct {
	Name     string `json:"name"`
	Resource struct {
		Type       string `json:"type"`
		Properties struct {
			Size Text `json:"artifactsize"`
		} `json:"properties"`
	} `json:"resource"`
}

// The artifact types that can be downloaded.
const (
	ContainerArtifact = "Container"
	PipelineArtifact  = "PipelineArtifact"
)

// TestRun is one batch of test results that a build published.
type TestRun struct {
	ID              int        `json:"id"`
	TotalTests      int        `json:"totalTests"`
	PassedTests     int        `json:"passedTests"`
	UnanalyzedTests int        `json:"unanalyzedTests"`
	Source          JobAttempt `json:"pipelineReference"`
}

// JobAttempt names one attempt of a job, by the names in the YAML.
type JobAttempt struct {
	Stage struct {
		Name    string `json:"stageName"`
		Attempt int    `json:"attempt"`
	} `json:"stageReference"`
	Phase struct {
		Name    string `json:"phaseName"`
		Attempt int    `json:"attempt"`
	} `json:"phaseReference"`
	Job struct {
		Name    string `json:"jobName"`
		Attempt int    `json:"attempt"`
	} `json:"jobReference"`
}

// TestResult is one test's outcome.
type TestResult struct {
	Title        string `json:"testCaseTitle"`
	Name         string `json:"automatedTestName"`
	ErrorMessage string `json:"errorMessage"`
	StackTrace   string `json:"stackTrace"`
}
