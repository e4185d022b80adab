package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"

	"github.com/spf13/cobra"

	"github.com/headroom-dev/headroom/internal/cli/client"
	"github.com/headroom-dev/headroom/internal/cli/service"
	"github.com/headroom-dev/headroom/internal/fleet"
)

const defaultAddress = "127.0.0.1:8080"

func (a *app) serveCommand() *cobra.Command {
	var address string
	var demo bool
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Serve GraphQL, GraphiQL and uploads",
		Long:  "Serve GraphQL at /graphql, GraphiQL at /graphiql and uploads at /v1/import.\nWhile it runs, other commands on the same data folder use it.",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.serve(cmd.Context(), cmp.Or(address, a.get(listenSetting), defaultAddress), demo)
		},
	}
	cmd.Flags().StringVar(&address, "listen", "", "loopback `address` to listen on (default "+defaultAddress+")")
	cmd.Flags().BoolVar(&demo, "demo", false, "load the demo fleet first, if there are no clusters")
	return cmd
}

func (a *app) serve(ctx context.Context, address string, demo bool) (err error) {
	folder, server, err := a.acquireFolder(ctx)
	if err != nil {
		return err
	}
	if server != "" {
		return fleet.Errorf(fleet.Conflict, "%s is already served at %s: use that server, stop it, or set %s to another folder", folder, server, dataDirSetting.name)
	}
	defer func() { err = errors.Join(err, folder.Release()) }()
	listener, err := service.Listen(ctx, address)
	if err != nil {
		return err
	}
	defer listener.Close()
	running, err := a.startService(ctx, folder, slog.New(slog.NewTextHandler(a.Stderr, nil)))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, running.Close()) }()

	local := client.InProcess(running)
	clusters, err := listClusters(ctx, local)
	if err == nil && demo && len(clusters) == 0 {
		clusters, err = a.loadDemo(ctx, local, defaultSeed)
	}
	if err != nil {
		return err
	}
	withdraw, err := folder.Publish("http://" + listener.Addr().String())
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, withdraw()) }()
	a.greet(listener.Addr(), folder, clusters)
	return running.Serve(ctx, listener)
}

func (a *app) greet(address net.Addr, folder *service.Folder, clusters []client.Cluster) {
	_, _ = fmt.Fprintf(a.Stdout, "Headroom is serving %s\n\n  GraphiQL  http://%[2]s/graphiql\n  GraphQL   http://%[2]s/graphql\n\n", folder, address)
	if len(clusters) > 0 {
		const query = `{ cluster(name: \"%s\") { recommendations(first: 3) { nodes { namespace workload container ` +
			`cpu { currentRequestMillis requestMillis } memory { currentRequestBytes requestBytes } } } } }`
		_, _ = fmt.Fprintf(a.Stdout, "Try:\n\n  curl -s http://%s/graphql -H 'Content-Type: application/json' -d '{\"query\": \""+query+"\"}'\n\n", address, clusters[0].Name)
	}
	_, _ = fmt.Fprint(a.Stdout, "Import your own usage:\n\n  headroom import --cluster NAME usage.csv\n\n")
}
