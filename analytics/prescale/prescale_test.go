package prescale_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/headroom-dev/headroom/analytics/prescale"
	"github.com/headroom-dev/headroom/internal/fleet"
)

func TestPlan(t *testing.T) {
	service := func(name, kind string, upper float64, hpa *prescale.HPA) prescale.Service {
		return prescale.Service{
			Scope: fleet.Scope{Namespace: "shop", Workload: name}, Kind: kind, Pool: "web", Replicas: 4, HPA: hpa, Upper: upper, Actual: new(8000.0),
			Request: prescale.Amounts{fleet.CPU: 1000, fleet.Memory: fleet.GiB},
		}
	}
	event := fleet.Window{From: 10 * fleet.Day, To: 11 * fleet.Day}
	plan := prescale.For(event, []prescale.Service{
		service("fixed", "Deployment", 9500, nil),
		service("scaled", "Deployment", 9500, &prescale.HPA{Target: 50}),
		service("roomy", "Deployment", 4000, nil),
		service("database", "StatefulSet", 9500, nil),
	}, []prescale.Pool{{
		Name: "web", Nodes: 3, Allocatable: prescale.Amounts{fleet.CPU: 24_000, fleet.Memory: 96 * fleet.GiB},
		Requested: prescale.Amounts{fleet.CPU: 19_000, fleet.Memory: 16 * fleet.GiB}, Daemons: prescale.Amounts{fleet.CPU: 3000},
	}}, prescale.Leads{Pods: fleet.Hour, Nodes: fleet.Day})

	require.Len(t, plan.Services, 2)
	assert.Equal(t, []int{19, 10}, []int{plan.Services[0].Needed, plan.Services[1].Needed})
	assert.Equal(t, fleet.Window{From: event.From - fleet.Hour, To: event.To}, plan.Services[0].Window)
	assert.Equal(t, "database", plan.Unscalable[0].Workload)
	// 16 cores today and 21 added, on nodes that have 7 each after their daemons.
	assert.Equal(t, []prescale.PoolPlan{{Name: "web", Nodes: 3, Needed: 6, Binding: fleet.CPU, Window: fleet.Window{From: 9*fleet.Day - fleet.Hour, To: event.To}}}, plan.Pools)
	assert.Equal(t, []int{3, 4}, []int{plan.Within, plan.Known})
}
