package diagnosis

// A signal is a set of things that a line says about itself.
type signal uint32

const (
	// Evidence of a cause.
	labelled  signal = 1 << iota // the tool itself calls the line an error
	crashed                      // a process died
	asserted                     // a test's expectation was not met
	reasoned                     // it names a particular thing that went wrong
	refused                      // it says in general words that something could not be done
	located                      // it begins with a place in a source file
	pinpoint                     // and that place has a column, as from a compiler or linter
	rooted                       // it claims to be the cause of another error
	mentioned                    // it merely has a word like "error"

	// The course of the run.
	began   // a test started
	passed  // a test passed
	failed  // a test failed
	wrapper // it passes on a failure that was explained elsewhere
	command // the script moved on to another command

	// Reasons to doubt the evidence.
	warned    // it is marked as a warning
	chatter   // it is marked as information, or is a test's title
	tolerated // the tool says that it carries on
	tidying   // it could not remove or stop something, as often happens in clean-up
	frame     // it is part of a stack trace
	quoted    // it quotes source code
	advice    // it is boilerplate, such as where to get help

	// announcing is a heading that the error follows.
	announcing

	// blamed is set later, on what a test printed before it was reported as failed.
	blamed

	evidence = labelled | crashed | asserted | reasoned | refused | located | mentioned
)

// vocabulary lists the phrases that give each signal, separated by "|". They
// are the conventions that many tools share, and not the messages of any one log.
//
// A phrase matches whole words, in any case unless it has a capital. In it:
//
//	^  first: the phrase leads the line, or follows a prefix such as "web: " or "[ci] "
//	<  first: the phrase is in the line's first column
//	*  first or last: the phrase may be part of a longer word
//	$  last: the phrase ends the line
//	9  any digit but zero
var vocabulary = []struct {
	signal  signal
	phrases string
}{
	{labelled, `^error:|^error[*|^error :|^error -|ERROR|FATAL|CRITICAL|SEVERE|^fatal:|^fatal error|^internal compiler error|` +
		`*Error:|*Exception:|*Error [*|*Error$|*Exception$|Exception in thread|^uncaught|^unhandled|` +
		`^[error]|^[fatal]|^[err]|<##[error]|<##vso[task.logissue type=error|level=error|level=fatal|"level":"error"|"level":"fatal"|` +
		`^E: |<E   *|<e: |^err:|ERR!|^npm error|CMake Error|CONFLICT|[rejected]|[remote rejected]|^Parse error|Stop.$`},
	{crashed, `^panic:|panicked at|segmentation fault|segfault|core dumped|bus error|illegal instruction|^aborted|^killed|Killed|OOMKilled|` +
		`SIGSEGV|SIGABRT|SIGKILL|SIGBUS|signal: killed|out of memory|OutOfMemory*|stack overflow|access violation|no space left|` +
		`DATA RACE|*Sanitizer:|deadlock|terminate called|double free|host process crashed`},
	{asserted, `assertion|AssertionError|AssertionFailed*|ComparisonFailure|^assert|Assert.*|^expect(*|^expected|^expecting|^received:|^actual:|` +
		`but was|but got|but found|, got|, want|; want|^want:|^got:|, expected|; expected|to equal|not equal|^failure/error:|Failure$`},
	{reasoned, `not found|no such|does not exist|doesn't exist|cannot find|can't find|could not find|couldn't find|unable to find|unable to locate|` +
		`cannot open|can't open|cannot locate|can't locate|could not be found|could not resolve|cannot resolve|can't resolve|unable to resolve|could not be resolved|` +
		`no module named|no matching|no rule to make|no required module|no installation candidate|unmet dependencies|not installable|not going to be installed|` +
		`undefined reference|undefined symbol*|undefined:|unresolved|undeclared|not defined|not declared|multiple definition|duplicate symbol|is not recognized|` +
		`permission denied|access denied|access is denied|denied:|not permitted|unauthorized|forbidden|not authorized|authentication failed|AuthorizationFailed|` +
		`connection refused|connection reset|unreachable|timed out|deadline exceeded|timeout of|name resolution|verify failed|has expired|unknown authority|` +
		`already exists|already in use|syntax error|unexpected token|unexpected end|unbound variable|bad substitution|bad interpreter|exec format error|` +
		`checksum mismatch|sum mismatch|violates|too many open files|read-only file system|quota|does not meet|not met|out of sync|out of date|` +
		`ENOENT|EACCES|EPERM|ENOSPC|ENOTFOUND|EADDRINUSE|ECONN*|ETIMEDOUT|ERESOLVE|CrashLoopBackOff|ImagePullBackOff`},
	{refused, `cannot|can't|could not|couldn't|unable to|failed to|failed with|failed:|did not|does not|is not|are not|not in|not a|must be|must not|no longer|` +
		`invalid|illegal|unknown|unrecognized|unexpected|unsupported|incompatible|malformed|missing|mismatch|conflict|conflicts|denied|refused|refusing|rejected|` +
		`exceeded|exceeds|too large|too long|too many|expired|insufficient|not allowed|not supported|is required|requires|violation|violations|vulnerabilities|` +
		`would reformat|would be reformatted|not formatted|^Diff in|threshold`},
	{announcing, `What went wrong:$`},
	{rooted, `^caused by|root cause|^inner exception|^---> *`},
	{mentioned, `error|errors|fail|fails|failed|failing|failure|failures|fatal|exception|abort|aborting|timeout|problem|problems|crashed|broken|^Traceback`},

	{began, `^=== RUN|^=== CONT|^=== NAME|^[ RUN      ]`},
	{passed, `^--- PASS|^--- SKIP|^PASS|PASSED|^Passed|[PASS]|[OK]|^[       OK ]|^ok|... ok|... skipped|... ignored|: OK$|XFAIL|^[+] *|^✓|^✔|^√|^✅|` +
		// The same ticks, as code pages 437, 850 and 1252 garble them.
		`^Γ£ô|^Γ£ö|^ΓêÜ|^Ô£ô|^Ô£ö|^ÔêÜ|^âœ“|^âœ”|^âˆš`},
	{failed, `^--- FAIL|^FAIL|FAILED|... FAIL|... ERROR$|[FAIL]|^[Fail]|<  Failed *|***Failed|^not ok|<<< FAILURE|<<< ERROR|= FAILURES =|= ERRORS =|^failures:$|` +
		`9 failing|0 failing|^9) *|^[-] *|^✕|^✖|^✗|^✘|^×|^●|^❌|^ΓùÅ|^Γ£ò|^ÔùÅ|^Ô£ò`},
	{wrapper, `exited with|exit code|exit status|exit-code|return code|returned non-zero|non-zero code|non-zero exit|ld returned|returned an error code|returned status|exiting now|exited 9*|` +
		`*** [*|*** Waiting|build failed|build failure|build stopped|command failed|task failed|script failed|job failed|test failed|tests failed|test run failed|` +
		`compilation failed|compilation terminated|compilation aborted|test returned|compilation error|compilation failure|could not compile|aborting due to|linker command failed|failed to execute goal|` +
		`errors occurred|error generated|errors generated|error(s)|test result:|^Tests run:|^Tests:|^Test Suites:|^Failed!|FAILED (*|^FAIL$|9 failed|` +
		`there are test failures|there were failing tests|ELIFECYCLE|lifecycle script|^Failed at the|ERR! errno|operation was canceled|` +
		`did not complete successfully|did not run successfully|subprocess-exited-with-error|lines were written to the standard error|wrote one or more lines|` +
		`see above|see the log*|see log*|see the output|see previous|check the log*|check the output|errors above|error above|output above|` +
		`step failed|stage failed|process failed|deployment failed|checks failed|pipeline failed|run failed|install failed|Execution failed for task|` +
		`completed with errors|finished with errors|build errors|build did not|unsuccessful*|errored after|one or more errors|something went wrong`},
	{command, `<+ *|<++ *|<$ *|<##[command]|<[command]`},

	{warned, `^warning|^warn|WARN|WARNING|*Warning:|^[warn]|^[warning]|<##[warning]|level=warn*|"level":"warn*|^W: |<w: |^npm warn`},
	{chatter, `^info|^debug|^note:|^notice|^hint:|^help:|= note:|= help:|INFO|DEBUG|TRACE|NOTICE|^[info]|^[debug]|^npm verb*|^npm sill*|^npm timing|^npm http|^npm info|^verbose|<##[section]|<##[group]|<##[endgroup]|` +
		`level=info|level=debug|"level":"info"|"level":"debug"|should|^checking|^-- Looking for|^-- Performing Test|^# Subtest:|^console.log|^console.error|` +
		`^0 error*| 0 errors| 0 failed|no errors|without errors`},
	{tolerated, `retrying|will retry|trying again|ignored|ignoring|skipping|continuing|falling back|non-fatal|as expected|expected error`},
	{tidying, `cannot remove|could not remove|unable to remove|failed to remove|could not delete|failed to delete|no such process|no such container|no process found`},
	{frame, `^at *|^File "*|^from /*|^... 9*|^required from|^In file included from|^In instantiation of`},
	{quoted, `^raise|^throw|^except|<>   *`},
	{advice, `for more information|for more details|more info|complete log of this run|re-run maven|rerun with|run with|to see the full|[Help 9]|` +
		`probably not a problem with|for documentation|for details|get more help|RUST_BACKTRACE|<Generating script.$|<========================== Starting|` +
		// The banner with which the agent opens every task.
		`<Task         :|<Description  :|<Version      :|<Author       :|<Help         :`},
}
