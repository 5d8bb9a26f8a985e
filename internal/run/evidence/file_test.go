package evidence

import (
	"bytes"
	"compress/gzip"
	"encoding/gob"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"testing"
)

func savedRecord(tb testing.TB) (record Record, path string, content []byte) {
	record = Record{Tree: "tree", Blind: "why", Facts: []Fact{{"a", Content, 1 << 60}, {"/b", Listing, 2}}}
	path = RecordPath(filepath.Join(tb.TempDir(), "job"))
	must(tb, Save(path, record))
	content, err := os.ReadFile(path)
	must(tb, err)
	return record, path, content
}

func TestADamagedRecordIsLikeNone(t *testing.T) {
	record, path, content := savedRecord(t)
	if loaded := Load[Record](path); !reflect.DeepEqual(loaded, &record) {
		t.Fatalf("got %+v", loaded)
	}
	for at := range content {
		must(t, os.WriteFile(path, content[:at], 0o600))
		if loaded := Load[Record](path); loaded != nil {
			t.Errorf("cut at %d: %+v", at, loaded)
		}
		content[at] ^= 1 << (at % 8)
		must(t, os.WriteFile(path, content, 0o600))
		content[at] ^= 1 << (at % 8)
		// Some bytes of the header mean nothing.
		if loaded := Load[Record](path); loaded != nil && !reflect.DeepEqual(loaded, &record) {
			t.Errorf("changed at %d: %+v", at, loaded)
		}
	}
}

func TestAMissingFileOrOneOfAnotherKindIsLikeNone(t *testing.T) {
	_, path, _ := savedRecord(t)
	if Load[Record](path+".missing") != nil || Load[Record](filepath.Dir(path)) != nil || Load[[]string](path) != nil {
		t.Error("something was loaded")
	}
}

func TestAnOversizedRecordIsLikeNone(t *testing.T) {
	if testing.Short() {
		t.Skip("unpacks much")
	}
	record, path, _ := savedRecord(t)
	file, err := os.Create(path)
	must(t, err)
	defer file.Close()
	packer, _ := gzip.NewWriterLevel(file, gzip.BestSpeed)
	must(t, gob.NewEncoder(packer).Encode(record))
	padding := make([]byte, MaxSize/128)
	for range 128 {
		_, err := packer.Write(padding)
		must(t, err)
	}
	must(t, packer.Close())
	if Load[Record](path) != nil {
		t.Error("it was loaded")
	}
}

// FuzzLoad packs its input too, since few others get past the checksum.
func FuzzLoad(f *testing.F) {
	record, _, packed := savedRecord(f)
	var plain bytes.Buffer
	must(f, gob.NewEncoder(&plain).Encode(record))
	f.Add(packed, false)
	f.Add(plain.Bytes(), true)
	f.Fuzz(func(t *testing.T, content []byte, packs bool) {
		if packs {
			var buffer bytes.Buffer
			packer := gzip.NewWriter(&buffer)
			_, err := packer.Write(content)
			must(t, errors.Join(err, packer.Close()))
			content = buffer.Bytes()
		}
		path := RecordPath(t.TempDir())
		must(t, os.WriteFile(path, content, 0o600))
		loaded := Load[Record](path)
		if loaded == nil {
			return
		}
		must(t, Save(path, loaded))
		if again := Load[Record](path); again == nil || again.Digest(Machine{}) != loaded.Digest(Machine{}) {
			t.Errorf("%+v became %+v", loaded, again)
		}
	})
}

func must(tb interface{ Fatal(...any) }, err error) {
	if err != nil {
		tb.Fatal(err)
	}
}
