// Package gateway serves the page and MCP to a team's members over HTTP. It only proves who each caller is: by a token,
// by OIDC or by a one-time link. The ledger's host judges what they may do, and the gateway keeps no state of its own.
package gateway
