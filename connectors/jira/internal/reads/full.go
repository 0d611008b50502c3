package reads

import (
	"context"

	"github.com/planledger/planledger/connectors/jira/internal/rest"
	"github.com/planledger/planledger/ledger"
)

// FullRequest asks for all of some issues.
type FullRequest struct {
	ContextRequest
	Comments *int `json:"comments,omitempty" doc:"Only this many, the newest" help:"only the newest N comments, and not all"`
	WebLinks bool `json:"webLinks,omitempty" doc:"Also give the links to web pages" help:"also give the links to web pages, at one more request for each issue"`
}

// Full gives what [Reader.Context] does, with the description, the comments and the attachments' names.
func (r *Reader) Full(ctx context.Context, req FullRequest) (*Result, error) {
	if req.Comments != nil && *req.Comments < 0 {
		return nil, ledger.Errorf(ledger.InputInvalid, "comments: must not be below 0").WithHint("Leave it out to get every comment.")
	}
	result := &Result{Meta: Meta{TextFormat: r.textFormat()}}
	issues, err := r.context(ctx, req.ContextRequest, rest.View{Fields: []string{"description", "environment", "attachment", "comment"}}, result)
	if err != nil {
		return nil, err
	}
	type file struct {
		Name  string `json:"filename"`
		Bytes int64  `json:"size"`
	}
	for _, issue := range issues {
		issue.Description = richText(issue.from.Fields.Raw["description"], issue.Key+"'s description", &result.Meta)
		issue.Environment = richText(issue.from.Fields.Raw["environment"], issue.Key+"'s environment", &result.Meta)
		issue.Attachments = mapSlice(field[[]file](issue.from, "attachment"), func(f file) Attachment { return Attachment(f) })
	}
	if err := r.addComments(ctx, issues, req.Comments, &result.Meta); err != nil {
		return nil, err
	}
	if req.WebLinks {
		if err := rest.Each(ctx, issues, r.addWebLinks); err != nil {
			return nil, err
		}
	}
	return result.finish(), nil
}

func (r *Reader) addWebLinks(ctx context.Context, issue fetched) error {
	links, err := r.client.RemoteLinks(ctx, string(issue.from.ID))
	issue.WebLinks = mapSlice(links, func(link rest.RemoteLink) WebLink { return WebLink(link.Object) })
	return err
}
