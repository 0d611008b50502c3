package secret

import "strings"

// shortestKey is the length of the shortest key of any format.
const shortestKey = 20

// formats are the keys that can be told by their own shape. A pattern is compiled
// and run only where its keyword is seen.
var formats = []struct{ kind, keyword, pattern string }{
	{"age-key", "AGE-SECRET-KEY-1", `AGE-SECRET-KEY-1[A-Z0-9]{40,}`},
	{"anthropic-key", "sk-ant-", `\bsk-ant-[a-z]+\d\d-[\w-]{20,}`},
	{"atlassian-token", "ATATT", `ATATT[\w=-]{30,}`},
	{"atlassian-token", "ATCTT", `ATCTT[\w=-]{30,}`},
	{"aws-key", "AKIA", `\bAKIA[A-Z0-9]{16}\b`},
	{"aws-key", "ASIA", `\bASIA[A-Z0-9]{16}\b`},
	{"azure-key", "JQQJ99", `[A-Za-z0-9]{52}JQQJ99[A-Za-z0-9]*`},
	{"azure-key", "Q~", `[\w.~-]{3}\dQ~[\w.~-]{30,}`},
	{"docker-token", "dckr_pat_", `dckr_pat_[\w-]{20,}`},
	{"github-token", "ghp_", `ghp_[A-Za-z0-9]{30,}`},
	{"github-token", "gho_", `gho_[A-Za-z0-9]{30,}`},
	{"github-token", "ghr_", `ghr_[A-Za-z0-9]{30,}`},
	{"github-token", "ghs_", `ghs_[A-Za-z0-9]{30,}`},
	{"github-token", "ghu_", `ghu_[A-Za-z0-9]{30,}`},
	{"github-token", "github_pat_", `github_pat_[A-Za-z0-9]{22}\w*`},
	{"gitlab-token", "glpat-", `glpat-[\w-]{20,}(?:\.\w+)*`},
	{"google-key", "AIza", `\bAIza[\w-]{35,}`},
	{"google-key", "GOCSPX-", `GOCSPX-[\w-]{20,}`},
	{"huggingface-token", "hf_", `\bhf_[A-Za-z0-9]{34,}`},
	{"jwt", "eyJ", `eyJ[\w-]{8,}\.eyJ[\w-]+(?:\.[\w-]+)?`},
	{"nats-seed", "SUA", `\bSUA[A-Z2-7]{55}\b`},
	{"npm-token", "npm_", `\bnpm_[A-Za-z0-9]{36,}`},
	{"nuget-key", "oy2", `\boy2[a-z0-9]{43}\b`},
	{"openai-key", "sk-proj-", `\bsk-proj-[\w-]{32,}`},
	{"openai-key", "T3BlbkFJ", `\bsk-[\w-]+T3BlbkFJ[\w-]+`},
	{"planledger-token", "plgw_", `plgw_[A-Z2-7]{52}`},
	{"pypi-token", "pypi-AgE", `pypi-AgE[\w-]{40,}`},
	{"sendgrid-key", "SG.", `\bSG\.[\w-]{22}\.[\w-]{40,}`},
	{"slack-token", "xox", `\bxox[abeprs]-\d[A-Za-z0-9-]{16,}`},
	{"slack-token", "xapp-", `\bxapp-\d-[A-Za-z0-9-]{16,}`},
	{"slack-webhook", "hooks.slack.com/", `hooks\.slack\.com/services/T\w+/B\w+/\w{16,}`},
	{"stripe-key", "k_live_", `\b[rs]k_live_[A-Za-z0-9]{16,}`},
	{"vault-token", "hvs.", `\bhvs\.[\w-]{24,}`},
}

func (q *search) findFormats() {
	for _, f := range formats {
		eachKeyword(q.text, f.keyword, func(end int) int {
			// In every format a few more characters follow the keyword, in one word with it.
			const following = 15
			if next := q.text[end:min(end+following, len(q.text))]; len(upTo(next, " \n")) < following {
				return end
			}
			return matchLine(q.text, end, f.pattern, func(at []int) { q.add(f.kind, at[0], at[1], certain) })
		})
	}
}

const privateKey = "private-key"

// findPrivateKeys finds the body of a PEM key, line by line, since a log puts a
// time before each line.
func (q *search) findPrivateKeys() {
	done := 0
	eachMatch(q.text, "PRIVATE KEY", `-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----`, func(at []int) {
		if at[1] > done {
			done = q.findKeyBody(at[1])
		}
	})
	// A part of a log may show a key without its first line, or with neither marker.
	eachMatch(q.text, "PRIVATE KEY", `^.*-----END [A-Z ]*PRIVATE KEY`, func(at []int) { q.findKeyEnd(at[0]) })
	for start, inKey := 0, false; start < len(q.text); {
		end := lineEnd(q.text, start)
		from, to := q.lastWord(start, end)
		word := q.text[from:to]
		last := inKey && len(word)%4 == 0 && isBase64(word) && !isWord(word)
		inKey = isKeyLine(word) && classesOf(word).upper && classesOf(word).lower && isRandom(word)
		if inKey || last {
			q.add(privateKey, from, to, possible)
		}
		start = end + 1
	}
}

// isKeyLine reports whether a word is as wide as a full line of a PEM or OpenSSH key.
func isKeyLine(word string) bool { return (len(word) == 64 || len(word) == 70) && isBase64(word) }

// findKeyEnd reads backwards from the start of a key's END line. Only the key's last line is short.
func (q *search) findKeyEnd(start int) {
	for last := true; start > 0; last = false {
		end := start - 1
		start = strings.LastIndexByte(q.text[:end], '\n') + 1
		from, to := q.lastWord(start, end)
		if word := q.text[from:to]; !isBase64(word) || (!last && len(word) < shortestKey) {
			return
		}
		q.add(privateKey, from, to, possible)
	}
}

// findKeyBody returns how far it has read.
func (q *search) findKeyBody(start int) int {
	const shortestLine, headerLines = 12, 5
	// In JSON, or a variable, the whole key is on the marker's line.
	end := lineEnd(q.text, start)
	body, _, closed := strings.Cut(q.text[start:end], "-----END")
	if compiled(`^(?:\\+[rn]|\s)*(?:Proc-Type|[A-Za-z0-9+/]{16})`).MatchString(body) {
		q.add(privateKey, start, start+len(body), certain)
	}
	if closed {
		return start + len(body)
	}
	begun := false
	for line := 0; end < len(q.text) && (begun || line < headerLines); line++ {
		start, end = end+1, lineEnd(q.text, end+1)
		from, to := q.lastWord(start, end)
		word := q.text[from:to]
		switch {
		case strings.Contains(q.text[start:end], "-----END"):
			return start
		case isBase64(word) && (begun || (len(word) >= shortestLine && !isWord(word))):
			begun = true
			q.add(privateKey, from, to, certain)
		case begun && word != "" && !strings.Contains(q.text[start:end], "DEK-Info"):
			return start
		}
	}
	return end
}

func (q *search) lastWord(start, end int) (from, to int) {
	line := strings.TrimRight(q.text[start:end], " \t\r\\\"',")
	return start + strings.LastIndexAny(line, " \t\"'") + 1, start + len(line)
}
