package projections

import (
	"context"
	"database/sql"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/cespare/xxhash/v2"
	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

// schemaVersion changes with the tables, the index's terms, or what a record holds.
// A file of another version is rebuilt. [ReadEvents] relies on the table blocks staying as it is.
const schemaVersion = 7

// table holds checksummed blobs under integer keys.
type table int

const (
	// plans has each record, under the position of its first event.
	plans table = iota
	// blocks has runs of events, under the position of the first.
	blocks
	// segments, pages and pending hold the index.
	segments
	pages
	pending
	// minutes counts outcomes, under the Unix minute.
	minutes
	// subtrees has the upper levels of the Merkle tree, under the position that they end at.
	subtrees
	// stubTrees has the same of each erasure's tree of stubs.
	stubTrees
	// totals has one row, which every save rewrites.
	totals
	tableCount
)

func (t table) String() string {
	return [...]string{"plans", "blocks", "segments", "pages", "pending", "minutes", "subtrees", "stub_trees", "totals"}[t]
}

const sumBytes = 8

// checksum covers the row's table and key too, so that an intact row in the wrong place fails.
//
// It must never change for plans and blocks. A member who runs an earlier release works out the first to verify the
// ledger, and a salvage reads the second from a file of any schema.
func (t table) checksum(key uint64, data []byte) uint64 {
	const stride = 7
	place := key*stride + uint64(t%stride) + 1 + uint64(t/stride)<<62
	return xxhash.Sum64(data) ^ place*golden
}

// addChecksum appends the checksum to a row.
func (t table) addChecksum(key uint64, data []byte) []byte {
	return binary.LittleEndian.AppendUint64(data, t.checksum(key, data))
}

func (t table) checkRow(key uint64, row []byte) ([]byte, error) {
	end := len(row) - sumBytes
	if end < 0 || storedChecksum(row) != t.checksum(key, row[:end]) {
		return nil, fmt.Errorf("row %d of %s fails its checksum", key, t)
	}
	return row[:end], nil
}

func storedChecksum(row []byte) uint64 { return binary.LittleEndian.Uint64(row[len(row)-sumBytes:]) }

// database is the file, with one connection that writes and a few that read.
type database struct {
	pool   *sql.DB
	writer *sql.Conn
	// statements lists all those below, to close them.
	statements []*sql.Stmt
	puts       [tableCount]*sql.Stmt
	floors     [tableCount]*sql.Stmt
	update     *sql.Stmt
	inState    *sql.Stmt
}

// background is the context of SQLite's calls, which are short. With a context
// that can be cancelled, the driver starts a goroutine for each call.
func background() context.Context { return context.Background() }

func fileURL(path, options string) string {
	address := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), RawQuery: options}
	return address.String()
}

func openDatabase(path string) (*database, error) {
	// Create the file as private. SQLite gives its other files the same mode.
	file, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	if err := file.Close(); err != nil {
		return nil, err
	}
	// A commit does not sync, and a checkpoint does: after a power cut the file
	// may be behind, but never mixes old rows with new ones.
	const options = "_pragma=busy_timeout(5000)&_pragma=synchronous(NORMAL)&_pragma=cache_size(-512)&_pragma=temp_store(MEMORY)"
	pool, err := sql.Open("sqlite", fileURL(path, options))
	if err != nil {
		return nil, err
	}
	const connections = 5
	pool.SetMaxOpenConns(connections)
	pool.SetMaxIdleConns(connections)
	db := &database{pool: pool}
	if err := db.prepare(); err != nil {
		return nil, errors.Join(err, db.close())
	}
	return db, nil
}

func (db *database) prepare() (err error) {
	if db.writer, err = db.pool.Conn(background()); err != nil {
		return err
	}
	if err := db.exec(`PRAGMA page_size=16384; PRAGMA journal_mode=WAL; PRAGMA wal_autocheckpoint=0;
		PRAGMA cache_size=-2048; PRAGMA journal_size_limit=67108864`); err != nil {
		return err
	}
	if err := db.ensureSchema(); err != nil {
		return err
	}
	keep := func(stmt *sql.Stmt, failure error) *sql.Stmt {
		if err = errors.Join(err, failure); failure == nil {
			db.statements = append(db.statements, stmt)
		}
		return stmt
	}
	for t := range tableCount {
		put := fmt.Sprintf("INSERT OR REPLACE INTO %s VALUES (?, ?)", t)
		if t == plans {
			// OR FAIL spares SQLite a journal of each statement. A failure ends the transaction anyway.
			put = "INSERT OR FAIL INTO plans VALUES (?, ?, ?)"
		}
		db.puts[t] = keep(db.writer.PrepareContext(background(), put))
		db.floors[t] = keep(db.pool.PrepareContext(background(),
			fmt.Sprintf("SELECT key, data FROM %s WHERE key <= ? ORDER BY key DESC LIMIT 1", t)))
	}
	db.update = keep(db.writer.PrepareContext(background(), "UPDATE OR FAIL plans SET state = ?2, data = ?3 WHERE key = ?1"))
	db.inState = keep(db.pool.PrepareContext(background(),
		"SELECT key FROM plans WHERE state = ? AND key BETWEEN ? AND ? ORDER BY key DESC LIMIT ?"))
	return err
}

func (db *database) ensureSchema() error {
	var version int
	if err := db.writer.QueryRowContext(background(), "PRAGMA user_version").Scan(&version); err != nil {
		return err
	}
	switch version {
	case schemaVersion:
		return nil
	case 0:
	default:
		return fmt.Errorf("the schema has version %d, not %d", version, schemaVersion)
	}
	schema := `BEGIN; CREATE TABLE plans (key INTEGER PRIMARY KEY, state INTEGER, data BLOB);
		CREATE INDEX plans_by_state ON plans (state);`
	for t := plans + 1; t < tableCount; t++ {
		schema += fmt.Sprintf("CREATE TABLE %s (key INTEGER PRIMARY KEY, data BLOB);", t)
	}
	return db.exec(fmt.Sprintf("%s INSERT INTO totals VALUES (0, x'%x'); PRAGMA user_version=%d; COMMIT",
		schema, totals.addChecksum(0, []byte("{}")), schemaVersion))
}

// isDiskFull reports a write that the disk refused. What was stored before is unharmed.
func isDiskFull(err error) bool {
	e, ok := errors.AsType[*sqlite.Error](err)
	return ok && (e.Code() == sqlite3.SQLITE_FULL || e.Code() == sqlite3.SQLITE_IOERR_WRITE ||
		e.Code() == sqlite3.SQLITE_IOERR_SHMSIZE)
}

func (db *database) close() error {
	var errs []error
	for _, stmt := range db.statements {
		errs = append(errs, stmt.Close())
	}
	if db.writer != nil {
		errs = append(errs, db.writer.Close())
	}
	return errors.Join(append(errs, db.pool.Close())...)
}

// removeDatabase deletes the write-ahead log first, so that SQLite never applies it to a new file.
func removeDatabase(path string) error {
	for _, suffix := range []string{"-wal", "-shm", "-journal", ""} {
		if err := os.RemoveAll(path + suffix); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

func (db *database) exec(statements string) error {
	_, err := db.writer.ExecContext(background(), statements)
	return err
}

// put writes a row. It may append to data.
func (db *database) put(t table, key uint64, data []byte) error {
	_, err := db.puts[t].ExecContext(background(), int64(key), t.addChecksum(key, data))
	return err
}

// floor reads the last row whose key is at most the one given.
func (db *database) floor(t table, most uint64) (key uint64, data []byte, err error) {
	if err := db.floors[t].QueryRowContext(background(), int64(most)).Scan(&key, &data); err != nil {
		return 0, nil, fmt.Errorf("reading row %d of %s: %w", most, t, err)
	}
	data, err = t.checkRow(key, data)
	return key, data, err
}

// get reads a row that must be there.
func (db *database) get(t table, key uint64) ([]byte, error) {
	found, data, err := db.floor(t, key)
	if err == nil && found != key {
		return nil, fmt.Errorf("row %d of %s is missing", key, t)
	}
	return data, err
}

// rowSource is the pool, or a transaction.
type rowSource interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// scan reads the rows that meet a condition, in the order of their keys. A
// row's data lasts only for the call.
func scan(from rowSource, t table, where string, each func(key uint64, data []byte) error) error {
	rows, err := from.QueryContext(background(), fmt.Sprintf("SELECT key, data FROM %s WHERE %s ORDER BY key", t, where))
	if err != nil {
		return err
	}
	defer func() { _ = rows.Close() }()
	for rows.Next() {
		var key uint64
		var row sql.RawBytes
		if err := rows.Scan(&key, &row); err != nil {
			return err
		}
		data, err := t.checkRow(key, row)
		if err == nil {
			err = each(key, data)
		}
		if err != nil {
			return err
		}
	}
	return rows.Err()
}

// keysInState gives the newest plans of a state within a span.
func (db *database) keysInState(state int, within span, limit int) ([]uint64, error) {
	rows, err := db.inState.QueryContext(background(), state, int64(within.first), int64(within.last), limit)
	if err != nil {
		return nil, err
	}
	defer func() { _ = rows.Close() }()
	var keys []uint64
	for rows.Next() {
		var key int64
		if err := rows.Scan(&key); err != nil {
			return nil, err
		}
		keys = append(keys, uint64(key))
	}
	return keys, rows.Err()
}
