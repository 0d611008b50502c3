package team

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/planledger/planledger/ledger/internal/stream"
)

const (
	// leaseTime is below the 4 seconds of silence after which NATS may hold an
	// election. A leader whose follower answered within it is the only leader.
	leaseTime = 3500 * time.Millisecond
	// wakeTime is how long a process that was suspended may still take old messages for recent ones.
	wakeTime = time.Second
)

// sharedTime is a time that several goroutines share. It starts long ago.
type sharedTime struct{ at atomic.Pointer[time.Time] }

func (m *sharedTime) set(t time.Time) { m.at.Store(&t) }

func (m *sharedTime) get() time.Time {
	if t := m.at.Load(); t != nil {
		return *t
	}
	return time.Time{}
}

func (m *sharedTime) within(d time.Duration) bool { return time.Since(m.get()) < d }

// replica is this node's copy of the stream, and its role in the cluster.
type replica struct {
	server *server.Server
	alone  bool

	// followerAnswered is when a follower last answered this node as its leader.
	followerAnswered sharedTime
	// upToDate is when this copy last had all that a live leader had committed.
	upToDate sharedTime
	// sampled and woke belong to the goroutine that calls sample.
	sampled, woke time.Time
}

var errNoReplica = errors.New("this node has no copy of the stream yet")

func (r *replica) detail() (server.StreamDetail, error) {
	info, err := r.server.Jsz(&server.JSzOptions{Account: hostAccount, Accounts: true, Streams: true, RaftGroups: true})
	if err != nil {
		return server.StreamDetail{}, err
	}
	for _, account := range info.AccountDetails {
		for _, s := range account.Streams {
			if s.Name == stream.Name {
				return s, nil
			}
		}
	}
	return server.StreamDetail{}, errNoReplica
}

func (r *replica) state(context.Context) (stream.State, error) {
	d, err := r.detail()
	return stream.State{Last: d.State.LastSeq, Count: d.State.Msgs, Bytes: d.State.Bytes}, err
}

func (r *replica) elected() bool { return r.server.JetStreamIsStreamLeader(hostAccount, stream.Name) }

// leads is stricter than NATS, whose leader goes on for 10 to 20 seconds once it is cut off.
func (r *replica) leads() bool { return r.alone || r.followerAnswered.within(leaseTime) && r.elected() }

// sample notes what the server knows now. It is called many times a second.
func (r *replica) sample() {
	now := time.Now()
	if !r.sampled.IsZero() && now.Sub(r.sampled) > leaseTime-wakeTime {
		r.woke = now
	}
	r.sampled = now
	switch {
	case r.alone:
		r.upToDate.set(now)
	case now.Sub(r.woke) < wakeTime:
	case r.elected():
		d, err := r.detail()
		if err != nil || d.Cluster == nil {
			return
		}
		// With three nodes, one follower makes a majority.
		for _, peer := range d.Cluster.Replicas {
			if heard := now.Add(-peer.Active); peer.Active > 0 && heard.After(r.followerAnswered.get()) {
				r.followerAnswered.set(heard)
				r.upToDate.set(heard)
			}
		}
	case r.server.JetStreamIsStreamCurrent(hostAccount, stream.Name) && r.hasLeader():
		r.upToDate.set(now)
	}
}

// hasLeader is false during an election. NATS calls a replica current then,
// however long it has been cut off.
func (r *replica) hasLeader() bool {
	d, err := r.detail()
	return err == nil && d.Cluster != nil && d.Cluster.Leader != ""
}

// stepDown hands the lead to another node, which spares the team an election's wait.
func (r *replica) stepDown() {
	if r.elected() {
		_ = r.server.JetStreamStepdownStream(hostAccount, stream.Name) // If it fails, the others elect one.
	}
}
