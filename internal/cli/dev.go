package cli

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/devenv"
	"github.com/holdfast-tf/terraform-provider-holdfast/internal/devserver"
	"github.com/holdfast-tf/terraform-provider-holdfast/internal/install"
)

const (
	defaultDataDir = ".holdfast"
	// settleTime is how long deletions and Key Vault's recovery take: enough to catch a client that
	// assumes that they are instant.
	settleTime = time.Second
)

type devFlags struct {
	data            string
	memory          bool
	port            uint16
	purgeProtection []string
	quotas          bool
	latency         time.Duration
}

func devCommand(version string) *cobra.Command {
	var flags devFlags
	cmd := &cobra.Command{
		Use:   "dev [flags] [-- COMMAND [ARGUMENT...]]",
		Short: "Serve SSM, Secrets Manager and Key Vault on this machine, for development and tests",
		Long: `Serve SSM Parameter Store, Secrets Manager, STS caller identity and Key Vault on loopback, and install
the provider.

With a command, run it in an environment that points at the server and has none of your cloud
credentials, then exit with its status. Without one, print that environment for a POSIX shell and
serve until interrupted.`,
		Example: `  holdfast dev -- terraform init
  holdfast dev -- terraform apply
  holdfast dev --memory -- tofu test
  holdfast dev > dev.env  # then, in another shell: . ./dev.env`,
		Args: func(cmd *cobra.Command, args []string) error {
			switch {
			case len(args) > 0 && cmd.ArgsLenAtDash() != 0:
				return fmt.Errorf("put -- before the command %q", args[0])
			case len(args) == 0 && cmd.ArgsLenAtDash() == 0:
				return errors.New("no command follows --")
			case cmd.Flags().Changed("data") && flags.data == "":
				return errors.New("--data needs a file name")
			case flags.latency < 0:
				return errors.New("--latency cannot be negative")
			case flags.port == math.MaxUint16:
				return fmt.Errorf("--port %d leaves no next port for Key Vault", flags.port)
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error { return runDev(cmd, version, flags, args) },
	}
	cmd.Flags().SetInterspersed(false)
	cmd.Flags().StringVar(&flags.data, "data", "", "keep secrets in `FILE` (default "+defaultDataDir+"/dev.db)")
	cmd.Flags().BoolVar(&flags.memory, "memory", false, "keep secrets in memory only")
	cmd.Flags().Uint16Var(&flags.port, "port", 0, "serve AWS on port `N` and Azure on the next (default: free ports)")
	cmd.Flags().StringArrayVar(&flags.purgeProtection, "purge-protection", nil, "refuse purges in `VAULT`; may be repeated")
	cmd.Flags().BoolVar(&flags.quotas, "quotas", false, "throttle at the services' default quotas, and print call counts at the end")
	cmd.Flags().DurationVar(&flags.latency, "latency", 0, "delay every request by `D`, such as 20ms, and print call counts at the end")
	cmd.MarkFlagsMutuallyExclusive("data", "memory")
	return cmd
}

func runDev(cmd *cobra.Command, version string, flags devFlags, command []string) (err error) {
	// Catch signals from the start, so that every way out cleans up.
	signals := make(chan os.Signal, 4)
	signal.Notify(signals, stopSignals()...)
	defer signal.Stop(signals)

	mirror, _, err := installProvider(version)
	if err != nil {
		return err
	}
	server, err := flags.startServer()
	if err != nil {
		return withHint(fmt.Errorf("cannot start the dev server: %w", err),
			"--data or --memory chooses where secrets are kept, and --port the ports")
	}
	defer func() {
		if closeErr := server.Close(); closeErr != nil {
			err = fmt.Errorf("cannot stop the dev server: %w", closeErr)
		}
	}()

	dir, err := os.MkdirTemp("", "holdfast-dev-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	connection := server.Connection()
	env, err := devenv.NewEnvironment(dir, connection)
	if err != nil {
		return err
	}
	if err := revealProvider(cmd.ErrOrStderr(), env, mirror, command); err != nil {
		return err
	}

	if flags.quotas || cmd.Flags().Changed("latency") {
		defer printCalls(cmd.ErrOrStderr(), server)
	}
	if len(command) > 0 {
		return runChild(command, env.Apply(os.Environ()), signals)
	}
	if _, err := io.WriteString(cmd.OutOrStdout(), env.Shell()); err != nil {
		return err
	}
	fmt.Fprintf(cmd.ErrOrStderr(), "Serving AWS at %s and Key Vault at %s. Press Ctrl-C to stop.\n",
		connection.AWS.Endpoint, connection.Azure.Endpoint)
	<-signals
	return nil
}

func (f devFlags) startServer() (*devserver.Server, error) {
	if f.data == "" && !f.memory {
		if err := os.MkdirAll(defaultDataDir, 0o700); err != nil {
			return nil, err
		}
		if err := os.WriteFile(filepath.Join(defaultDataDir, ".gitignore"), []byte("*\n"), 0o600); err != nil {
			return nil, err
		}
		f.data = filepath.Join(defaultDataDir, "dev.db")
	}
	return devserver.Start(devserver.Options{
		DataFile:        f.data,
		Port:            int(f.port),
		Settle:          settleTime,
		PurgeProtection: f.purgeProtection,
		Quotas:          f.quotas,
		Latency:         f.latency,
	})
}

func printCalls(stderr io.Writer, server *devserver.Server) {
	calls, throttled := server.Calls(), server.Throttled()
	rows := table{{"Operation", "Calls", "Throttled"}}
	var allCalls, allThrottled int
	for _, operation := range slices.Sorted(maps.Keys(calls)) {
		rows = append(rows, []string{operation, strconv.Itoa(calls[operation]), strconv.Itoa(throttled[operation])})
		allCalls += calls[operation]
		allThrottled += throttled[operation]
	}
	rows = append(rows, []string{"Total", strconv.Itoa(allCalls), strconv.Itoa(allThrottled)})
	_ = rows.print(stderr)
}

// revealProvider gives the command an amended copy of a CLI configuration that hides the mirror.
func revealProvider(stderr io.Writer, env *devenv.Environment, mirror install.Mirror, command []string) error {
	var program string
	if len(command) > 0 {
		program = command[0]
	}
	obstacles := findObstacles(stderr, mirror, install.ToolsFor(program)...)
	if len(obstacles) == 0 {
		return nil
	}
	config, err := obstacles[0].Remedied()
	if err != nil {
		return err
	}
	return env.SetFile(install.ConfigVariable, "cli.tfrc", config)
}
