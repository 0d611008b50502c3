package cli

import (
	"bufio"
	"strconv"
	"strings"

	"github.com/planledger/planledger/commands/internal/app"
	"github.com/planledger/planledger/internal/terminal"
	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/audit"
)

func auditFollowCommand() Command {
	return Command{
		Name:    "audit follow",
		Summary: "stream events to another program, exactly as stored",
		Doc: "It prints one event on each line, in order, until it is interrupted. To resume, give `--after` the `seq` of the last line " +
			"that you handled, or that and the line's SHA-256, as `POSITION:HASH`. A position that this ledger does not have is refused.\n\n" +
			"Errors go to stderr. On a terminal, characters that could control it are escaped. For people, there is `audit log --follow`.",
		Flags: []Flag{
			textFlag("after", "start after this `POSITION`, POSITION:HASH or checkpoint, or now; the default is the first event"),
			listFlag("type", "only events of this `TYPE`, such as plan-applied"),
		},
		Examples:   []string{"planledger audit follow --after 1200", "planledger audit follow --after now --type plan-applied"},
		OwnsStdout: true,
		Run:        auditFollow,
	}
}

func auditFollow(c *Call) error {
	after, err := c.followAfter()
	if err == nil {
		err = c.App.Queries.CheckPosition(c.Ctx, after)
	}
	if err != nil {
		return err
	}
	out := bufio.NewWriterSize(c.Streams.Out, 1<<16)
	events, _, err := c.App.Queries.Log(app.LogRequest{After: after.Seq, Types: c.Strings("type"), Follow: true, CaughtUp: out.Flush})
	if err != nil {
		return err
	}
	defer out.Flush() // It ends the last line. A reader that has gone needs none.
	return events(c.Ctx, func(data []byte) error {
		if c.Streams.OutScreen.Terminal {
			data = terminal.EscapeJSON(data)
		}
		_, _ = out.Write(data) // The next write gives its error.
		return out.WriteByte('\n')
	})
}

func (c *Call) followAfter() (ledger.Head, error) {
	typed := strings.TrimSpace(c.String("after"))
	if !c.IsSet("after") {
		return ledger.Head{}, nil
	}
	if typed == "now" {
		status, err := c.App.Queries.Status(c.Ctx)
		return status.Head, err
	}
	if seq, err := strconv.ParseUint(typed, 10, 63); err == nil {
		return ledger.Head{Seq: seq}, nil
	}
	checkpoint, err := audit.ParseCheckpoint(typed)
	if err != nil {
		return ledger.Head{}, c.Usage("--after must be a position, POSITION:HASH, a checkpoint or now")
	}
	return checkpoint.Head, nil
}
