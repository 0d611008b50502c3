package cli

import (
	"os"

	"github.com/planledger/planledger/commands/internal/app"
	"github.com/planledger/planledger/internal/terminal"
	"github.com/planledger/planledger/ledger/audit"
)

func auditVerifyCommand() Command {
	return Command{
		Name: "audit verify", Args: "[FILE|FOLDER]",
		Summary: "check that the history or an export has not been altered",
		Doc: "It checks the positions, the chain of hashes, each plan's digest and the rules of a plan's life, and names the first bad event. " +
			"For the current ledger it also checks that the query database matches the event log, and it works where the host will not start.\n\n" +
			"The argument is an export, a backup, `-`, or the folder of a solo ledger or of one node. A folder is never changed.\n\n" +
			"For an export made with `--proof`, or a signed checkpoint, it checks the signature and the proofs, " +
			"and says what they prove. That needs no ledger.",
		Flags: []Flag{
			listFlag("checkpoint", "require the history to pass through this `CHECKPOINT`, or through the one in this file"),
			textFlag("signer", "require the history to be signed by this public `KEY`, or by the one in this file"),
		},
		Examples: []string{
			"planledger audit verify",
			"planledger audit verify ledger.jsonl --checkpoint march.txt",
			"planledger audit verify ENG-42.jsonl --signer signer.txt",
		},
		Run: auditVerify,
	}
}

func auditVerify(c *Call) (err error) {
	progress, wipe := progressBar[uint64](c, "Verifying")
	v := app.Verification{Progress: progress}
	if v.Checkpoints, err = c.checkpoints("checkpoint"); err != nil {
		return err
	}
	// An empty value is refused too: a script's unset variable must not turn the check off.
	if c.IsSet("signer") {
		if v.Signer, err = parseTextOrFile(c, c.String("signer"), audit.ParseSigner); err != nil {
			return err
		}
	}
	for _, v.Path = range c.Args {
		if v.Path == "-" {
			v.Path, v.File = "standard input", c.Input()
		} else if info, err := os.Stat(v.Path); err != nil || !info.IsDir() {
			file, err := c.openFile(v.Path)
			if err != nil {
				return err
			}
			defer file.Close()
			v.File = file
		}
	}
	result, err := c.App.History.Verify(c.Ctx, v)
	if wipe(); err != nil {
		return err
	}
	return c.Print(result, func(w *terminal.Writer) { writeVerified(w, result) })
}

func writeVerified(w *terminal.Writer, v app.Verified) {
	verdict := "Sound:"
	if v.Evidence {
		verdict = "The proofs hold:"
	}
	w.Printf("%s %s, %s, in %s\n", terminal.Green.Of(verdict), app.Count(int(v.Events), "event"), app.Count(v.Plans, "plan"), v.Source)
	if v.Projections {
		w.Printf("The query database matches the events.\n")
	}
	list := func(heading string, lines []string) {
		if len(lines) > 0 {
			w.Printf("%s\n", terminal.Bold.Of(heading))
		}
		for _, line := range lines {
			w.Printf("  - %s\n", line)
		}
	}
	list("This proves:", v.Proves)
	list("It does not prove:", v.DoesNotProve)
	w.Printf("Checkpoint:\n%s\n", audit.FormatTreeHead(v.TreeHead))
}
