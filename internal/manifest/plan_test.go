package manifest

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/headroom-dev/headroom/internal/export"
)

func repository(t *testing.T, files map[string]string) {
	t.Chdir(t.TempDir())
	for name, content := range files {
		require.NoError(t, os.MkdirAll(filepath.Dir(name), 0o700))
		require.NoError(t, os.WriteFile(name, []byte(content), 0o640))
	}
}

func apply(t *testing.T, e *Editor, helmMap string, paths ...string) (notes string) {
	changes, err := e.Plan(paths, helmMap)
	require.NoError(t, err)
	require.NoError(t, Write(changes))
	return fmt.Sprint(e.Notes)
}

func read(t *testing.T, name string) string {
	content, err := os.ReadFile(name)
	require.NoError(t, err)
	return string(content)
}

func TestAKustomizeRepository(t *testing.T) {
	const app = pod + "  - name: app\n"
	repository(t, map[string]string{
		"base/kustomization.yaml":  "resources: [cart.yaml]\n",
		"base/cart.yaml":           app,
		"prod/kustomization.yaml":  "namespace: shop\nresources: [../base]\npatches:\n- path: size.yaml\n- path: env.yaml\n- patch: '[{path: /spec/containers/0/resources}]'\n",
		"prod/size.yaml":           app + "    resources: {limits: {cpu: 4}}\n",
		"prod/env.yaml":            app + "    env: []\n",
		"other/cart.yaml":          app,
		"chart/templates/pod.yaml": "{{- if .Values.on }}\n" + app,
		"tsconfig.json":            "// a comment\n{\"a\": [}",
	})
	e := NewEditor(export.Group([]export.Container{advised("Pod", "app"), advised("Pod", "linkerd-proxy"), advised("Pod", "logs")}), "")
	notes := apply(t, e, "", ".")
	assert.Equal(t, app+"    resources:\n"+written, read(t, "base/cart.yaml"))
	assert.Equal(t, app+"    resources: {limits: {cpu: null, memory: 1Gi}, requests: {cpu: 250m, memory: 256Mi}}\n", read(t, "prod/size.yaml"))
	assert.Equal(t, app+"    env: []\n", read(t, "prod/env.yaml"))
	assert.Equal(t, app, read(t, "other/cart.yaml"), "it is in the default namespace")
	for _, want := range []string{`config.linkerd.io/proxy-cpu-request: "250m"`, "logs is not in the manifest", "unrendered template", "tsconfig.json", "line 6: this patch sets resources"} {
		assert.Contains(t, notes, want)
	}
	found, matched, changed := e.Count()
	assert.Equal(t, []int{2, 1, 1}, []int{found, matched, changed})
	info, err := os.Stat("base/cart.yaml")
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o640), info.Mode())
}

func TestHelmValuesFollowTheMap(t *testing.T) {
	repository(t, map[string]string{
		"ci/map.yaml": "workloads:\n- name: cart\n  file: ../values.yaml\n  containers:\n    app: a\\.b[0].resources\n  autoscaling: hpa\n" +
			"- {name: cart, file: ../empty.yaml, containers: {app: resources}}\n",
		"values.yaml": "a.b:\n  - resources: {}\nhpa:\n  minReplicas: 1 # low\n",
		"empty.yaml":  "# none yet",
	})
	c := advised("Deployment", "app")
	c.HPA = &export.HPA{Name: "cart", Advised: export.Scaling{Target: 70, Min: 3, Max: 12}}
	apply(t, NewEditor(export.Group([]export.Container{c}), "shop"), "ci/map.yaml")
	assert.Equal(t, "a.b:\n  - resources:\n"+written+"hpa:\n  minReplicas: 3 # low\n  maxReplicas: 12\n  targetCPUUtilizationPercentage: 70\n", read(t, "values.yaml"))
	assert.Equal(t, "# none yet\nresources:\n  requests:\n    cpu: 250m\n    memory: 256Mi\n  limits:\n    memory: 1Gi\n", read(t, "empty.yaml"))

	for text, want := range map[string]string{
		"":                                      "is empty",
		"cart: resources\n":                     "line 1: a Helm map has one field",
		"workloads:\n- name: cart\n  fiel: x\n": `line 3: there is no field "fiel"`,
		"workloads:\n- name: cart\n  file: x\n": "line 2: a workload needs",
		"workloads:\n- {name: a, file: x, containers: {app: a..b}}\n": `"a..b" is not a path`,
	} {
		_, err := parseHelmMap("map.yaml", []byte(text))
		assert.ErrorContains(t, err, want)
	}
}

func TestNothingIsWrittenIfOneFileCannotBe(t *testing.T) {
	repository(t, map[string]string{"a.yaml": "a", "b.yaml": "edited meanwhile"})
	require.ErrorContains(t, Write([]Change{{"a.yaml", []byte("a"), []byte("A")}, {"b.yaml", []byte("b"), []byte("B")}}), "b.yaml: it changed")
	assert.Equal(t, "a", read(t, "a.yaml"))
	left, err := os.ReadDir(".")
	require.NoError(t, err)
	assert.Len(t, left, 2)
}
