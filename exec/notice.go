package exec

import (
	"strings"

	"acidgate/sql/sqlerr"
)

// notifier sends a session's notices, unless client_min_messages holds them back.
type notifier struct {
	client Client
	scope  *scope
}

func (n notifier) send(severity string, notice *sqlerr.Error) {
	if n.scope.current.Sends(severity) {
		n.client.Notice(severity, notice)
	}
}

func (n notifier) notice(notice *sqlerr.Error) { n.send("NOTICE", notice) }

func (n notifier) warn(warning *sqlerr.Error) { n.send("WARNING", warning) }

func (n notifier) inform(format string, args ...any) {
	n.notice(sqlerr.New(sqlerr.SuccessfulCompletion, format, args...))
}

// noticeOrWarn sends a message with the severity that its SQLSTATE's class implies.
func (n notifier) noticeOrWarn(message *sqlerr.Error) {
	if strings.HasPrefix(string(message.Code), "01") {
		n.warn(message)
	} else {
		n.notice(message)
	}
}
