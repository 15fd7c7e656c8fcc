package main

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"acidgate/acid/secret"
)

const defaultListen = "127.0.0.1:5433"

// flagSet defines a command's flags, each with its GATEWAY_* variable.
type flagSet struct {
	cmd    *cobra.Command
	getenv func(string) string
}

func variableOf(flag string) string {
	return "GATEWAY_" + strings.ToUpper(strings.ReplaceAll(flag, "-", "_"))
}

// text defines a flag that overrides its variable. The help does not show the
// variable's value, which may hold a password.
func (s flagSet) text(value *string, name, initial, help string) {
	s.cmd.Flags().StringVar(value, name, initial, help+" ["+variableOf(name)+"]")
	*value = cmp.Or(s.getenv(variableOf(name)), initial)
}

// toggle defines a flag without a value. Its variable may be true or 1.
func (s flagSet) toggle(value *bool, name, help string) {
	s.cmd.Flags().BoolVar(value, name, false, help+" ["+variableOf(name)+"]")
	*value, _ = strconv.ParseBool(s.getenv(variableOf(name)))
}

// optional defines a flag that has no default, and overrides its variable.
func (s flagSet) optional(name, help string, isToggle bool, set func(string)) {
	if value := s.getenv(variableOf(name)); value != "" {
		set(value)
	}
	define := s.cmd.Flags().Func
	if isToggle {
		define = s.cmd.Flags().BoolFunc
	}
	define(name, help+" ["+variableOf(name)+"]", func(text string) error {
		set(text)
		return nil
	})
}

// repeated defines a flag whose values follow those of its variable.
func (s flagSet) repeated(name, help string, add func(string)) {
	for text := range strings.SplitSeq(s.getenv(variableOf(name)), ";") {
		if text = strings.TrimSpace(text); text != "" {
			add(text)
		}
	}
	s.cmd.Flags().Func(name, help+"; repeatable ["+variableOf(name)+"]", func(text string) error {
		add(text)
		return nil
	})
}

// settings defines --config and --set.
func (s flagSet) settings(sources *[]source) {
	s.repeated("config", "a `file` of settings, such as hive-site.xml", func(path string) {
		*sources = append(*sources, source{file: true, text: path})
	})
	s.repeated("set", "one setting, as `KEY=VALUE`", func(text string) { *sources = append(*sources, source{text: text}) })
}

// serveFlags are what the command line and the environment ask of the server.
type serveFlags struct {
	data, listen, httpListen     string
	metastoreListen, metastoreCA string
	tlsCert, tlsKey              string
	password, secretKey          string
	acceptDataLoss               bool
	// sources are in the order given: variables first, then flags.
	sources []source
}

// source is one --config file, or one --set.
type source struct {
	file bool
	text string
}

func newServeCommand(getenv func(string) string) *cobra.Command {
	f := serveFlags{password: getenv("GATEWAY_ADMIN_PASSWORD"), secretKey: getenv(secret.Variable)}
	cmd := &cobra.Command{
		Use: "serve", Short: "Run the server (the default)", Args: cobra.NoArgs,
		Long: "Serve the tables in a data directory to PostgreSQL clients, who log in as admin.\n" +
			"GATEWAY_ADMIN_PASSWORD sets admin's password. Without one, only loopback is served.\n" +
			secret.Variable + " encrypts the keys of stores. Without one, a file in the data directory does.",
		RunE: func(cmd *cobra.Command, _ []string) error { return serve(cmd.Context(), f, cmd.OutOrStdout()) },
	}
	flags := flagSet{cmd, getenv}
	flags.text(&f.data, "data", "./data", "the data `directory`, made if it is missing")
	flags.text(&f.listen, "listen", defaultListen, "the `address` for PostgreSQL clients")
	flags.text(&f.httpListen, "http-listen", "", "the `address` for the status page, /metrics, /readyz and /healthz, off unless given")
	flags.text(&f.metastoreListen, "metastore-listen", "", "the `address` for Trino and other Hive Metastore clients, off unless given")
	flags.text(&f.metastoreCA, "metastore-client-ca", "", "a PEM `file` of authorities; metastore clients then need TLS and a certificate from one")
	flags.text(&f.tlsCert, "tls-cert", "", "a PEM `file` with the TLS certificate and its chain")
	flags.text(&f.tlsKey, "tls-key", "", "a PEM `file` with the certificate's key")
	flags.toggle(&f.acceptDataLoss, "accept-data-loss", "start on metadata that has lost its last commits, and set their files aside")
	flags.settings(&f.sources)
	return cmd
}
