package peer

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
)

// sparkShell runs each line as a statement, and answers with a line of JSON.
const sparkShell = `
import json, sys
from pyspark.sql import SparkSession
spark = (SparkSession.builder.master("local[1]").enableHiveSupport()
    .config("spark.ui.enabled", "false").config("spark.driver.host", "127.0.0.1").config("spark.driver.bindAddress", "127.0.0.1")
    .config("spark.driver.extraJavaOptions", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Djava.io.tmpdir=.")
    .config("spark.sql.shuffle.partitions", "1").config("spark.sql.session.timeZone", "UTC")
    .config("spark.hadoop.hive.metastore.failure.retries", "0").config("spark.hadoop.hive.metastore.uris", sys.argv[1]).getOrCreate())
for line in sys.stdin:
    try:
        reply = {"rows": ["|".join(str(value) for value in row) for row in spark.sql(line).collect()]}
    except Exception as e:
        reply = {"error": str(e)}
    print(json.dumps(reply), flush=True)
`

// Spark is a real Spark in one process on loopback, which runs until the test ends.
type Spark struct {
	tb  testing.TB
	in  io.Writer
	out *bufio.Reader
	log string
}

// StartSpark starts one that uses the metastore at an address.
func StartSpark(tb testing.TB, metastore string) *Spark {
	tb.Helper()
	dir, home := tb.TempDir(), Installed(tb, "spark", "pyspark")
	cmd := exec.Command(ProgramIn(tb, "python", "python"), "-c", sparkShell, "thrift://"+metastore)
	cmd.Dir, cmd.SysProcAttr = dir, &syscall.SysProcAttr{Setpgid: true}
	cmd.Env = []string{
		"HOME=" + dir, "PATH=" + filepath.Dir(Program(tb, "java")) + ":/usr/bin:/bin", "LANG=C.UTF-8", "AWS_EC2_METADATA_DISABLED=true",
		"PYTHONPATH=" + filepath.Dir(home), "SPARK_HOME=" + home, "SPARK_LOCAL_IP=127.0.0.1", "SPARK_LOCAL_DIRS=" + dir,
	}
	log, err := os.Create(filepath.Join(dir, "log"))
	if err != nil {
		tb.Fatal(err)
	}
	defer func() { _ = log.Close() }()
	cmd.Stderr = log
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr, cmd.Start()); err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() {
		// Java is a child of Python, in its group.
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
		_ = cmd.Wait()
	})
	return &Spark{tb, in, bufio.NewReader(out), log.Name()}
}

// Query runs a statement of one line. It returns each row as its values joined by |.
func (s *Spark) Query(statement string) ([]string, error) {
	s.tb.Helper()
	var reply struct {
		Rows  []string
		Error string
	}
	_, err := fmt.Fprintln(s.in, statement)
	line, readErr := s.out.ReadBytes('\n')
	if err := errors.Join(err, readErr, json.Unmarshal(line, &reply)); err != nil {
		log, _ := os.ReadFile(s.log)
		s.tb.Fatalf("Spark gave no answer to %s: %v\n%s\n%s", statement, err, line, log)
	}
	if reply.Error != "" {
		return nil, errors.New(reply.Error)
	}
	return reply.Rows, nil
}
