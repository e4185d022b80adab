package inventory

import "github.com/headroom-dev/headroom/internal/fleet"

// Autoscaler returns the name of the HPA that scaled a workload at a moment, and the facts about it. Both are empty if none did.
func (inv *Inventory) Autoscaler(w *Workload, moment fleet.Time) (string, Facts) {
	for name, facts := range inv.Objects(w.Namespace, fleet.KindHPA, moment) {
		// Old kube-state-metrics names no target; by custom, an HPA is named for it.
		if target := facts.Near(fleet.ScaleTarget, fleet.Forever).Text; target == w.Workload || target == "" && name == w.Workload {
			return name, facts
		}
	}
	return "", nil
}

// PoolOfWorkload returns the pool that a workload's newest pod ran in, or "" if that is not known.
func (inv *Inventory) PoolOfWorkload(w *Workload) string {
	return inv.PoolOf(w.NewestPod().Near(fleet.OnNode, w.Seen.To).Text, w.Seen.To-1)
}
