// Package jira is the ledger's connector for Jira Cloud and Data Center. Each operation is one file that meets the
// write interface, and a line in the table of operations; the rest is the path that they all take.
package jira

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/planledger/planledger/connectors"
	read "github.com/planledger/planledger/connectors/jira/internal/reads"
	"github.com/planledger/planledger/connectors/jira/internal/rest"
	"github.com/planledger/planledger/connectors/transport"
	"github.com/planledger/planledger/ledger"
)

// Name is the driver's name, which plans record.
const Name = "jira"

// derivation is raised whenever a basis would derive anything else, a change in package markup included.
const derivation = 2

// Config names a site, how to sign in to it, and where writes may go.
type Config struct {
	BaseURL string
	// Email is set for Cloud. Without it, Token is a Data Center bearer token.
	Email string
	Token string
	// Projects are the keys of the projects that may be written.
	Projects []string
	// AllowHTTP lists the hosts, other than loopback, that may be reached without TLS.
	AllowHTTP []string
	// GatewayURL stands for Atlassian's gateway, which scoped tokens need.
	GatewayURL string
	UserAgent  string
	// Backoff is the pause before a read's first retry, if not the transport's own.
	Backoff time.Duration
}

// Connector reads and writes one Jira site. It is a [ledger.Connector], a [ledger.Undoer] and a [ledger.Adopter].
type Connector struct {
	*read.Reader
	client   *rest.Client
	projects []string
	recent   atomic.Pointer[lookups]
	// sightings has, by plan id, the *sighting that a step has left for the next.
	sightings sync.Map
	readBacks readBacks
}

// New checks the settings. It asks no remote.
func New(cfg Config) (*Connector, error) {
	access := connectors.Access{Token: cfg.Token, AllowHTTP: cfg.AllowHTTP, UserAgent: cfg.UserAgent}
	return open(connectors.Site[Config]{Settings: cfg, Access: access})
}

func open(site connectors.Site[Config]) (*Connector, error) {
	cfg := site.Settings
	client, err := rest.New(rest.Config{
		BaseURL: cfg.BaseURL, Email: cfg.Email, Access: site.Access, GatewayURL: cfg.GatewayURL, Backoff: cfg.Backoff,
	})
	if err != nil {
		return nil, err
	}
	c := &Connector{Reader: read.New(client), client: client}
	for _, project := range cfg.Projects {
		if project = strings.ToUpper(strings.TrimSpace(project)); project != "" && !slices.Contains(c.projects, project) {
			c.projects = append(c.projects, project)
		}
	}
	return c, nil
}

// Close drops the idle connections.
func (c *Connector) Close() { c.client.Close() }

// Site is the site's canonical base URL.
func (c *Connector) Site() string { return c.client.Site() }

// Derivation is the version of Derive.
func (c *Connector) Derivation() int { return derivation }

// Parse checks an intent's shape and gives its canonical form.
func (c *Connector) Parse(intent ledger.Intent) (ledger.Intent, error) {
	_, intent, err := c.parse(intent)
	return intent, err
}

// Derive gives the request, preview and facts that follow from a basis.
func (c *Connector) Derive(basis ledger.Basis, fields []string) (ledger.Derived, error) {
	d, err := c.draft(basis)
	if err != nil {
		return ledger.Derived{}, err
	}
	if err := d.derive(fields); err != nil {
		return ledger.Derived{}, err
	}
	return d.Derived, nil
}

// Send derives the request once more, with the marker and with the issue that each "@name" now stands for, and sends it.
func (c *Connector) Send(ctx context.Context, a *ledger.Attempt) (ledger.JSON, error) {
	s, err := c.attempt(ctx, a)
	if err == nil {
		err = s.derive(a.Scope.Fields)
	}
	if err == nil {
		err = s.supplyText()
	}
	if err != nil {
		return nil, transport.Unwritten(err)
	}
	if upload, ok := s.write.(*addAttachment); ok {
		return upload.send(ctx, s)
	}
	reply, err := c.client.Write(ctx, s.Request, issueOf(a), a.Deadline)
	if err == nil && s.Facts.Creates && createdBy(reply) == nil {
		return nil, ledger.Errorf(ledger.RemoteUnavailable, "Jira's reply does not name the new issue").WithHint("Run `planledger reconcile`.")
	}
	return reply, err
}

// Verify makes the receipt of a write that was answered with a success. Jira's empty answer stands only while nothing can
// be read back, and only with Jira's own headers.
func (c *Connector) Verify(ctx context.Context, a *ledger.Attempt, reply ledger.JSON) ledger.Receipt {
	s, err := c.derived(ctx, a)
	if err != nil {
		return ledger.Receipt{Unproven: "the write was answered with a success, but could not be read back: " + ledger.AsError(err).Message}
	}
	r := s.write.verify(ctx, s, reply)
	if unread := r.Note != "" && len(r.Differences) == 0; !s.proven && !r.Verified && !r.MarkerSeen && (!unread || string(reply) != rest.Acknowledged) {
		r.Unproven = unproven
	}
	return r
}

// Undo gives the write that takes an applied plan back.
func (c *Connector) Undo(plan *ledger.Plan, receipt *ledger.Receipt) (ledger.Reversal, error) {
	return c.undo(plan, receipt, nil)
}

// undo takes back only the named fields of an edit, if any are named.
func (c *Connector) undo(plan *ledger.Plan, receipt *ledger.Receipt, only []string) (ledger.Reversal, error) {
	d, err := c.draft(plan.Basis)
	if err == nil {
		err = c.bindAsSent(d, receipt)
	}
	if err != nil {
		return ledger.Reversal{}, err
	}
	if d.recall(plan); only != nil {
		d.settings = slices.DeleteFunc(d.settings, func(s setting) bool { return !slices.Contains(only, s.label()) })
		d.Facts.Replaces = slices.DeleteFunc(d.Facts.Replaces, func(label string) bool { return !slices.Contains(only, label) })
	}
	reversal, err := d.write.undo(d, receipt)
	if err != nil {
		return reversal, err
	}
	if reversal.Intent.Key = receipt.Key; receipt.Key == "" {
		reversal.Intent.Key = d.target(0).Key
	}
	if _, keyless := d.write.(projectWrite); keyless {
		reversal.Intent.Key = ""
	}
	reversal.Intent, err = c.Parse(reversal.Intent)
	_, edit := d.write.(*updateFields)
	if edit && len(d.Facts.Replaces) == 0 {
		// Equal edits of a list decide whether the same items are there.
		reversal.Subject = reversal.Intent.Key + " " + string(reversal.Intent.Input)
	}
	if d.sentText() != nil {
		reversal.Texts = slices.Collect(maps.Keys(reversal.Expect))
	}
	for _, s := range d.settings {
		if s.field.Kind == richKind {
			reversal.Texts = append(reversal.Texts, s.label())
		}
		if edit {
			reversal.Fields = append(reversal.Fields, s.label())
			reversal.Only = func(fields []string) (ledger.Reversal, error) { return c.undo(plan, receipt, fields) }
		}
	}
	reversal.Intact = d.textsIntact(receipt)
	return reversal, err
}

// issueOf is the id of the issue that an attempt writes, or "" for a create.
func issueOf(a *ledger.Attempt) string {
	if len(a.Plan.Targets) == 0 {
		return ""
	}
	return bind(a.Plan.Targets[0], a.Bound).ID
}

func bind(target ledger.Target, bound map[string]ledger.Target) ledger.Target {
	if made, ok := bound[target.ID]; ok && ledger.IsRef(target.ID) {
		return made
	}
	return target
}

func (c *Connector) inScope(project string) error {
	switch {
	case len(c.projects) == 0:
		return ledger.Errorf(ledger.ScopeViolation, "no Jira project is bound, so nothing may be written").
			WithHint("Ask a person to name the projects that may be written, with `planledger setup` or in JIRA_PROJECTS. " +
				"If they are set, a .planledger.yaml in this folder or above narrows them to none: ask its owner.")
	case !slices.Contains(c.projects, project):
		return ledger.Errorf(ledger.ScopeViolation, "project %s is not bound: only %s may be written", project, strings.Join(c.projects, ", ")).
			WithHint("Check the key. If it is right, ask a person to add %s to the projects (`planledger setup` or JIRA_PROJECTS), "+
				"and to any .planledger.yaml that narrows them.", project)
	}
	return nil
}
