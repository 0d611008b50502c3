package diagnosis

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"unicode"
	"unicode/utf8"
)

func TestClean(t *testing.T) {
	for line, want := range map[string]string{
		"\ufeff2018-10-08T21:51:42.0159180Z   indented \t": "  indented",
		"2018-10-08T21:51:42Z":                             "",
		"2018-10-08T21:51:42+02:00 a tool's own":           "2018-10-08T21:51:42+02:00 a tool's own",
		"\x1b[1;31merror\x1b[0m\x1b[K\x1b(B: ✓\tx":         "error: ✓\tx",
		"\x1b]8;;https://example.com\x1b\\link\x1b]8;;\a":  "link",
		"10%\r50%\rdone\r\x1b[K":                           "done",
		"bad \xff\x00\u202e\u009b byte\x7f\x1b":            "bad \ufffd byte",
	} {
		if got := string(Clean(new([]byte), []byte(line))); got != want {
			t.Errorf("Clean(%q) = %q, want %q", line, got, want)
		}
	}
}

func TestReaderCountsLinesOfAnyLength(t *testing.T) {
	lines := NewReader(strings.NewReader("a\r\n\n" + strings.Repeat("x", 3*MaxLine+5) + "\r\nlast"))
	var got []string
	for lines.Next() {
		got = append(got, fmt.Sprint(lines.Number(), len(lines.Raw()), lines.Dropped()))
	}
	if want := []string{"1 1 0", "2 0 0", "3 65536 131077", "4 4 0"}; !slices.Equal(got, want) || lines.Err() != nil {
		t.Errorf("got %q (%v), want %q", got, lines.Err(), want)
	}
}

func TestACauseInsideALongLine(t *testing.T) {
	const cause = "fatal: repository not found"
	for _, words := range [][2]int{{0, 9000}, {3000, 3000}, {500_000, 0}} {
		log := strings.Repeat("step ", words[0]) + cause + strings.Repeat(" step", words[1]) + "\n" + noise(300)
		if report := diagnose(t, log, 0); !report.shows(1, cause) {
			t.Errorf("between %v words: %v", words, report)
		}
	}
}

func TestClippingNeverSplitsASecret(t *testing.T) {
	const secret = "QQQQ-QQQQ_QQQQ.QQQQ/QQQQ+QQQQ="
	for pad := range 60 {
		line := []byte(strings.Repeat("x", pad) + strings.Repeat(" "+secret, 40))
		for _, focus := range []int{0, 500} {
			got := string(appendClipped(nil, line, focus, longestContext))
			if len(got) > longestContext || !strings.Contains(got, secret) || strings.Contains(strings.ReplaceAll(got, secret, ""), "Q") {
				t.Fatalf("clipped to %q", got)
			}
		}
	}
}

func TestRepeatsFoldAndTheRestIsCounted(t *testing.T) {
	var log strings.Builder
	for i := range 5000 {
		fmt.Fprintf(&log, "a.c:%d:1: error: 'total' undeclared\n", i+1)
	}
	report := diagnose(t, log.String(), 0)
	if report.Cause.Number != 1 || report.Cause.Repeats != 4999 || len(report.Lines) > 6 || report.OmittedLines != 5000-len(report.Lines) {
		t.Errorf("%d repeats, %d omitted: %v", report.Cause.Repeats, report.OmittedLines, report)
	}
}

func TestFailuresThatDoNotFitArePointedTo(t *testing.T) {
	log := "error: alpha is missing\n" + noise(100) + "panic: beta\n" + noise(100)
	if report := diagnose(t, log, 50); len(report.Lines) != 1 || report.Cause.Number != 102 || !slices.Contains(report.MoreAt, 1) {
		t.Errorf("more at %v: %v", report.MoreAt, report)
	}
}

func TestACrowdOfErrorsDoesNotHideAnotherKind(t *testing.T) {
	crowd := strings.ReplaceAll(noise(1000), "Z ", "Z ERROR: cannot reach the metrics service for ")
	log := crowd + "cp: 'dist/app': No such file or directory\n" + noise(400) + exitLine
	if report := diagnose(t, log, 0); !report.shows(1001, "No such file") {
		t.Error(report)
	}
}

func TestAFailedCleanUpDoesNotOutrankTheCause(t *testing.T) {
	log := "a.go:3:22: undefined: total\n" + noise(300) + "rm: cannot remove 'tmp': No such file or directory\n" + exitLine
	if report := diagnose(t, log, 0); report.Cause.Number != 1 || !report.shows(302, "rm:") {
		t.Error(report)
	}
}

func TestSignature(t *testing.T) {
	sign := func(log string) string { return diagnose(t, log+"\n"+exitLine, 0).Signature }
	for _, tc := range []struct {
		a, b  string
		alike bool
	}{
		{"Error: Cannot find module '/home/vsts/work/1/s/a.js'", noise(50) + `Error: Cannot find module 'D:\a\1\s\a.js'`, true},
		{"--- FAIL: TestA (0.01s)\n--- FAIL: TestB (2.50s)\npanic: at 0xc000123456", "--- FAIL: TestB (0.30s)\n--- FAIL: TestA (0.00s)\npanic: at 0xc000999000", true},
		{"error: dial 127.0.0.1:40123 refused after 31 ms", "error: dial 127.0.0.1:51999 refused after 7 ms", true},
		{"Error: Cannot find module 'a'", "Error: Cannot find module 'b'", false},
		{"error: the server returned 401", "error: the server returned 503", false},
		{"FAIL: test_a\nAssertionError: False is not true", "FAIL: test_b\nAssertionError: False is not true", false},
		{"error: these are missing:\n  alpha", "error: these are missing:\n  beta", false},
		{"error: 配置", "error: 网络", false},
		{"error: alpha\nfatal: cannot upload the report", "error: beta\nfatal: cannot upload the report", false},
		{"The gate is shut.", "The quota is used.", false},
	} {
		if (sign(tc.a) == sign(tc.b)) != tc.alike {
			t.Errorf("alike is %v for\n%s\nand\n%.200s", !tc.alike, tc.a, tc.b)
		}
	}
}

func TestACutLogStillGetsAReport(t *testing.T) {
	report, err := Diagnose(io.MultiReader(strings.NewReader("panic: boom\nhalf a li"), iotest.ErrReader(io.ErrUnexpectedEOF)), 0)
	if !errors.Is(err, io.ErrUnexpectedEOF) || report.Cause.Text != "panic: boom" {
		t.Errorf("%v: %v", err, report)
	}
}

func TestAnyInputGivesACleanReportWithinBudget(t *testing.T) {
	pieces := []string{"\n", "\n", "\r\n", "\r", " ", "\t", "\x1b[31m", "\x1b", "\xff", "配置", "<&>\"", ":12", "a.go", "(3,4): ", " | ", "2026-03-09T10:15:00.1Z ", strings.Repeat("long ", 200)}
	for _, entry := range vocabulary {
		for _, text := range first(3, strings.Split(entry.phrases, "|")) {
			pieces = append(pieces, parsePhrase(text, 0).text, "\n", " ")
		}
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		var log strings.Builder
		for range random.IntN(1 << random.IntN(12)) {
			log.WriteString(pieces[random.IntN(len(pieces))])
		}
		budget := 2 + random.IntN(1<<random.IntN(14))
		report := diagnose(t, log.String(), budget)
		encoded, err := json.Marshal(report.Lines)
		if err != nil || len(encoded) > budget || report.Cause.Number > 0 && !slices.Contains(report.Lines, report.Cause) {
			t.Fatalf("%d bytes for a budget of %d (%v): %v", len(encoded), budget, err, report)
		}
		previous := 0
		for _, line := range report.Lines {
			control := strings.ContainsFunc(line.Text, func(r rune) bool { return r != '\t' && unicode.IsControl(r) })
			if line.Number <= previous || line.Number > report.TotalLines || control || !utf8.ValidString(line.Text) {
				t.Fatalf("line %d after %d: %q", line.Number, previous, line.Text)
			}
			previous = line.Number
		}
	}
}

func BenchmarkDiagnose(b *testing.B) {
	compiler, err := os.ReadFile("testdata/gcc-link.log")
	if err != nil {
		b.Fatal(err)
	}
	for name, block := range map[string]string{
		"noise":      noise(10_000),
		"colour":     strings.Repeat(string(compiler), 100),
		"all-errors": strings.ReplaceAll(noise(10_000), "Z ", "Z error: "),
	} {
		b.Run(name, func(b *testing.B) {
			copies := 64 << 20 / len(block)
			b.SetBytes(int64(copies * len(block)))
			b.ReportAllocs()
			for b.Loop() {
				parts := make([]io.Reader, copies)
				for i := range parts {
					parts[i] = strings.NewReader(block)
				}
				if _, err := Diagnose(io.MultiReader(parts...), 0); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
