package cli

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/planledger/planledger/commands/internal/app"
	"github.com/planledger/planledger/internal/terminal"
	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/audit"
)

// screenEvents is how many events a terminal gets, unless --limit says.
const screenEvents = 200

func eventFlags() []Flag {
	return []Flag{
		textFlag("key", "only events on the issue with this `KEY`, URL or numeric id"),
		textFlag("site", "only events on this `SITE`, by its name or base URL"),
		textFlag("project", "only events in this `PROJECT`"),
		textFlag("plan", "only events of the plan, or of the change set and its steps, with this `ID`"),
		textFlag("actor", "only events by this `ACTOR` or label"),
		textFlag("operation", "only events of plans and refusals of this `OPERATION`"),
		listFlag("state", "only events that put a plan in this `STATE`"),
		listFlag("type", "only events of this `TYPE`, such as plan-approved or policy-denied"),
		textFlag("since", "only events since a `TIME`, such as 2h, yesterday or 2026-03-01"),
		textFlag("until", "only events until a `TIME`"),
		textFlag("contains", "only events that contain this `TEXT`"),
		intFlag("after", 0, "only events after this `POSITION`"),
	}
}

func (c *Call) logRequest() (app.LogRequest, error) {
	r := app.LogRequest{
		ListRequest: app.ListRequest{
			Key: c.String("key"), Site: c.String("site"), Set: c.String("plan"),
			Actor: c.String("actor"), Operation: c.String("operation"),
			States: c.Strings("state"), Since: c.String("since"), Until: c.String("until"), Text: c.String("contains"),
		},
		Project: c.String("project"), Types: c.Strings("type"), After: uint64(max(c.Int("after"), 0)),
	}
	if r.Set != "" {
		id, err := c.App.Queries.ID(c.Ctx, r.Set)
		if err != nil {
			return r, err
		}
		r.Set = string(id)
	}
	for _, arg := range c.Args {
		field := &r.Key
		if _, err := ledger.ParseID(arg); err == nil {
			field = &r.Set
		}
		if *field != "" {
			return r, c.Usage("give %s as an argument or as a flag, and not both", arg)
		}
		*field = arg
	}
	return r, nil
}

func auditLogCommand() Command {
	return Command{
		Name: "audit log", Args: "[KEY]",
		Summary: "show who did what, oldest first",
		Doc: "The argument is an issue's key, URL or numeric id, or a plan's id. An issue that has moved keeps its history. " +
			"Refusals by policy, approvals, changes of policy and downloads are events too.\n\n" +
			fmt.Sprintf("A terminal gets the newest %d events as text. A pipe gets them all, as JSON Lines.", screenEvents),
		Flags: append(eventFlags(),
			intFlag("limit", 0, "only the newest `N` events; 0 is all"),
			boolFlag("follow", "go on showing new events, until interrupted")),
		Examples: []string{
			`planledger audit log ENG-42 --since "last week"`,
			"planledger audit log --type plan-approved --actor ana",
			"planledger audit log --limit 10 --follow",
		},
		Run: auditLog,
	}
}

func auditLog(c *Call) error {
	r, err := c.logRequest()
	if err != nil {
		return err
	}
	out := bufio.NewWriterSize(c.Streams.Out, 1<<16)
	r.Limit, r.Follow, r.CaughtUp = c.Int("limit"), c.Bool("follow"), out.Flush
	if r.Limit < 0 {
		return c.Usage("--limit cannot be negative")
	} else if !c.JSON && c.Streams.OutScreen.Terminal && !c.IsSet("limit") {
		r.Limit = screenEvents
	}
	events, describer, err := c.App.Queries.Log(r)
	if err != nil {
		return err
	}
	w, count := terminal.NewWriter(out, c.Streams.OutScreen), 0
	severalSites := c.App.Drivers.Several("")
	err = events(c.Ctx, func(data []byte) error {
		count++
		if c.JSON {
			c.printed = true
			_, _ = out.Write(terminal.EscapeJSON(data)) // The next write gives its error.
			return out.WriteByte('\n')
		}
		line, err := describer.Line(c.Ctx, data)
		if err != nil {
			return err
		}
		writeAuditLine(w, line, severalSites)
		return w.Err()
	})
	if err = errors.Join(err, out.Flush()); err == nil && !r.Follow {
		if count == 0 && !c.JSON {
			c.Stderr.Printf("No events match.\n")
		} else if count > 0 && count == r.Limit {
			c.Stderr.Printf("These are the newest %d events. For all of them, add --limit 0.\n", count)
		}
	}
	return err
}

// writeAuditLine starts each event at the margin and indents all else, so no
// user's text can pass for an event.
func writeAuditLine(w *terminal.Writer, l audit.Line, withSite bool) {
	w.Printf("%s  %s  %s  %s\n", terminal.Dim.Of(fmt.Sprintf("%-6d", l.Seq)), clock(l.Time),
		eventStyle(l.Type).Of(fmt.Sprintf("%-14s", l.Type)), who(l.Actor, l.Label))
	const indent = "        "
	if about := strings.TrimSpace(string(l.PlanID) + " " + cmp.Or(l.Summary, l.Target)); about != "" {
		w.Block(indent, terminal.Plain.Of(terminal.Inline(about)))
	}
	if withSite && l.Site != "" {
		w.Block(indent, terminal.Dim.Of(terminal.Inline("site: "+l.Site)))
	}
	if l.Plan != nil {
		writeChanges(w, indent, l.Plan.Before, l.Plan.Preview.After)
	}
	for _, detail := range l.Details() {
		w.Block(indent, terminal.Dim.Of(terminal.Inline(detail)))
	}
}

func eventStyle(t ledger.EventType) terminal.Style {
	if t == ledger.PolicyDeniedEvent {
		return terminal.Red
	}
	if state, ofPlan := strings.CutPrefix(string(t), "plan-"); ofPlan {
		return styleOf(ledger.State(state))
	}
	return terminal.Bold
}
