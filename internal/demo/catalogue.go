package demo

import "time"

type namespace struct {
	name, team string
	services   []service
}

// catalogue is the whole fleet. A line gives a service's clusters, replicas, and request in millicores and
// MiB, as in the largest cluster, and then its traits. With no trait of waste or risk, it is well sized.
// CronJobs are labelled batch, and the rest of payments critical. An autoscaled trait goes last.
//
// Each container costs 8,000 rows of detail, and twice as many again if it is founding.
var catalogue = []namespace{
	{"storefront", "web", []service{
		deployment("web-frontend", everywhere, 6, 3000, 4096, founding, onComputeNodes),
		deployment("mobile-api", everywhere, 4, 3000, 4096, founding, onComputeNodes, overRequestedCPU),
		deployment("page-renderer", everywhere, 3, 2500, 4096, founding, onComputeNodes),
		deployment("image-resizer", prod, 2, 1000, 1024, throttled),
		deployment("content-api", everywhere, 2, 500, 1024),
		deployment("personalisation", us, 8, 500, 512, autoscaled(2, 20)),
		deployment("translations", eu|staging, 1, 250, 512),
		deployment("store-locator", us, 2, 500, 512, tooManyReplicas),
		deployment("legacy-mobile-web", us, 2, 2000, 4096, idle),
		deployment("redesign-preview", staging, 1, 4000, 8192, idle),
		statefulSet("session-cache", everywhere, 2, 1000, 8192, founding),
		cronJob("sitemap-builder", prod, 500, 1024, daily(3, 20*time.Minute)),
	}},
	{"catalog", "merchandising", []service{
		deployment("product-api", everywhere, 4, 2500, 6144, founding, onComputeNodes, overRequestedMemory, onJVM),
		deployment("pricing", everywhere, 3, 1500, 2048, founding),
		deployment("promotions", everywhere, 2, 1000, 2048, only(us, doubledByRelease)),
		deployment("reviews", everywhere, 2, 500, 768, only(prod, leaksMemory)),
		deployment("media-library", everywhere, 1, 500, 1024),
		deployment("size-guide", prod, 1, 100, 256),
		deployment("merchandising-console", us|staging, 1, 1000, 2048, quietWeekends),
		statefulSet("catalog-db", everywhere, 2, 2000, 12288, founding, busyLeader),
		cronJob("supplier-feed-import", everywhere, 1500, 2048, daily(2, 50*time.Minute)),
		cronJob("price-sync", everywhere, 500, 512, daily(5, 10*time.Minute)),
		cronJob("shopping-feed-export", prod, 1000, 2048, daily(4, 30*time.Minute), overRequestedMemory),
	}},
	{"search", "discovery", []service{
		deployment("search-api", everywhere, 3, 3000, 4096, founding, onComputeNodes, only(us, loadTested)),
		deployment("autocomplete", everywhere, 2, 500, 512, only(prod, throttledInBursts)),
		deployment("ranker", prod, 2, 4000, 8192, onComputeNodes, overRequestedCPU, overRequestedMemory, only(us, autoscaled(2, 10))),
		deployment("indexer", everywhere, 1, 1000, 2048, steady),
		deployment("spellcheck", everywhere, 1, 500, 1024),
		deployment("visual-search", us|staging, 1, 2000, 4096, overRequestedCPU),
		statefulSet("opensearch", everywhere, 3, 2000, 16384, founding, overRequestedMemory, onJVM),
		statefulSet("image-embedder", us, 1, 2500, 10240, onGPU(85)),
		cronJob("full-reindex", everywhere, 2000, 3072, weekly(time.Sunday, 1, 3*time.Hour)),
		cronJob("synonym-refresh", prod, 250, 512, daily(6, 10*time.Minute)),
	}},
	{"checkout", "purchase", []service{
		deployment("cart", everywhere, 3, 2000, 3072, founding, onComputeNodes),
		deployment("checkout-api", everywhere, 3, 2000, 4096, founding, withProxy, overRequestedCPU),
		deployment("tax-calculator", everywhere, 2, 1000, 2048, spikesAtStart, onJVM),
		deployment("shipping-quotes", everywhere, 2, 250, 512, only(prod, usesMoreThanAsked)),
		deployment("address-validator", prod, 1, 250, 256),
		deployment("delivery-slots", everywhere, 1, 500, 768),
		deployment("coupons", prod, 1, 250, 512, overRequestedMemory),
		deployment("gift-wrap", us, 2, 250, 512, justLaunched),
		deployment("one-click-prototype", staging, 1, 2000, 4096, idle),
		cronJob("abandoned-cart-sweep", everywhere, 500, 512, daily(9, 15*time.Minute)),
	}},
	{"payments", "payments", []service{
		deployment("payment-gateway", everywhere, 2, 2000, 2048, founding, withProxy, guaranteed),
		deployment("fraud-scoring", everywhere, 2, 3000, 6144, founding, onComputeNodes, overRequestedCPU),
		deployment("refunds", everywhere, 1, 500, 1024, quietWeekends),
		deployment("card-vault", everywhere, 2, 500, 512, guaranteed),
		deployment("exchange-rates", eu, 1, 100, 128, steady),
		deployment("gift-cards", us|staging, 1, 500, 1024, overRequestedMemory),
		deployment("sepa-debits", eu, 2, 500, 1024, guaranteed),
		deployment("invoice-renderer", prod, 1, 500, 512, killedAtLimit),
		statefulSet("ledger-db", prod, 3, 1500, 8192, busyLeader),
		cronJob("settlement", everywhere, 1000, 2048, daily(1, 40*time.Minute)),
		cronJob("month-end-close", prod, 2000, 4096, founding, monthly(1, 2, 5*time.Hour)),
		cronJob("vat-report", eu, 1000, 2048, monthly(10, 6, 2*time.Hour)),
	}},
	{"fulfilment", "logistics", []service{
		deployment("orders", everywhere, 3, 1500, 3072, founding, onJVM),
		deployment("inventory", everywhere, 2, 2000, 4096, overRequestedCPU, overRequestedMemory, only(us, resized)),
		deployment("warehouse-sync", prod, 1, 1000, 1536, quietWeekends),
		deployment("parcel-tracking", everywhere, 1, 500, 768),
		deployment("order-history", everywhere, 1, 1000, 1536),
		deployment("label-printer", prod, 1, 250, 512, quietWeekends, noRequests),
		deployment("returns", everywhere, 1, 500, 1024, overRequestedCPU),
		deployment("customs-declarations", eu, 1, 500, 1024, quietWeekends),
		deployment("curbside-pickup", us, 1, 500, 768),
		cronJob("stock-reconciliation", everywhere, 1000, 2048, daily(0, 45*time.Minute)),
		cronJob("carrier-rate-refresh", prod, 250, 256, weekly(time.Monday, 5, 15*time.Minute)),
	}},
	{"customers", "accounts", []service{
		deployment("identity", everywhere, 2, 1500, 2048, founding, guaranteed, critical),
		deployment("profiles", everywhere, 2, 500, 1024),
		deployment("live-chat", prod, 1, 500, 1024),
		deployment("loyalty", us|staging, 2, 1000, 3072, overRequestedMemory, overRequestedCPU, only(us, outgrowsItsResize)),
		deployment("wishlist", prod, 1, 500, 512, only(eu, tooManyReplicas)),
		deployment("support-desk", prod, 1, 1000, 2048, quietWeekends),
		deployment("consent-manager", eu|staging, 1, 250, 256),
		cronJob("account-erasure", everywhere, 250, 512, weekly(time.Saturday, 4, 25*time.Minute)),
		cronJob("loyalty-statements", us, 1000, 1024, monthly(15, 7, 3*time.Hour)),
	}},
	{"marketing", "growth", []service{
		deployment("recommendations", everywhere, 3, 3000, 6144, founding, onComputeNodes),
		deployment("notifications", everywhere, 1, 500, 512, only(us, usesMoreThanAsked)),
		deployment("experiments", everywhere, 1, 500, 1024, overRequestedCPU, bestEffort),
		deployment("affiliate-tracker", us, 1, 250, 512, noRequests),
		deployment("spring-campaign", eu, 1, 1000, 2048, idle),
		cronJob("newsletter", prod, 1000, 1024, weekly(time.Thursday, 8, 90*time.Minute)),
		cronJob("price-drop-alerts", prod, 500, 768, daily(10, 20*time.Minute)),
		cronJob("audience-segments", us|staging, 1500, 3072, daily(4, time.Hour), overRequestedCPU),
	}},
	{"data", "analytics", []service{
		deployment("clickstream-collector", prod, 2, 1500, 1536),
		deployment("event-router", us, 3, 500, 512, overloaded, autoscaled(1, 3)),
		deployment("dashboards", us, 1, 2000, 4096, quietWeekends, overRequestedMemory),
		deployment("notebooks", staging, 1, 4000, 8192, noRequests),
		statefulSet("kafka", us|staging, 3, 1500, 12288, only(us, mostlyPageCache)),
		statefulSet("model-sandbox", us, 1, 2500, 10240, idle, onGPU(0)),
		cronJob("warehouse-export", prod, 2000, 3072, daily(3, 2*time.Hour)),
		cronJob("sales-report", prod, 500, 1024, weekly(time.Monday, 6, 30*time.Minute)),
		cronJob("demand-model-training", us, 4000, 8192, onComputeNodes, weekly(time.Saturday, 1, 6*time.Hour)),
	}},
	{"media", "merchandising", []service{
		deployment("video-transcoder", us, 1, 1000, 2048, killedAtLimit, atLimitRange),
	}},
	{"partners", "growth", []service{
		deployment("partner-api", us, 2, 500, 512, usesMoreThanAsked, nearQuota),
	}},
	{"platform", "platform", []service{
		deployment("ingress-nginx", everywhere, 3, 2000, 2048, founding, onComputeNodes),
		deployment("feature-flags", everywhere, 1, 250, 256),
		deployment("webhook-dispatcher", us|staging, 1, 250, 512),
		deployment("cert-manager", everywhere, 1, 100, 128, steady, noRequests),
		deployment("ci-runner", staging, 8, 4000, 6144),
		deployment("preview-environments", staging, 12, 10000, 20480, overRequestedCPU, overRequestedMemory),
		deployment("mock-payment-provider", staging, 1, 500, 1024, overRequestedCPU),
		cronJob("database-backup", everywhere, 500, 1024, daily(2, 35*time.Minute)),
		cronJob("registry-cleanup", us|staging, 250, 256, weekly(time.Sunday, 3, 20*time.Minute)),
		cronJob("load-test", staging, 4000, 4096, weekly(time.Wednesday, 14, time.Hour)),
	}},
	{"monitoring", "platform", []service{
		statefulSet("prometheus", everywhere, 1, 1500, 12288, steady),
		deployment("grafana", us|staging, 1, 500, 512, quietWeekends),
		daemonSet("fluent-bit", everywhere, 400, 256, growsWithNodeSize),
	}},
}
