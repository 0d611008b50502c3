package rest

import (
	"net/url"
	"path"
	"strings"

	"github.com/planledger/planledger/ledger"
)

// ParseKey reads an issue's key in any letter case, its numeric id, or its URL on this site. It asks no remote.
func (c *Client) ParseKey(typed string) (string, error) {
	key := strings.TrimSpace(typed)
	if u, err := url.Parse(key); err == nil && u.Host != "" {
		if c.atGateway {
			return "", ledger.Errorf(ledger.ScopeViolation, "the base URL is Atlassian's gateway, so an issue's URL cannot be matched to the site").
				WithHint("If the issue is on this site, give its key. With the site's own address as the base URL, URLs work too.")
		}
		site, _ := url.Parse(c.Site()) // canonical, so it parses
		if !strings.EqualFold(u.Hostname(), site.Hostname()) || u.Port() != site.Port() && u.Port() != "443" {
			return "", ledger.Errorf(ledger.ScopeViolation, "the issue's URL is on %s, but this process is set up for %s", u.Host, c.Site()).
				WithHint("Name an issue of %s.", c.Site())
		}
		if !c.serves(site, u) {
			return "", ledger.Errorf(ledger.ScopeViolation, "the issue's URL is on another Jira of %s than %s", u.Host, c.Site()).
				WithHint("Name an issue of %s.", c.Site())
		}
	}
	if key = strings.ToUpper(KeyIn(key)); ProjectOf(key) == "" && !IsID(key) {
		return "", ledger.Errorf(ledger.InputInvalid, "%.80q is not an issue's key, id or URL", c.Redact(typed)).
			WithHint("A key looks like ENG-123.")
	}
	return key, nil
}

// serves tells this site's pages from those of another on the same host, which Data Center allows by context paths.
func (c *Client) serves(site, page *url.URL) bool {
	rest, below := strings.CutPrefix(strings.ToLower(page.Path)+"/", strings.ToLower(site.Path)+"/")
	return below && (c.gateway != "" || !strings.Contains(rest, "/browse/"))
}

// KeyIn is the key that an issue's URL names. Any other text comes back as it is.
func KeyIn(typed string) string {
	if u, err := url.Parse(strings.TrimSpace(typed)); err == nil && u.Host != "" {
		// The number that ends a board's or a queue's address is no issue's id.
		for _, part := range []string{u.Query().Get("selectedIssue"), path.Base(u.Path)} {
			// A URL that was copied out of a sentence often ends in its punctuation.
			if part = strings.ToUpper(strings.TrimRight(part, ".,;:)]>")); ProjectOf(part) != "" {
				return part
			}
		}
	}
	return typed
}

// ProjectOf is the project in an upper-case issue key, or "" if it is no key.
func ProjectOf(key string) string {
	i := strings.LastIndex(key, "-")
	if i < 0 || !IsProjectKey(key[:i]) || !IsID(key[i+1:]) {
		return ""
	}
	return key[:i]
}

// IsProjectKey reports whether s has the form of an upper-case project key. Data Center can allow hyphens inside one,
// as in K4-120.
func IsProjectKey(s string) bool {
	return s != "" && len(s) <= 255 && 'A' <= s[0] && s[0] <= 'Z' && !strings.Contains(s+"-", "--") &&
		strings.Trim(s, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-") == ""
}

// IsID reports whether s has the form of a numeric id.
func IsID(s string) bool { return s != "" && len(s) <= 18 && strings.Trim(s, "0123456789") == "" }
