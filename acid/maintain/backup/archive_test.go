package backup

import (
	"bytes"
	"encoding/json"
	"os"
	"testing"
)

func TestManifestKeepsItsStoredForm(t *testing.T) {
	golden, err := os.ReadFile("testdata/manifest.json")
	if err != nil {
		t.Fatal(err)
	}
	var m Manifest
	if err := json.Unmarshal(golden, &m); err != nil {
		t.Fatal(err)
	}
	if got, err := json.MarshalIndent(m, "", " "); err != nil || !bytes.Equal(got, bytes.TrimSpace(golden)) {
		t.Errorf("got\n%s, %v; want\n%s", got, err, golden)
	}
}
