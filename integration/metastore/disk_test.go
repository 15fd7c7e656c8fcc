package metastore

import (
	"os"
	"testing"

	hms "github.com/beltran/gohive/hive_metastore"

	"acidgate/wire/metastore/metastoretest"
)

func TestAbsentDiskIsNoEmptiedTable(t *testing.T) {
	server := metastoretest.Start(t)
	c := metastoretest.Connect(t, server)
	// keepsItsRows replaces the table's directory for a while.
	keepsItsRows := func(table, dir string, replace func()) {
		t.Helper()
		c.OK(os.Rename(dir, dir+".away"))
		replace()
		server.Restart()
		c = metastoretest.Connect(t, server)
		c.Refuses("MSCK REPAIR TABLE "+table, "mounted")
		fails[*hms.MetaException](t, c.AlterTable(t.Context(), "default", table, c.Table("default."+table)), "mounted")
		c.OK(os.RemoveAll(dir))
		c.OK(os.Rename(dir+".away", dir))
		c.SQL("INSERT INTO %s VALUES (2)", table)
		c.Expect("SELECT sum(id) FROM "+table, "3")
	}
	create := func(table, location string) string {
		c.SQL("CREATE TABLE %s (id int) %s WITH (transactional=false); INSERT INTO %[1]s VALUES (1)", table, location)
		return directory(c, table)
	}
	keepsItsRows("inside", create("inside", ""), func() {})
	far := create("far", "LOCATION '"+t.TempDir()+"/far'")
	keepsItsRows("far", far, func() {})

	// Trino's DELETE leaves the directory, and not even the token in it.
	c.OK(os.RemoveAll(far))
	c.OK(os.Mkdir(far, 0o700))
	c.SQL("MSCK REPAIR TABLE far; INSERT INTO far VALUES (5)")
	c.Expect("SELECT id FROM far", "5")

	// So does a disk that was mounted right there. A link to another file system stands in for the mount.
	disk, err := os.MkdirTemp("/dev/shm", "acidgate")
	if err != nil {
		t.Skipf("there is no second file system: %v", err)
	}
	defer os.RemoveAll(disk)
	bare := t.TempDir()
	mounted := create("mounted", "LOCATION '"+disk+"/t'")
	keepsItsRows("mounted", mounted, func() { c.OK(os.Symlink(bare, mounted)) })

	// A table that has been moved to another disk can be emptied there.
	moved := create("moved", "LOCATION '"+t.TempDir()+"/moved'")
	c.OK(os.CopyFS(disk+"/moved", os.DirFS(moved)))
	c.OK(os.RemoveAll(moved))
	c.OK(os.Symlink(disk+"/moved", moved))
	c.Table("default.moved")
	c.OK(os.RemoveAll(disk + "/moved"))
	c.OK(os.Mkdir(disk+"/moved", 0o700))
	c.SQL("MSCK REPAIR TABLE moved; INSERT INTO moved VALUES (6)")
	c.Expect("SELECT id FROM moved", "6")
}
