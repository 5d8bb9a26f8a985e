package journal

import (
	"bytes"
	"encoding/json"

	"actiond/internal/logs/redact"
)

// maskedJSON masks each text by itself, as a mask across the encoded form could break that.
func maskedJSON(value any, secrets redact.Secrets) ([]byte, error) {
	plain, err := json.Marshal(value)
	if err != nil {
		return nil, err
	}
	decoder := json.NewDecoder(bytes.NewReader(plain))
	decoder.UseNumber()
	var tree any
	if err := decoder.Decode(&tree); err != nil {
		return nil, err
	}
	return json.Marshal(masked(tree, secrets))
}

func masked(tree any, secrets redact.Secrets) any {
	switch node := tree.(type) {
	case string:
		return secrets.Mask(node)
	case []any:
		for i, child := range node {
			node[i] = masked(child, secrets)
		}
	case map[string]any:
		for key, child := range node {
			node[key] = masked(child, secrets)
		}
	}
	return tree
}
