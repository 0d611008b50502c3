package main

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/planledger/planledger/connectors"
	"github.com/planledger/planledger/connectors/azuredevops"
	adosim "github.com/planledger/planledger/connectors/azuredevops/simulator"
	"github.com/planledger/planledger/connectors/fault"
	"github.com/planledger/planledger/connectors/jira"
	jirasim "github.com/planledger/planledger/connectors/jira/simulator"
	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/test/chaos/judge"
)

// sites are the simulators of a run.
type sites struct {
	jira *jirasim.Server
	ado  *adosim.Server
	// groundwork is how many of Jira's writes came before the run.
	groundwork int

	mu sync.Mutex
	// reads are the times at which the program's processes asked for each issue.
	reads map[string][]time.Time
}

// projects has the one that is seeded, and then those for new issues. The look for a lost create reads all
// of its project's new issues, so each takes only a few.
func projects() []string {
	keys := []string{"ENG"}
	for letter := 'A'; letter <= 'T'; letter++ {
		keys = append(keys, "NEW"+string(letter))
	}
	return keys
}

func startSites(o options) *sites {
	// The promises assume a site that stores a write within the settling time or never. On a busy machine, only
	// a time-out makes that true.
	j := jirasim.Options{Setup: jirasim.SampleSetup(), Contrary: o.contrary, SearchLag: 500 * time.Millisecond, WriteTimeout: settleTime - time.Second}
	workflow := &j.Setup.Projects[0].Workflow
	for _, status := range ownStatuses() {
		workflow.Statuses = append(workflow.Statuses, jirasim.Status{Name: status.stored, Category: "indeterminate"})
	}
	addScreenedMove(workflow)
	for _, key := range projects()[1:] {
		project := j.Setup.Projects[0]
		project.Key, project.Name = key, key
		j.Setup.Projects = append(j.Setup.Projects, project)
	}
	var a adosim.Options
	if o.dataCenter {
		j.Deployment, j.ContextPath = jirasim.DataCenter, "/jira"
	}
	if o.contrary {
		a.Contrary = adosim.AllContrary()
	}
	return &sites{jira: jirasim.Start(j), ado: adosim.Start(a), reads: map[string][]time.Time{}}
}

func (s *sites) close() {
	s.jira.Close()
	s.ado.Close()
}

// environ sets a process up for both sites. Its Jira token is its own, which tells the schedule who sent a request.
func (s *sites) environ(token string) []string {
	s.jira.AddCredential(jirasim.Credential{Token: token, User: "alex"})
	return []string{
		"JIRA_BASE_URL=" + s.jira.URL, "JIRA_EMAIL=" + s.jira.Email,
		"JIRA_API_TOKEN=" + token, "JIRA_PROJECTS=" + strings.Join(projects(), ","),
		"ADO_ORGANIZATION=" + s.ado.URL, "ADO_PROJECT=" + adosim.DefaultProject,
		"AZURE_DEVOPS_EXT_PAT=" + adosim.DefaultToken,
	}
}

// ownAgent tells the run's own reads from those of the processes under test.
const ownAgent = "chaos-planner"

// drivers reach the sites from this process.
func (s *sites) drivers() ledger.Drivers {
	return ledger.Drivers{
		{Name: jira.Name, Operations: jira.Operations(), Open: sync.OnceValues(func() (ledger.Connector, error) {
			return jira.New(jira.Config{BaseURL: s.jira.URL, Email: s.jira.Email, Token: jirasim.Token, Projects: projects(), UserAgent: ownAgent})
		})},
		{Name: azuredevops.DriverName, Operations: azuredevops.Operations(), Open: sync.OnceValues(func() (ledger.Connector, error) {
			return azuredevops.New(azuredevops.Config{Organization: s.ado.URL, Project: adosim.DefaultProject, Access: connectors.Access{Token: adosim.DefaultToken}})
		})},
	}
}

func (s *sites) dropMarkers(drop bool) {
	s.jira.DropMarkers(drop)
	s.ado.Configure(func(o *adosim.Options) { o.DropMarkers = drop })
}

func nonce(n int) string { return fmt.Sprintf("nonce%07d", n) }

// The things that stand in for a nonce, each of which one task alone writes with no nonce.
const (
	anIssue  = "issue"
	aComment = "comment"
	aLink    = "issueLink"
	aPage    = "remotelink"
	aBuild   = "builds"
	// aMove follows an issue, so that a set can both assign and move it.
	aMove = "/transitions"
)

const aPipeline = "pipeline"

func thing(sort string, id int) string { return sort + "/" + strconv.Itoa(id) }

var (
	noncePattern = regexp.MustCompile(`nonce\d{7}`)
	thingInPath  = regexp.MustCompile(`(issue|attachment|comment|issueLink|remotelink|builds)/\d+(/transitions)?|sprint/\d+$`)
	issueRead    = regexp.MustCompile(`issue/\d+$`)
	issueInBody  = regexp.MustCompile(`(?:"issues":\["|"inwardIssue":\{"id":")(\d+)`)
)

// keyOf gives the task that a write belongs to. An appended description holds earlier nonces before its own.
func keyOf(path, body string) string {
	for _, found := range [][]string{noncePattern.FindAllString(body, -1), thingInPath.FindAllString(path, -1)} {
		if len(found) > 0 {
			return found[len(found)-1]
		}
	}
	if m := issueInBody.FindStringSubmatch(body); m != nil {
		return anIssue + "/" + m[1]
	}
	return path
}

func (s *sites) noteRead(request fault.Request) {
	if issue := issueRead.FindString(request.Path); issue != "" && !request.Write {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.reads[issue] = append(s.reads[issue], request.Began)
	}
}

// stored is a write as the judge sees it, and the key of what it made, if it is a create.
type stored struct {
	judge.Write
	made string
}

// record gives what the simulators have stored in the run.
func (s *sites) record() []stored {
	var all []stored
	add := func(path, payload string, dropped bool, began, at time.Time) *stored {
		marked := !dropped && strings.Contains(payload, "planledger")
		all = append(all, stored{Write: judge.Write{Key: keyOf(path, payload), Payload: payload, Began: began, Stored: at, Marked: marked}})
		return &all[len(all)-1]
	}
	for _, w := range s.jira.Writes()[s.groundwork:] {
		entry := add(w.Path, w.Payload, w.MarkersDropped, w.Began, w.Stored)
		if entry.Watches = thing(anIssue, w.IssueID); w.IssueID == 0 {
			entry.Watches = thing(string(w.Kind), w.ObjectID)
		}
		if entry.Targets = []string{entry.Watches}; w.OtherID != 0 {
			entry.Targets = append(entry.Targets, thing(anIssue, w.OtherID))
		}
		if w.Kind == jirasim.IssueCreate {
			entry.made = w.IssueKey
		}
	}
	for _, w := range s.ado.Writes() {
		entry := add(thing(aBuild, w.Build), w.Payload, w.MarkersDropped, w.Began, w.Stored)
		if entry.Targets = []string{thing(aBuild, w.Build)}; w.Kind == adosim.Queue {
			entry.made, entry.Watches = strconv.Itoa(w.Build), thing(aPipeline, w.Pipeline)
		}
	}
	return all
}

func (s *sites) injectors() []*fault.Injector { return []*fault.Injector{s.jira.Faults, s.ado.Faults} }
