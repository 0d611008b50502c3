package filestore

import (
	"context"
	"crypto/rand"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/planledger/planledger/ledger/internal/stream"
)

// StreamName is the name of the stream that holds the files.
const StreamName = stream.Name + "_FILES"

// bucket is a stream that holds one value for each key. It only publishes and reads directly, since a team's routes
// carry neither consumers nor purges.
type bucket struct {
	js     jetstream.JetStream
	stream jetstream.Stream
	prefix string
}

var (
	errNoBucket = jetstream.ErrStreamNotFound
	// errNoValue may also mean that the replica which answered has yet to get the value.
	errNoValue = jetstream.ErrMsgNotFound
)

func openBucket(ctx context.Context, js jetstream.JetStream, replicas int, create bool) (*bucket, error) {
	stream, err := js.Stream(ctx, StreamName)
	if create && errors.Is(err, errNoBucket) {
		stream, err = js.CreateStream(ctx, jetstream.StreamConfig{
			Name: StreamName,
			// A member can make a node publish a message's trace to any routed subject that they can name.
			Subjects: []string{"planledger.files." + rand.Text() + ".>"},
			Storage:  jetstream.FileStorage, Replicas: replicas, MaxMsgsPerSubject: 1, AllowDirect: true, AllowMsgTTL: true,
		})
	}
	if err != nil {
		return nil, err
	}
	return &bucket{js, stream, strings.TrimSuffix(stream.CachedInfo().Config.Subjects[0], ">")}, nil
}

func (b *bucket) put(ctx context.Context, key string, value []byte) error {
	_, err := b.js.Publish(ctx, b.prefix+key, value)
	return err
}

// get gives an empty value for a key that has just been removed.
func (b *bucket) get(ctx context.Context, key string) ([]byte, error) {
	m, err := b.stream.GetLastMsgForSubject(ctx, b.prefix+key)
	if err != nil {
		return nil, err
	}
	return m.Data, nil
}

// remove replaces a value with an empty one, which then expires.
func (b *bucket) remove(ctx context.Context, key string) error {
	_, err := b.js.Publish(ctx, b.prefix+key, nil, jetstream.WithMsgTTL(time.Second))
	return err
}

// keys lists the keys of one word, as the stream's leader has them.
func (b *bucket) keys(ctx context.Context) ([]string, error) {
	info, err := b.stream.Info(ctx, jetstream.WithSubjectFilter(b.prefix+"*"))
	if err != nil {
		return nil, err
	}
	keys := slices.Collect(maps.Keys(info.State.Subjects))
	for i, subject := range keys {
		keys[i] = strings.TrimPrefix(subject, b.prefix)
	}
	return keys, nil
}
