package acceptance_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/test/programtest"
)

const checkout = "../.."

var (
	// A fenced block, with the name that the sentence before it says to save it under, if any.
	fencedBlock = regexp.MustCompile("(?s)(?:as\\s`([^`]+)`:\n\n)?```(\\w*)\n(.*?)```")
	planLine    = regexp.MustCompile(`(?m)^Plan +(\w{26})`)
	anyPlanID   = regexp.MustCompile(`\b[0-9A-Z]{26}\b`)
	idWord      = regexp.MustCompile(`\bID\b`)
	errorCode   = regexp.MustCompile(`Error: .*\[([A-Z_]+)\]`)
)

// answers are what the reader types when the screen ends with a prompt. The first that matches counts.
var answers = []struct {
	prompt *regexp.Regexp
	keys   string
}{
	{regexp.MustCompile(`approve\? \[y/N\] $`), "n\n"}, // approval in the agent's own dialog
	{regexp.MustCompile(`\[y/N\] $`), "y\n"},
	{regexp.MustCompile(`Your choice: $`), "a\n"},
	{regexp.MustCompile(`[$#] $`), "exit\n"}, // the sandbox's shell
	{regexp.MustCompile(`: $`), "\r"},        // setup, which offers the sandbox's settings as its defaults
}

// reader follows a page of the manual at a terminal, in the sandbox.
type reader struct {
	t    *testing.T
	user *programtest.User
	// lastPlan is what the page calls ID.
	lastPlan string
}

func TestTheManualsCommandsWork(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("bash"); err != nil {
		t.Skip("the manual's commands need bash, which is not on PATH")
	}
	for _, page := range []string{"README.md", "docs/getting-started.md", "docs/recipes.md"} {
		t.Run(filepath.Base(page), func(t *testing.T) {
			t.Parallel()
			r := newReader(t)
			for _, block := range fencedBlock.FindAllStringSubmatch(textOf(t, checkout, page), -1) {
				r.follow(block[1], block[2], block[3])
			}
			if r.lastPlan == "" {
				t.Fatal("the page made no plan")
			}
			if left := r.user.OK("list", "--state", "open").Result().Plans; len(left) > 0 {
				t.Errorf("the page leaves %d plans open, such as %q", len(left), left[0].Summary)
			}
		})
	}
}

func newReader(t *testing.T) *reader {
	t.Helper()
	u := programtest.New(t)
	box := u.Start("sandbox").Expect("}\n")
	t.Cleanup(func() { box.Signal(os.Interrupt).Wait().OK() })
	for name, value := range programtest.Decode[struct{ Env map[string]string }](box.SoFar()).Env {
		u.Setenv(name + "=" + value)
	}
	return &reader{t: t, user: u}
}

// follow saves a block that is a file, and runs one that holds commands.
func (r *reader) follow(file, language, text string) {
	switch {
	case file != "":
		r.user.Write(file, text)
	case language == "sh":
		for line := range strings.Lines(text) {
			r.run(strings.TrimSpace(line), "")
		}
	case language == "console":
		for _, exchange := range strings.Split("\n"+text, "\n$ ")[1:] {
			command, shown, _ := strings.Cut(exchange, "\n")
			r.run(command, shown)
		}
	default:
		r.t.Fatalf("this block is neither commands nor a file to save:\n%s", text)
	}
}

// run requires that a command succeeds, or else fails with the code that the page shows. It must also print the
// lines that the page shows, in their order. In those, "..." stands for any text.
func (r *reader) run(command, shown string) {
	// The program under test was built from the same package, and a test installs nothing.
	if strings.HasPrefix(command, "go install . ") || command == "go install ." {
		requireText(r.t, textOf(r.t, checkout, "main.go"), "package main")
		return
	}
	out := r.typeIn(idWord.ReplaceAllString(command, r.lastPlan))
	exit := 0
	if code := errorCode.FindStringSubmatch(shown); code != nil {
		exit = ledger.Code(code[1]).Exit()
	}
	pattern := "(?s)"
	for line := range strings.Lines(shown) {
		line = anyPlanID.ReplaceAllString(regexp.QuoteMeta(strings.TrimSpace(line)), `\w{26}`)
		pattern += strings.ReplaceAll(line, `\.\.\.`, ".*") + ".*"
	}
	if out.Exit != exit || !regexp.MustCompile(pattern).MatchString(out.Stdout) {
		r.t.Fatalf("want exit %d and:\n%s\ngot exit %d from %s", exit, shown, out.Exit, out)
	}
	if plans := planLine.FindAllStringSubmatch(out.Stdout, -1); plans != nil {
		r.lastPlan = plans[len(plans)-1][1]
	}
}

// typeIn runs a line in a shell on a terminal, and answers its questions.
func (r *reader) typeIn(line string) programtest.Output {
	shell := r.user.With()
	shell.Program = "bash"
	p := shell.Person("-o", "pipefail", "-c", line)
	answered := 0
	defer func() {
		if !p.Ended() {
			r.t.Logf("it did not end: %s", p.SoFar())
		}
	}()
	programtest.Eventually(r.t, line, func() bool {
		screen := p.Stdout()
		for _, a := range answers {
			if a.prompt.MatchString(screen[answered:]) {
				answered = len(screen)
				p.Type(a.keys)
				break
			}
		}
		return p.Ended()
	})
	return p.Wait()
}

func TestTroubleshootingHasEveryCodeUnderItsExitStatus(t *testing.T) {
	t.Parallel()
	listed := map[ledger.Code]int{}
	row := regexp.MustCompile("(?m)^\\| `([A-Z_]+)` \\|")
	for _, section := range strings.Split(textOf(t, checkout, "docs/troubleshooting.md"), "\n## Exit ")[1:] {
		for _, code := range row.FindAllStringSubmatch(section, -1) {
			listed[ledger.Code(code[1])] = int(section[0] - '0')
		}
	}
	for exit, codes := range ledger.CodesByExit() {
		for _, code := range codes {
			if listed[code] != exit {
				t.Errorf("%s has no row under exit %d", code, exit)
			}
			delete(listed, code)
		}
	}
	if len(listed) > 0 {
		t.Errorf("these are no codes: %v", listed)
	}
}

func TestTheReadmeListsEveryPageAndMakeTarget(t *testing.T) {
	t.Parallel()
	readme := textOf(t, checkout, "README.md")
	_, table, _ := strings.Cut(readme, "\n## Manual\n")
	pages, _ := filepath.Glob(filepath.Join(checkout, "docs", "*.md"))
	targets := regexp.MustCompile(`(?m)^([a-z-]+):`).FindAllStringSubmatch(textOf(t, checkout, "Makefile"), -1)
	if len(pages) == 0 || len(targets) == 0 {
		t.Fatalf("found %d pages and %d targets", len(pages), len(targets))
	}
	for _, page := range pages {
		requireText(t, table, "(docs/"+filepath.Base(page)+")")
	}
	for _, target := range targets {
		requireText(t, readme, "| `make "+target[1]+"`")
	}
}
