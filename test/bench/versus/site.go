package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/planledger/planledger/connectors/jira/simulator"
	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/test/bench/lab"
)

const slowRequest = 100 * time.Millisecond

// site is a simulated Jira behind TLS and a delay, and a new ledger that is set up for it.
type site struct {
	*simulator.Server
	distant *lab.Distant
	home    lab.Home
	// planning is how much of the last triage went on its plan.
	planning time.Duration
}

// withSite runs a measurement on a site of its own. limits may be nil.
func (c *contest) withSite(ctx context.Context, kind simulator.Deployment, roundTrip time.Duration, limits *cloudLimits, use func(*site) error) (err error) {
	s := &site{Server: simulator.Start(simulator.Options{Deployment: kind, IssueWriteLimit: limits != nil})}
	defer s.Close()
	if s.home, err = lab.NewHome(c.program); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.home.Close()) }()
	var handler http.Handler = s.Site
	if limits != nil {
		limits.next, handler = handler, limits
	}
	if s.distant, err = lab.NewDistant(ctx, handler, roundTrip, filepath.Join(s.home.Dir, "site.pem")); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.distant.Close()) }()
	s.home = s.home.WithJira(s.Server)
	s.home.Program = s.home.With("JIRA_BASE_URL="+s.distant.URL, "SSL_CERT_FILE="+s.distant.Authority)
	if _, err := s.home.Run(ctx, "status"); err != nil { // It starts the host.
		return err
	}
	return use(s)
}

// peer is another client's program, with its settings and caches in the site's folder.
func (s *site) peer(path string, env ...string) lab.Program {
	return lab.Program{Path: path}.Without(func(name string) bool { return name != "PATH" }).
		With("HOME="+s.home.Dir, "SSL_CERT_FILE="+s.distant.Authority, "JIRA_API_TOKEN="+simulator.Token).With(env...)
}

func (s *site) jr(path string) lab.Program {
	return s.peer(path, "JIRA_SITE="+s.distant.URL, "JIRA_EMAIL="+s.Email)
}

func (s *site) issues(n int) []string {
	keys := make([]string, n)
	for i := range keys {
		keys[i] = s.Add(simulator.Seed{Project: "ENG", Summary: "Checkout fails"})
	}
	return keys
}

// The triage gives each issue this comment, assignee and status.
const (
	triageComment  = "Triaged."
	triageAssignee = "Dana Whitfield"
	triageStatus   = "In Progress"
)

// triage plans and applies one change set, as two whole processes.
func (s *site) triage(ctx context.Context, keys []string) error {
	var steps strings.Builder
	for _, key := range keys {
		fmt.Fprintf(&steps, "- {operation: comment.add, key: %s, input: {text: %s}}\n", key, triageComment)
		fmt.Fprintf(&steps, "- {operation: assignee.update, key: %s, input: {assignee: %s}}\n", key, triageAssignee)
		fmt.Fprintf(&steps, "- {operation: status.transition, key: %s, input: {status: %s}}\n", key, triageStatus)
	}
	file := filepath.Join(s.home.Dir, "triage.yaml")
	if err := os.WriteFile(file, []byte(steps.String()), 0o600); err != nil {
		return err
	}
	began := time.Now()
	set, _, err := lab.RunJSON[lab.Planned](ctx, s.home.Program, "plan", file)
	if s.planning = time.Since(began); err == nil {
		set, _, err = lab.RunJSON[lab.Planned](ctx, s.home.Program, "apply", set.PlanID)
	}
	if err == nil && set.Status != string(ledger.Applied) {
		err = fmt.Errorf("the set is %s", set.Status)
	}
	return err
}

// timeTriage times one way to triage n new issues, and holds it to the simulator's record.
func (s *site) timeTriage(ctx context.Context, n int, triage func(context.Context, []string) error) (seconds float64, err error) {
	keys := s.issues(n)
	s.Faults.Reset()
	began := time.Now()
	if err := triage(ctx, keys); err != nil {
		return 0, err
	}
	seconds = time.Since(began).Seconds()
	for _, key := range keys {
		if is := s.Issue(key); len(is.Comments) != 1 || is.Assignee == "" || is.Status != triageStatus {
			return 0, fmt.Errorf("%s has %d comments, the assignee %q and the status %s", key, len(is.Comments), is.Assignee, is.Status)
		}
	}
	return seconds, nil
}
