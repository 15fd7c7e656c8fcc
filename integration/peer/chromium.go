package peer

import (
	"bufio"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"
)

// browserPatience bounds the wait for each answer.
const browserPatience = 2 * time.Minute

// Browser is one tab of a headless Chromium, driven by the DevTools protocol
// over a pipe. It can reach only 127.0.0.1.
type Browser struct {
	tb       testing.TB
	log      string
	commands *os.File
	pipe     *os.File
	answers  *bufio.Reader
	session  string
	lastID   int
	// Problems are the errors of scripts, and the browser's own, such as a breach of a page's policy.
	Problems []string
}

// Params are those of a DevTools command.
type Params map[string]any

// Chromium starts a browser, which ends with the test.
func Chromium(tb testing.TB) *Browser {
	tb.Helper()
	program := Program(tb, "chromium")
	must := func(err error) {
		if err != nil {
			tb.Fatal(err)
		}
	}
	// Unlike tb.TempDir, this forgives a child of the browser's that writes as it ends.
	dir, err := os.MkdirTemp("", "chromium")
	must(err)
	tb.Cleanup(func() { _ = os.RemoveAll(dir) })
	cmd := exec.Command(program, "--headless", "--remote-debugging-pipe", "--user-data-dir="+dir, "--no-first-run", "--disable-gpu", "--disable-quic",
		"--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-extensions", "--disable-dev-shm-usage",
		"--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--hide-scrollbars", "--disable-lcd-text")
	if os.Geteuid() == 0 {
		cmd.Args = append(cmd.Args, "--no-sandbox")
	}
	b := &Browser{tb: tb, log: filepath.Join(dir, "log")}
	log, err := os.Create(b.log)
	must(err)
	defer log.Close()
	in, commands, err := os.Pipe()
	must(err)
	defer in.Close()
	answers, out, err := os.Pipe()
	must(err)
	defer out.Close()
	b.commands, b.pipe, b.answers = commands, answers, bufio.NewReader(answers)
	cmd.Env, cmd.Stderr, cmd.ExtraFiles = []string{"HOME=" + dir, "PATH=/usr/bin:/bin", "LANG=C.UTF-8"}, log, []*os.File{in, out}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	must(cmd.Start())
	tb.Cleanup(func() {
		// Without its pipe the browser quits, and removes its temporary files.
		defer time.AfterFunc(10*time.Second, func() { _ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }).Stop()
		_, _, _ = commands.Close(), answers.Close(), cmd.Wait()
	})

	var tab struct{ TargetID, SessionID string }
	b.Call("Target.createTarget", Params{"url": "about:blank"}, &tab)
	b.Call("Target.attachToTarget", Params{"targetId": tab.TargetID, "flatten": true}, &tab)
	b.session = tab.SessionID
	b.Call("Log.enable", Params{}, nil)
	b.Call("Runtime.enable", Params{}, nil)
	return b
}

// Call runs a command, and decodes its result unless that is nil.
func (b *Browser) Call(method string, params Params, result any) {
	b.tb.Helper()
	b.lastID++
	command := Params{"id": b.lastID, "method": method, "params": params}
	if b.session != "" {
		command["sessionId"] = b.session
	}
	text, err := json.Marshal(command)
	if err == nil {
		_, err = b.commands.Write(append(text, 0))
	}
	_ = b.pipe.SetReadDeadline(time.Now().Add(browserPatience))
	for err == nil {
		var message struct {
			ID                    int
			Method                string
			Params, Result, Error json.RawMessage
		}
		if text, err = b.answers.ReadBytes(0); err == nil {
			err = json.Unmarshal(text[:len(text)-1], &message)
		}
		switch {
		case message.Method == "Log.entryAdded", message.Method == "Runtime.exceptionThrown":
			b.Problems = append(b.Problems, string(message.Params))
		case message.ID != b.lastID:
		case message.Error != nil:
			b.tb.Fatalf("%s: %s", method, message.Error)
		case result == nil:
			return
		default:
			if err = json.Unmarshal(message.Result, result); err == nil {
				return
			}
		}
	}
	log, _ := os.ReadFile(b.log)
	b.tb.Fatalf("%s: %v\n%s", method, err, log)
}

// Eval returns the value of a JavaScript expression in the page, as text.
func (b *Browser) Eval(expression string) string {
	b.tb.Helper()
	var answer struct {
		Result           struct{ Value string }
		ExceptionDetails json.RawMessage
	}
	b.Call("Runtime.evaluate", Params{"expression": "String(" + expression + ")"}, &answer)
	if answer.ExceptionDetails != nil {
		b.tb.Fatalf("%s: %s", expression, answer.ExceptionDetails)
	}
	return answer.Result.Value
}
