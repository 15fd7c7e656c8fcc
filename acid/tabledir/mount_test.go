package tabledir

import (
	"testing"
	"time"

	"acidgate/storage"
)

// A record of format 2 has a token and no mount.
func TestUnknownMountProvesNothing(t *testing.T) {
	site := &Site{at: storage.Location{Scheme: storage.LocalScheme, Path: t.TempDir()}, shared: true}
	for mount, passes := range map[string]bool{"": false, "/another/disk": false, site.mount(): true} {
		d := newDir(&Registry{now: time.Now}, 1, site)
		d.record.value.Tokens, d.record.value.Mount = []string{"token"}, mount
		if err := d.Owner.checkMount(); (err == nil) != passes {
			t.Errorf("recorded mount %q: %v", mount, err)
		}
	}
}
