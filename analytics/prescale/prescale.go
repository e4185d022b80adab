// Package prescale turns the forecast for an event into replicas and nodes, and the times to have them by.
package prescale

import (
	"cmp"
	"math"
	"slices"

	"github.com/headroom-dev/headroom/internal/fleet"
)

// Amounts holds millicores and bytes.
type Amounts map[fleet.Resource]int64

// HPA is a service's autoscaler. Target is its CPU target in percent, or 0 if it scales on something else.
type HPA struct {
	Name             string
	Min, Max, Target int
}

// Service is a workload, and the CPU that its pods are expected to use together at the event's peak.
type Service struct {
	fleet.Scope
	Kind, Pool string
	Replicas   int
	// Request is one pod's.
	Request Amounts
	HPA     *HPA
	// Expected is the median. Upper is the bound at the chosen risk, which past forecast errors set.
	Expected, Upper float64
	// Actual is what it really peaked at, once that is known.
	Actual *float64
}

// Pool is a group of nodes as it stands.
type Pool struct {
	Name  string
	Nodes int
	// Daemons is the part of Requested that every new node would bring more of.
	Allocatable, Requested, Daemons Amounts
}

// Leads is how long before they are needed pods and nodes must be asked for, in seconds.
type Leads struct {
	Pods, Nodes fleet.Time
}

// Plan is what to have, and when.
type Plan struct {
	// Services lists those that need more than they run today, the largest addition first.
	Services []ServicePlan
	Pools    []PoolPlan
	// Unscalable lists those that will be short, but that more replicas would not help.
	Unscalable []Service
	// Known counts the services whose real peak is known, and Within those of them that stayed within their bound.
	Known, Within int
}

// ServicePlan is one service's replicas.
type ServicePlan struct {
	Service
	Needed int
	Window fleet.Window
}

// PoolPlan is one pool's nodes.
type PoolPlan struct {
	Name          string
	Nodes, Needed int
	// Binding is the resource that decides the count.
	Binding fleet.Resource
	Window  fleet.Window
}

// For plans an event.
func For(event fleet.Window, services []Service, pools []Pool, leads Leads) Plan {
	var plan Plan
	podsReady := fleet.Window{From: event.From - leads.Pods, To: event.To}
	added := map[string]Amounts{}
	for _, s := range services {
		if s.Actual != nil {
			if plan.Known++; *s.Actual <= s.Upper {
				plan.Within++
			}
		}
		needed := s.needed()
		switch {
		case needed <= s.Replicas:
		case !s.scalesOut():
			plan.Unscalable = append(plan.Unscalable, s)
		default:
			plan.Services = append(plan.Services, ServicePlan{s, needed, podsReady})
			if added[s.Pool] == nil {
				added[s.Pool] = Amounts{}
			}
			for resource, request := range s.Request {
				added[s.Pool][resource] += int64(needed-s.Replicas) * request
			}
		}
	}
	slices.SortStableFunc(plan.Services, func(a, b ServicePlan) int { return cmp.Compare(b.addedCPU(), a.addedCPU()) })
	for _, pool := range pools {
		needed, binding := pool.needed(added[pool.Name])
		plan.Pools = append(plan.Pools, PoolPlan{pool.Name, pool.Nodes, needed, binding, fleet.Window{From: podsReady.From - leads.Nodes, To: event.To}})
	}
	return plan
}

// needed keeps each replica within its request or, under an HPA, at its target.
func (s Service) needed() int {
	perPod := float64(s.Request[fleet.CPU])
	if s.HPA != nil && s.HPA.Target > 0 {
		perPod *= float64(s.HPA.Target) / 100
	}
	if perPod == 0 {
		return s.Replicas
	}
	return int(math.Ceil(s.Upper / perPod))
}

// scalesOut is false where each replica has work of its own, as a database's or a node's agent does.
func (s Service) scalesOut() bool { return s.HPA != nil || fleet.SharesLoad(s.Kind) }

func (s ServicePlan) addedCPU() int64 { return int64(s.Needed-s.Replicas) * s.Request[fleet.CPU] }

// needed counts nodes of the pool's mean size, by totals alone.
func (p Pool) needed(added Amounts) (nodes int, binding fleet.Resource) {
	most := 0.0
	for _, resource := range fleet.Sized {
		room := float64(p.Allocatable[resource]-p.Daemons[resource]) / float64(p.Nodes)
		if count := float64(p.Requested[resource]-p.Daemons[resource]+added[resource]) / room; room > 0 && count >= most {
			most, binding = count, resource
		}
	}
	return max(p.Nodes, int(math.Ceil(most))), cmp.Or(binding, fleet.CPU)
}
