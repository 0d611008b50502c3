package agents

import (
	"errors"
	"fmt"
	"slices"

	"github.com/tailscale/hujson"
)

const (
	// TokenVar is where an agent finds its token for a gateway. No file of ours ever holds the token.
	TokenVar   = "PLANLEDGER_TOKEN"
	tokenInput = "planledger-token"
)

// remoteServer is the entry for a gateway's MCP address. Each agent has its own way to name a token without holding it.
func remoteServer(agent, url string) server {
	bearing := func(reference string) map[string]string {
		return map[string]string{"Authorization": "Bearer ${" + reference + "}"}
	}
	switch agent {
	case "codex":
		return server{URL: url, TokenVar: TokenVar}
	case "cursor":
		return server{URL: url, Headers: bearing("env:" + TokenVar)}
	case "vscode":
		// VS Code does not reliably fill in a variable in a header. It asks for an input once, and stores it as a secret.
		return server{Type: "http", URL: url, Headers: bearing("input:" + tokenInput)}
	}
	return server{Type: "http", URL: url, Headers: bearing(TokenVar)}
}

// TokenAdvice says how an agent that uses a gateway comes by its token.
func TokenAdvice(agent string) string {
	const token = "the token that an admin makes with `planledger team token`"
	if agent == "vscode" {
		return "When VS Code asks, give it " + token + "."
	}
	return "Start the agent with " + TokenVar + " set to " + token + "."
}

// askingForToken adds to VS Code's file the input that its entry refers to.
func askingForToken(f File) File {
	const input = `{"type": "promptString", "id": "` + tokenInput + `", "description": "The planledger gateway's token", "password": true}`
	addInput := asSaved(func(old string) (string, error) {
		doc, err := hujson.Parse([]byte(old))
		if err != nil {
			return "", fmt.Errorf("it is not JSON: %w", err)
		}
		inputs := doc.Find("/inputs")
		if inputs == nil {
			return insertMember(old, &doc, "\n  \"inputs\": ["+input+"]")
		}
		list, ok := inputs.Value.(*hujson.Array)
		if !ok {
			return "", errors.New("its inputs are not a list")
		}
		if slices.ContainsFunc(list.Elements, func(element hujson.Value) bool {
			id := element.Find("/id")
			return id != nil && old[id.StartOffset:id.EndOffset] == `"`+tokenInput+`"`
		}) {
			return old, nil
		}
		added, at := input, inputs.StartOffset+1
		if len(list.Elements) > 0 {
			added += ","
		}
		return old[:at] + added + old[at:], nil
	})
	text, _ := addInput(f.Text) // Our own text is an object with no inputs.
	return newFile(f.Path, f.Kind, text, func(old string) (string, error) {
		merged, err := f.merge(old)
		if err != nil {
			return "", err
		}
		return addInput(merged)
	})
}
