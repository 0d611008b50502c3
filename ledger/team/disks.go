package team

import (
	"strconv"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/planledger/planledger/ledger/internal/host"
)

const (
	// diskSubject, followed by a node's name, is where that node says how many bytes its disk has free.
	diskSubject = "planledger.disk."
	// diskNewsLast is how long such a word counts. A node that is down must not hold up an erasure.
	diskNewsLast = 5 * time.Second
)

type diskNews struct {
	free uint64
	at   time.Time
}

// disks tells the other nodes how much room this one has, and hears theirs.
type disks struct {
	conn  *nats.Conn
	own   int
	dir   string
	heard []atomic.Pointer[diskNews]
}

// listenForDisks listens for as long as conn is open. own counts from 1.
func listenForDisks(conn *nats.Conn, own, nodes int, dir string) (*disks, error) {
	d := &disks{conn: conn, own: own, dir: dir, heard: make([]atomic.Pointer[diskNews], nodes)}
	return d, hearNumbers(conn, diskSubject, nodes, func(i int, free uint64) { d.heard[i].Store(&diskNews{free, time.Now()}) })
}

func (d *disks) announce() {
	if free, err := host.FreeBytes(d.dir); err == nil {
		_ = d.conn.Publish(diskSubject+nodeName(d.own), strconv.AppendUint(nil, free, 10)) // The next call says it again.
	}
}

func (d *disks) free() map[string]uint64 {
	free := map[string]uint64{}
	for i := range d.heard {
		if news := d.heard[i].Load(); news != nil && time.Since(news.at) < diskNewsLast {
			free[nodeName(i+1)] = news.free
		}
	}
	return free
}

// hearNumbers passes on each number that a node says on prefix and its name. The nodes count from 0.
func hearNumbers(conn *nats.Conn, prefix string, nodes int, heard func(node int, number uint64)) error {
	for i := range nodes {
		_, err := conn.Subscribe(prefix+nodeName(i+1), func(m *nats.Msg) {
			// A member can have a message trace sent to any subject, but a trace is never a bare number.
			if number, err := strconv.ParseUint(string(m.Data), 10, 64); err == nil {
				heard(i, number)
			}
		})
		if err != nil {
			return err
		}
	}
	return nil
}
