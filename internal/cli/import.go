package cli

import (
	"context"
	"fmt"
	"net/url"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/headroom-dev/headroom/ingest"
	"github.com/headroom-dev/headroom/internal/cli/client"
	"github.com/headroom-dev/headroom/internal/cli/render"
	"github.com/headroom-dev/headroom/internal/fleet"
)

// readingFlags settle what a file cannot say for itself. The import route takes them by the same names.
func readingFlags() *pflag.FlagSet {
	flags := pflag.NewFlagSet("reading", pflag.ContinueOnError)
	flags.String("step", "", "the `duration` that one row stands for (default: the usual spacing within a series)")
	flags.String("zone", "", "the time `zone` of timestamps that name none, like UTC or Europe/Berlin")
	flags.String("date-order", "", "`dmy|mdy`, for dates like 01/02/2026")
	flags.String("decimal", "", "`point|comma`, for numbers like 1,234")
	return flags
}

func parametersOf(flags *pflag.FlagSet) url.Values {
	parameters := url.Values{}
	flags.VisitAll(func(flag *pflag.Flag) {
		if flag.Changed {
			parameters.Set(flag.Name, flag.Value.String())
		}
	})
	return parameters
}

func (a *app) importCommand() *cobra.Command {
	var cluster string
	reading := readingFlags()
	cmd := &cobra.Command{
		Use:   "import --cluster NAME [FILE...]",
		Short: "Import usage and nodes",
		Long: "Import usage and node CSVs, plain or compressed. With no file, or -, it reads standard input.\n" +
			"The cluster is created if it is new. Importing again, or overlapping files, changes no total.",
		Example: "  headroom import --cluster prod nodes.csv week-*.csv.gz",
	}
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		parameters := parametersOf(reading)
		parameters.Set("cluster", cluster)
		if _, err := ingest.ParseOptions(parameters.Get); err != nil {
			return err
		}
		inputs, err := a.findInputs(paths)
		if err != nil {
			return err
		}
		return a.withClient(cmd.Context(), func(ctx context.Context, api *client.Client) error {
			bar := a.progressBar("Importing", totalSize(inputs))
			summary, err := api.Import(ctx, parameters, mapped(inputs, func(in input) client.Upload { return in.upload(bar) }))
			_ = bar.Close()
			if err != nil {
				return err
			}
			return a.printSummary(cluster, summary)
		})
	}
	cmd.Flags().StringVar(&cluster, "cluster", "", "the `name` of the cluster that the files describe")
	_ = cmd.MarkFlagRequired("cluster")
	cmd.Flags().AddFlagSet(reading)
	return cmd
}

func (a *app) printSummary(cluster string, summary fleet.ImportSummary) error {
	return a.print(answer{summary, []fleet.ImportSummary{summary}, func(page *render.Page) {
		page.Line("Imported %s into %s.", render.Plural(len(summary.Files), "file"), cluster)
		page.Gap()
		page.Line("Rows read     %s", render.Count(summary.RowsRead))
		page.Line("Rows dropped  %s", render.Count(summary.RowsDropped))
		for _, dropped := range summary.Dropped {
			page.Line("              %s: %s (first in %s)", dropped.Reason, render.Count(dropped.Rows), place(dropped.File, dropped.Line))
		}
		if !summary.Span.Empty() {
			page.Line("Time span     %s", render.Period(summary.Span))
		}
		page.Line("Workloads     %s, with %s", render.Count(summary.Workloads), render.Plural(summary.Containers, "container"))
		page.Line("Nodes         %s", render.Count(summary.Nodes))
		for _, warning := range summary.Warnings {
			page.Line("Warning       %s", warning)
		}
	}})
}

func place(file string, line int) string {
	if line == 0 {
		return file
	}
	return fmt.Sprintf("%s, line %d", file, line)
}
