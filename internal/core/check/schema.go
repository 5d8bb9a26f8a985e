package check

import _ "embed"

// Schema is the JSON Schema of .actiond.yml, for editors. A test holds it against Load.
//
//go:embed actiond.schema.json
var Schema []byte
