package monitoring

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	"acidgate/integration/harness"
	"acidgate/integration/peer"
)

var screenshots = flag.String("screenshots", "", "write pictures of the status page to this directory")

// TestScreenshot makes docs/status.png; see `make screenshot`.
func TestScreenshot(t *testing.T) {
	if *screenshots == "" {
		t.Skip("needs -screenshots")
	}
	w := start(t, "", "--set", "hive.compactor.initiator.on=false")
	w.run("setup", `CREATE SCHEMA shop;
		CREATE TABLE shop.orders (id bigint, customer int, total int, status text) PARTITIONED BY (day date) CLUSTERED BY (id) INTO 16 BUCKETS;
		CREATE TABLE shop.stock (item int, depot int, units int, label text) CLUSTERED BY (item) INTO 8 BUCKETS;
		CREATE TABLE shop.clicks (visitor int, page text) CLUSTERED BY (visitor) INTO 48 BUCKETS`,
		`INSERT INTO shop.orders SELECT i, i * 7919 % 5000, i * 31 % 900, md5(i::text), date '2026-03-01' + i % 2 FROM generate_series(1, 120000) i`,
		`INSERT INTO shop.stock SELECT i, i % 9, 100, md5(i::text) FROM generate_series(1, 30000) i`,
		`INSERT INTO shop.clicks SELECT i * i % 997, md5(i::text) FROM generate_series(1, 40000) i`, "VACUUM FULL")
	for i := range 46 {
		size := []int{3, 900, 40, 6000, 1, 250, 15}[i*i%11%7]
		w.run("setup", fmt.Sprintf(`INSERT INTO shop.orders SELECT i, i %% 5000, i %% 900, md5(i::text), date '2026-03-02' FROM generate_series(%d, %d) i`,
			200000+i*10000, 200000+i*10000+size))
		if i%3 == 0 {
			w.run("setup", fmt.Sprintf(`UPDATE shop.orders SET total = total + 1 WHERE customer BETWEEN %d AND %d`, 10*i, 10*i+size/100))
		}
		w.run("setup", fmt.Sprintf(`UPDATE shop.stock SET units = units - 1 WHERE item BETWEEN %d AND %d`, 100*i, 100*i+size/4))
		if i%2 == 0 {
			w.run("setup", fmt.Sprintf(`INSERT INTO shop.clicks SELECT i * i %% 389, md5(i::text) FROM generate_series(0, %d) i`, size))
		}
		if i == 19 || i == 37 {
			w.run("setup", "ALTER TABLE shop.orders COMPACT 'major' AND WAIT", "ALTER TABLE shop.stock COMPACT 'major' AND WAIT")
		}
	}

	// Without workers the queue stays as it is.
	w.Args = append(w.Args, "--set", "hive.compactor.worker.threads=0")
	w.Restart()
	w.clients = w.Clients()
	b := tab{peer.Chromium(t), t}
	w.run("setup", "ALTER TABLE shop.orders COMPACT 'major'", "ALTER TABLE shop.stock COMPACT 'minor'")
	for _, application := range []string{"psql", "checkout", "billing", "superset"} {
		w.run(application, "SET application_name = "+application)
	}
	w.run("superset", "SELECT sum(total) FROM shop.orders", "SELECT sum(total) FROM shop.orders")
	w.run("psql", "BEGIN; UPDATE shop.stock SET units = 0, label = 'recalled' WHERE item = 4711")
	w.run("checkout", "BEGIN; UPDATE shop.orders SET status = 'paid' WHERE id = 1042")
	w.block("checkout", "UPDATE shop.stock SET units = units - 2 WHERE item = 4711")
	w.block("billing", "UPDATE shop.orders SET status = 'invoiced' WHERE id BETWEEN 1000 AND 1100")
	copier := harness.Connect(t, w.URL()+"&application_name=loader").PgConn()
	copier.Exec(t.Context(), "COPY shop.clicks FROM STDIN")
	w.run("superset", "SELECT pg_sleep(3)")

	b.open(w.address("/"))
	expectAll(t, "the page", b.text("main"), "holds up 2", "COPY shop.clicks", "initiated")
	b.photograph("status.png", 1200, "light")
	b.photograph("status-dark.png", 1200, "dark")
	b.photograph("status-narrow.png", 390, "dark")
}

func (b tab) photograph(name string, width int, scheme string) {
	b.resize(width, 600, scheme)
	height, _ := strconv.Atoi(b.Eval("document.documentElement.scrollHeight"))
	b.resize(width, height, scheme)
	var shot struct{ Data []byte }
	b.Call("Page.captureScreenshot", peer.Params{}, &shot)
	var small bytes.Buffer
	picture, err := png.Decode(bytes.NewReader(shot.Data))
	if err == nil {
		err = (&png.Encoder{CompressionLevel: png.BestCompression}).Encode(&small, withPalette(picture))
	}
	if err := errors.Join(err, os.WriteFile(filepath.Join(*screenshots, name), small.Bytes(), 0o644)); err != nil {
		b.t.Fatal(err)
	}
}

// withPalette keeps the commonest colours that are not much alike, which makes the file far smaller.
func withPalette(picture image.Image) image.Image {
	uses, bounds := map[color.Color]int{}, picture.Bounds()
	for y := range bounds.Dy() {
		for x := range bounds.Dx() {
			uses[picture.At(x, y)]++
		}
	}
	var palette color.Palette
	taken := map[[3]uint32]bool{}
	for _, c := range slices.SortedFunc(maps.Keys(uses), func(a, b color.Color) int { return uses[b] - uses[a] }) {
		r, g, b, _ := c.RGBA()
		if coarse := [3]uint32{r >> 12, g >> 12, b >> 12}; len(palette) < 16 || len(palette) < 256 && !taken[coarse] {
			palette, taken[coarse] = append(palette, c), true
		}
	}
	reduced := image.NewPaletted(bounds, palette)
	draw.Draw(reduced, bounds, picture, image.Point{}, draw.Src)
	return reduced
}
