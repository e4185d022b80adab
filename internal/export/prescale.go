package export

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/headroom-dev/headroom/analytics/prescale"
	"github.com/headroom-dev/headroom/internal/fleet"
)

// Names are written with %q, whose escapes YAML's double quotes also have.

// PrescalePatches writes a patch for each service: to its HPA's bounds, or with no HPA to its replicas.
func PrescalePatches(services []prescale.ServicePlan) string {
	var documents []string
	for _, s := range services {
		undo := fmt.Sprintf("# Apply by %s. From %s, go back to ", s.Window.From, s.Window.To)
		if h := s.HPA; h != nil {
			documents = append(documents, fmt.Sprintf("%sminReplicas %d and maxReplicas %d.\n%sspec:\n  minReplicas: %d\n  maxReplicas: %d\n",
				undo, h.Min, h.Max, heading("autoscaling/v2", fleet.KindHPA, s.Namespace, h.Name), s.Needed, max(h.Max, s.Needed)))
		} else {
			version, kind := scaleTarget(s)
			documents = append(documents, fmt.Sprintf("%sreplicas %d.\n%sspec:\n  replicas: %d\n", undo, s.Replicas, heading(version, kind, s.Namespace, s.Workload), s.Needed))
		}
	}
	return strings.Join(documents, "---\n")
}

// PrescaleTriggers writes a KEDA ScaledObject for each service, whose cron trigger holds the replicas through the event.
func PrescaleTriggers(services []prescale.ServicePlan, zone *time.Location) string {
	if strings.ContainsAny(zone.String()[:1], "+-") { // KEDA takes names, not offsets.
		zone = time.UTC
	}
	var documents []string
	for _, s := range services {
		var text strings.Builder
		text.WriteString("# A cron trigger fires again next year: remove it after the event.\n" + heading("keda.sh/v1alpha1", "ScaledObject", s.Namespace, s.Workload))
		least, most := s.Replicas, s.Needed
		if s.HPA != nil {
			least, most = s.HPA.Min, max(s.HPA.Max, s.Needed)
			// KEDA refuses a workload that has an HPA, unless it is told to take that over.
			text.WriteString("  annotations:\n    scaledobject.keda.sh/transfer-hpa-ownership: \"true\"\n")
		}
		version, kind := scaleTarget(s)
		fmt.Fprintf(&text, "spec:\n  scaleTargetRef:\n    apiVersion: %s\n    kind: %q\n    name: %q\n  minReplicaCount: %d\n  maxReplicaCount: %d\n", version, kind, s.Workload, least, most)
		if s.HPA != nil {
			fmt.Fprintf(&text, "  advanced:\n    horizontalPodAutoscalerConfig:\n      name: %q\n", s.HPA.Name)
		}
		fmt.Fprintf(&text, "  triggers:\n    - type: cron\n      metadata:\n        timezone: %q\n        start: %q\n        end: %q\n        desiredReplicas: \"%d\"\n",
			zone, cron(s.Window.From, zone), cron(s.Window.To, zone), s.Needed)
		if s.HPA != nil && s.HPA.Target > 0 {
			fmt.Fprintf(&text, "    - type: cpu\n      metricType: Utilization\n      metadata:\n        value: \"%d\"\n", s.HPA.Target)
		}
		documents = append(documents, text.String())
	}
	return strings.Join(documents, "---\n")
}

func heading(apiVersion, kind, namespace, name string) string {
	return fmt.Sprintf("apiVersion: %s\nkind: %q\nmetadata:\n  name: %q\n  namespace: %q\n", apiVersion, kind, name, namespace)
}

func scaleTarget(s prescale.ServicePlan) (apiVersion, kind string) {
	if s.Kind == "Rollout" {
		return "argoproj.io/v1alpha1", s.Kind
	}
	return "apps/v1", cmp.Or(s.Kind, fleet.KindDeployment)
}

func cron(moment fleet.Time, zone *time.Location) string {
	local := moment.UTC().In(zone)
	return fmt.Sprintf("%d %d %d %d *", local.Minute(), local.Hour(), local.Day(), local.Month())
}
