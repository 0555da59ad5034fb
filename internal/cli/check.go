package cli

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/holdfast-tf/terraform-provider-holdfast/internal/operations"
	"github.com/holdfast-tf/terraform-provider-holdfast/internal/store"
)

func checkCommand() *cobra.Command {
	var out listing[operations.Finding]
	within := durationFlag(30 * store.Day)
	cmd := storeCommand(&cobra.Command{
		Use:   "check LOCATION",
		Short: "Find expiring, damaged and unprotected secrets",
		Long: `Report secrets and certificates that have expired or soon will, keys and certificates whose text is damaged,
and private keys that the store keeps unencrypted. Disabled secrets are passed over. The exit status is 0 if
nothing is found, and 3 if something is.`,
		Example: `  holdfast check ssm:/app/prod
  holdfast check keyvault:my-vault --within 90d --json`,
		Args: arguments("LOCATION"),
	}, func(s *session, args []string) error {
		set, err := s.location(args[0])
		if err != nil {
			return err
		}
		findings, checked, err := set.Audit(s.Context(), time.Duration(within))
		switch {
		case err != nil:
			return err
		case checked == 0:
			return emptyLocation(set)
		}
		err = out.print(s, findings, []string{"KEY", "FINDING", "DETAIL"}, func(f operations.Finding) []string {
			return []string{f.Key, string(f.Kind), f.Detail}
		})
		s.say("%s in %s", count(len(findings), "finding"), count(checked, "secret"))
		if err == nil && len(findings) > 0 {
			return exitStatus(statusFinding)
		}
		return err
	})
	out.addFlag(cmd)
	cmd.Flags().Var(&within, "within", "count as expiring what ends within `D`")
	return cmd
}

// durationFlag is a duration flag that also accepts days, such as 30d.
type durationFlag time.Duration

func (d *durationFlag) String() string { return store.FormatDuration(time.Duration(*d)) }
func (*durationFlag) Type() string     { return "duration" }

func (d *durationFlag) Set(text string) error {
	parsed, err := store.ParseDuration(text)
	*d = durationFlag(parsed)
	return err
}
