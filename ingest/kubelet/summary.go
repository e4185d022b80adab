package kubelet

import "time"

// These types are the parts of the kubelet's stats/v1alpha1 Summary that Headroom uses.
// A nil number is one that the kubelet did not report.

type summary struct {
	Node struct {
		NodeName string
		usage
	}
	Pods []struct {
		PodRef     struct{ Name, Namespace, UID string }
		Containers []struct {
			Name      string
			StartTime time.Time
			usage
		}
		Network network
	}
}

type usage struct {
	CPU struct {
		measured
		UsageNanoCores, UsageCoreNanoSeconds *float64
	}
	Memory struct {
		measured
		WorkingSetBytes, RSSBytes *float64
	}
	IO measured
}

type measured struct {
	Time time.Time
	// Totals are in microseconds, as the kernel gives them.
	PSI struct{ Some, Full struct{ Total *float64 } }
}

// network gives the default interface, and may list them all.
type network struct {
	Time time.Time
	traffic
	Interfaces []traffic
}

type traffic struct {
	Name             string
	RxBytes, TxBytes *float64
}
