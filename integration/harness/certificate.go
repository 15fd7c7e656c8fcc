package harness

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"net"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"
)

// SelfSigned returns a certificate for 127.0.0.1, and the path of a PEM file with it and its key.
func SelfSigned(tb testing.TB) (tls.Certificate, string) {
	public, private, _ := ed25519.GenerateKey(nil)
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}
	der, certErr := x509.CreateCertificate(rand.Reader, template, template, public, private)
	key, keyErr := x509.MarshalPKCS8PrivateKey(private)
	text := slices.Concat(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}))
	path := filepath.Join(tb.TempDir(), "both.pem")
	certificate, err := tls.X509KeyPair(text, text)
	if err := errors.Join(certErr, keyErr, err, os.WriteFile(path, text, 0o600)); err != nil {
		tb.Fatal(err)
	}
	return certificate, path
}
