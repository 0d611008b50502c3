package simulator

import "errors"

// complaints are what Jira has against a query that it runs all the same.
type complaints struct {
	// errors name unknown fields. Cloud then finds nothing, whatever else the query says.
	errors []string
	// warnings name unknown values, which match nothing.
	warnings []string
}

// parseQueries is the only place where Cloud tells its complaints.
func (c *call) parseQueries(in struct{ Queries []string }) (reply, error) {
	return ok(object{"queries": each(in.Queries, func(jql string) object {
		c.complaints = complaints{}
		if _, err := c.parseJQL(jql); err != nil {
			refused, _ := errors.AsType[*refusal](err)
			c.complaints.errors = append(c.complaints.errors, refused.message)
		}
		out := object{"query": jql}
		if len(c.complaints.errors) > 0 {
			out["errors"] = each(c.complaints.errors, c.inOwnLanguage)
		} else {
			out["structure"] = object{}
		}
		if len(c.complaints.warnings)+len(c.complaints.errors) > 0 && c.query.Get("validation") == "warn" {
			out["warnings"] = each(c.complaints.warnings, c.inOwnLanguage)
		}
		return out
	})})
}

func (c *call) inOwnLanguage(message string) string {
	if c.assumes(EnglishMessages) {
		return message
	}
	return translatedMessage
}
