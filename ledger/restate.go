package ledger

// Restater is a connector on which a stored input can have come to mean something else, as when a custom field's name
// becomes a key of the input.
type Restater interface {
	// Restate gives the intent that asks today for what the plan asked. It is pure. A plan whose input it
	// changes cannot be retried.
	Restate(*Plan) Intent
}
