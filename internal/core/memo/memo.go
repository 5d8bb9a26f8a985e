// Package memo remembers the results of costly, repeatable work.
package memo

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"

	lru "github.com/hashicorp/golang-lru/v2"
)

// Table holds the most recently used results. It is safe for concurrent use.
type Table[K comparable, V any] struct{ *lru.Cache[K, V] }

// New returns a table of at most size results.
func New[K comparable, V any](size int) Table[K, V] {
	cache, err := lru.New[K, V](size)
	if err != nil {
		panic(err) // only a size below 1, which is a constant at every call
	}
	return Table[K, V]{cache}
}

// Load returns the result for key, computing it if need be. Errors are not kept.
func (t Table[K, V]) Load(key K, compute func() (V, error)) (V, error) {
	if value, ok := t.Get(key); ok {
		return value, nil
	}
	value, err := compute()
	if err == nil {
		t.Add(key, value)
	}
	return value, err
}

// Key digests plain data into a fixed-size key.
func Key(parts ...any) string {
	hash := sha256.New()
	if err := json.NewEncoder(hash).Encode(parts); err != nil {
		panic(err) // only a channel or function among the parts
	}
	return hex.EncodeToString(hash.Sum(nil))
}
