package testenv

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// SSHUser is the one user of the SSH server.
const SSHUser = "deploy"

// StartSSHServer runs OpenSSH on loopback for these public keys, and returns its port and host key. It has
// a configuration, a host key and a list of users of its own, and touches none of the machine's.
func StartSSHServer(t testing.TB, authorized ...string) (port, hostKey string) {
	t.Helper()
	sshd, dir := SSHServer.Path(t), t.TempDir()
	port = FreePort(t)
	if output, err := exec.Command(SSHKeygen.Path(t), "-q", "-N", "", "-t", "ed25519", "-f", filepath.Join(dir, "host")).CombinedOutput(); err != nil {
		t.Fatalf("ssh-keygen: %v\n%s", err, output)
	}
	uid, gid := cmp.Or(os.Getuid(), 1000), os.Getgid()
	for name, content := range map[string]string{
		"authorized_keys": strings.Join(authorized, "\n"),
		"passwd":          fmt.Sprintf("%s:x:%d:%d::%s:/bin/sh\n", SSHUser, uid, gid, dir),
		"group":           fmt.Sprintf("%s:x:%d:\n", SSHUser, gid),
		"sshd_config": fmt.Sprintf("ListenAddress 127.0.0.1:%s\nHostKey %s/host\nAuthorizedKeysFile %[2]s/authorized_keys\nSetEnv PATH=%s:/usr/bin:/bin\n", port, dir, filepath.Dir(sshd)) +
			"AuthenticationMethods publickey\nStrictModes no\nPidFile none\nMaxStartups 100\nPerSourcePenalties no\n",
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}

	server := exec.Command(sshd, "-D", "-f", filepath.Join(dir, "sshd_config"), "-E", filepath.Join(dir, "log"))
	server.Env = append(Environ(t), "LD_PRELOAD="+NSSWrapper.Path(t), "NSS_WRAPPER_PASSWD="+filepath.Join(dir, "passwd"), "NSS_WRAPPER_GROUP="+filepath.Join(dir, "group"))
	if os.Getuid() == 0 {
		// As root it would need a system account and /var/empty, so it runs as an ordinary user in a namespace.
		server.SysProcAttr = &syscall.SysProcAttr{
			Cloneflags:  syscall.CLONE_NEWUSER,
			UidMappings: []syscall.SysProcIDMap{{ContainerID: uid, HostID: 0, Size: 1}},
			GidMappings: []syscall.SysProcIDMap{{ContainerID: gid, HostID: gid, Size: 1}},
		}
	}
	t.Cleanup(func() {
		if log, _ := os.ReadFile(filepath.Join(dir, "log")); t.Failed() {
			t.Logf("sshd:\n%s", log)
		}
	})
	Serve(t, server, port)
	public, err := os.ReadFile(filepath.Join(dir, "host.pub"))
	if err != nil {
		t.Fatal(err)
	}
	return port, strings.TrimSpace(string(public))
}
