package app

// ForAgent is a new App, for the caller to close, that reads the settings afresh
// and is never a person, whatever terminal the process has.
func (a *App) ForAgent() *App { return a.ForAgentIn(a.Settings.Dir()) }

// ForAgentIn is [App.ForAgent] with another working directory.
func (a *App) ForAgentIn(dir string) *App {
	agent := newApp(a.Settings.With("AI_AGENT=mcp").In(dir), a.known)
	agent.Connection.bond = a.Connection.bond
	agent.Planning.Files = max(a.Planning.Files, WorkspaceFiles)
	return agent
}
