package diagnosis

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// A sample is a log, and the line of it that shows the cause.
type sample struct {
	name, log, cause string
	line             int
}

// samplesIn reads the table in a folder's CAUSES.md, which must list every log there.
func samplesIn(t *testing.T, folder string) (samples []sample) {
	t.Helper()
	table, err := os.ReadFile(filepath.Join(folder, "CAUSES.md"))
	if errors.Is(err, fs.ErrNotExist) && folder != "testdata" {
		t.Skip("the Azure DevOps reference data is not beside the repository")
	}
	for row := range strings.Lines(string(table)) {
		if !strings.HasPrefix(row, "| `") {
			continue
		}
		cells := strings.Split(row, "|")
		name := strings.Trim(cells[1], " `")
		log, readErr := os.ReadFile(filepath.Join(folder, name))
		line, lineErr := strconv.Atoi(strings.TrimSpace(cells[3]))
		err = errors.Join(err, readErr, lineErr)
		samples = append(samples, sample{name, string(log), strings.Trim(cells[4], " `"), line})
	}
	if logs, _ := filepath.Glob(filepath.Join(folder, "*.log")); err != nil || len(samples) == 0 || len(samples) != len(logs) {
		t.Fatalf("%d labels for %d logs: %v", len(samples), len(logs), err)
	}
	return samples
}

func diagnose(t *testing.T, log string, budget int) Report {
	t.Helper()
	report, err := Diagnose(strings.NewReader(log), budget)
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func (r Report) String() string {
	var out strings.Builder
	fmt.Fprintf(&out, "cause at %d\n", r.Cause.Number)
	for _, line := range r.Lines {
		fmt.Fprintf(&out, "%6d %.140s\n", line.Number, line.Text)
	}
	return out.String()
}

func (r Report) shows(number int, text string) bool {
	return slices.ContainsFunc(r.Lines, func(l Line) bool { return l.Number == number && strings.Contains(l.Text, text) })
}

// noise is a healthy build, with the errors that healthy builds print. No two lines have one shape.
func noise(lines int) string {
	forms := []string{
		"Compiling %s v0.4.2 (/home/vsts/work/1/s/crates)",
		"src/%s.c:12:5: warning: unused variable 'error' [-Wunused-variable]",
		"Copying /home/vsts/work/1/s/errors/%s.html to /home/vsts/work/1/a",
		"10:15:02.120 ERROR [pool-1] request %s failed: connection refused, will retry",
		"Uploaded %s: 0 errors, 0 failed",
		"checking for %s.h... not found",
		"Downloaded com/example/%s/2.1.0/client-2.1.0.jar (41 kB at 2.0 MB/s)",
	}
	var out strings.Builder
	for i := range lines {
		fmt.Fprintf(&out, "2026-03-09T10:15:00.1234567Z "+forms[i%len(forms)]+"\r\n", wordFor(i))
	}
	return out.String()
}

func wordFor(i int) string {
	return strings.Map(func(r rune) rune { return r - '0' + 'g' }, strconv.Itoa(i))
}

const exitLine = "##[error]Bash exited with code '1'.\n"

func TestTheCauseIsShown(t *testing.T) {
	for name, folder := range map[string]string{"made": "testdata", "recorded": "../../../../../shared/data/azure-devops/logs"} {
		t.Run(name, func(t *testing.T) {
			before, after := noise(5000), noise(1500)
			for _, s := range samplesIn(t, folder) {
				for _, budget := range []int{DefaultBudget, 2 << 10} {
					if report := diagnose(t, s.log, budget); !report.shows(s.line, s.cause) {
						t.Errorf("%s in %d bytes: line %d is missing from\n%v", s.name, budget, s.line, report)
					}
				}
				// With no telling word, a cause can only be known by where it stands.
				if s.name == "shell-unworded.log" {
					continue
				}
				body, _, _ := strings.Cut(s.log, "##[error]Bash exited")
				if report := diagnose(t, before+body+"\n"+after+exitLine, 0); !report.shows(5000+s.line, s.cause) {
					t.Errorf("%s amid noise: line %d is missing from\n%v", s.name, 5000+s.line, report)
				}
			}
		})
	}
}

// These imitate tools that made none of the logs in testdata. The cause is marked with ».
func TestTheCauseRanksFirst(t *testing.T) {
	for tool, output := range map[string]string{
		"msbuild": `»D:\a\1\s\Cart.cs(12,9): error CS0103: The name 'total' does not exist in the current context [D:\a\1\s\Shop.csproj]
			Build FAILED.
			    1 Error(s)`,
		"dotnet test": `  Failed Shop.Tests.Total [12 ms]
			  Error Message:
			»   Assert.Equal() Failure: Values differ
			   at Shop.Tests.Total() in D:\a\1\s\Tests.cs:line 14
			Failed!  - Failed:     1, Passed:    40`,
		"tsc": `»src/cart.ts:4:7 - error TS2322: Type 'string' is not assignable to type 'number'.
			Found 1 error in src/cart.ts:4`,
		"eslint": `/home/vsts/work/1/s/cart.js
			  3:1   warning  Unexpected console statement  no-console
			»  9:10  error    'tax' is assigned a value but never used  no-unused-vars
			✖ 2 problems (1 error, 1 warning)`,
		"pytest": `=================================== FAILURES ===================================
			    def test_total():
			>       assert total() == 972
			»E       assert 1080 == 972
			========================= 1 failed, 40 passed in 0.31s =========================`,
		"surefire": `[ERROR] Tests run: 4, Failures: 1, Errors: 0, Skipped: 0, Time elapsed: 0.05 s <<< FAILURE! - in shop.CartTest
			[ERROR] total  Time elapsed: 0.01 s  <<< FAILURE!
			»org.opentest4j.AssertionFailedError: expected: <972> but was: <1080>
			[INFO] BUILD FAILURE
			[ERROR] Failed to execute goal maven-surefire-plugin:3.0.0:test on project shop: There are test failures.
			[ERROR] Re-run Maven using the -X switch to enable full debug logging.`,
		"docker": `»#9 1.204 /bin/sh: 1: yarn: not found
			#9 ERROR: process "/bin/sh -c yarn" did not complete successfully: exit code: 127
			ERROR: failed to solve: process "/bin/sh -c yarn" did not complete successfully: exit code: 127`,
		"npm": "»npm error The command needs a lock file, and cannot find one\n" + strings.Repeat("npm error   --option\n", 50) +
			"npm error   If the option is not set, then a package that is not found is an error",
		"gradle": `FAILURE: Build failed with an exception.
			* What went wrong:
			Execution failed for task ':shop:checkstyleMain'.
			»> The rule set has no module named Header
			BUILD FAILED in 9s`,
		"full disk": "»" + strings.Repeat("java.io.IOException: No space left on device\n\tat Report.write(Report.java:9)\n", 200) +
			"ERROR: the folder of reports does not exist",
		"pip":             `»ERROR: No matching distribution found for pricing==9.9`,
		"advice attached": `»error: the lock file needs an update. Run with --verbose for more information.`,
		"out of memory":   `»FATAL ERROR: Reached heap limit Allocation failed - JavaScript heap out of memory`,
		"no known word":   `»Das Zertifikat ist abgelaufen.`,
		"traced shell": `+ echo deploying
			»release.sh: line 6: SLOT: unbound variable
			++ rmdir cache
			rmdir: failed to remove 'cache': No such file or directory
			++ true`,
		"git push": `» ! [rejected]        main -> main (fetch first)
			error: failed to push some refs to 'origin'`,
		"late verdict": `=== RUN   TestCart/a
			    cart_test.go:9: error: no such coupon
			=== RUN   TestCart/b
			»    cart_test.go:14: total is 1080
			--- FAIL: TestCart (0.00s)
			    --- PASS: TestCart/a (0.00s)
			    --- FAIL: TestCart/b (0.00s)`,
	} {
		before, after, _ := strings.Cut(strings.ReplaceAll(output, "\n\t\t\t", "\n"), "»")
		before = noise(700) + before
		if report := diagnose(t, before+after+"\n"+exitLine, 0); report.Cause.Number != strings.Count(before, "\n")+1 {
			t.Errorf("%s: %v", tool, report)
		}
	}
}

// The agent's own lines, which quote errors too, stand between those of the tool.
func TestDebugLinesChangeNothing(t *testing.T) {
	debug := strings.Repeat("2026-03-09T10:15:00.1234567Z ##[debug]Error: cannot find the file 'agent.proxy', ENOENT\n", 300)
	texts := func(r Report) (lines []string) {
		for _, line := range r.Lines {
			lines = append(lines, line.Text)
		}
		return lines
	}
	for _, s := range samplesIn(t, "testdata") {
		lines := slices.Collect(strings.Lines(s.log))
		for _, at := range []int{len(lines) - 1, s.line, s.line - 1, 0} {
			lines = slices.Insert(lines, at, debug)
		}
		// The budget leaves room for the longer line numbers.
		plain, loud := diagnose(t, s.log, 1<<20), diagnose(t, strings.Join(lines, "")+"\n"+debug, 1<<20)
		if loud.Cause.Text != plain.Cause.Text || loud.Signature != plain.Signature || !slices.Equal(texts(loud), texts(plain)) {
			t.Errorf("%s:\n%v\nwithout the debug lines:\n%v", s.name, loud, plain)
		}
	}
}

func TestTheFirstOfHundredsIsTheCause(t *testing.T) {
	for tool, form := range map[string]struct{ first, later, end string }{
		"gcc": {"src/cart.h:3:1: error: stray '@' in program\n",
			"src/%s.c:12:5: error: 'total' undeclared (first use in this function)\n   12 |     total++;\n", "make: *** [Makefile:4: all] Error 1"},
		"msbuild": {"D:\\a\\Cart.cs(1,7): error CS1001: Identifier needed [D:\\a\\Shop.csproj]\n",
			noise(60) + "D:\\a\\%s.cs(9,2): error CS0246: The type 'Cart' could not be found [D:\\a\\Web.csproj]\n", "Build FAILED."},
		"go test": {"--- FAIL: TestOpen (0.00s)\n    open_test.go:9: got 1, want 2\n",
			"--- FAIL: Test%s (0.00s)\n    %[1]s_test.go:9: got 0, want 2\n--- PASS: TestOther (0.00s)\n", "FAIL"},
		"a script": {"ERROR: the schema has no table orders\n", "ERROR: the schema lost its view %s\n", "Done."},
	} {
		log := noise(300) + form.first
		want := strings.Count(log, "\n")
		for i := range 400 {
			log += fmt.Sprintf(form.later, wordFor(i))
		}
		if report := diagnose(t, log+form.end+"\n"+exitLine, 0); report.Cause.Number != want {
			t.Errorf("%s: want line %d: %v", tool, want, report)
		}
	}
}

func TestAWrappersLastWordsAreNotTheCause(t *testing.T) {
	for _, ending := range []string{
		"ERROR: Packaging failed.",
		"##[error]Packages failed to restore",
		"Error: the step did not go well, see above for details",
		"FATAL: Something went wrong",
		"Time Elapsed 00:01:12.40",
		"info Visit https://yarnpkg.com/en/docs/cli/run to learn about this command.",
		"Traceback (most recent call last):\n  File \"build.py\", line 9, in <module>\nRuntimeError: Compile step failed",
		"[10:15:03] 'bundle' errored after 2 s\n[10:15:03] Error: Webpack failed",
	} {
		log := "error: the licence server gave no seat\n" + noise(3000) + ending + "\n" + exitLine
		if report := diagnose(t, log, 0); report.Cause.Number != 1 {
			t.Errorf("%q: %v", ending, report)
		}
	}
}
