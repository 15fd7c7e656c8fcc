package tabledir

import (
	"testing"

	"acidgate/storage"
)

// A record of format 2 has a token and no mount.
func TestUnknownMountProvesNothing(t *testing.T) {
	site := &Site{at: storage.Location{Scheme: storage.LocalScheme, Path: t.TempDir()}, shared: true}
	for mount, passes := range map[string]bool{"": false, "/another/disk": false, site.mount(): true} {
		var d Dir
		d.site.Store(site)
		d.tokens, d.mount = []string{"token"}, mount
		if err := d.checkMount(); (err == nil) != passes {
			t.Errorf("recorded mount %q: %v", mount, err)
		}
	}
}
