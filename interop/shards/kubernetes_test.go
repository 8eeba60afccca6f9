package shards

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	batch "k8s.io/api/batch/v1"
	core "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer/json"

	"github.com/brokerlab/brokerlab/cluster/servetest"
)

// decodeJob decodes every object of a manifest as an API server does under strict field validation, and returns its Job.
func decodeJob(manifest string) (job *batch.Job, err error) {
	scheme, groups := runtime.NewScheme(), runtime.NewSchemeBuilder(batch.AddToScheme, core.AddToScheme)
	if err := groups.AddToScheme(scheme); err != nil {
		return nil, err
	}
	decoder := json.NewSerializerWithOptions(json.DefaultMetaFactory, scheme, scheme, json.SerializerOptions{Yaml: true, Strict: true})
	for document := range strings.SplitSeq(manifest, "\n---\n") {
		object, _, err := decoder.Decode([]byte(document), nil, nil)
		if err != nil {
			return nil, err
		}
		if decoded, isJob := object.(*batch.Job); isJob {
			job = decoded
		}
	}
	return job, nil
}

func TestKubernetesSchemaRefusesMistakes(t *testing.T) {
	for right, wrong := range map[string]string{
		"completionMode:": "completionmode:", "completions: 4": "completions: four", `value: "4"`: "value: 4", "batch/v1": "batch/v2", "accessModes:": "accessMode:",
	} {
		if _, err := decodeJob(spoiled(t, shipped(t, "kubernetes-shards.yaml"), right, wrong)); err == nil {
			t.Errorf("%s is taken for %s", wrong, right)
		}
	}
}

func TestTheJobsFitTheSchemaAndRunACampaign(t *testing.T) {
	shards, err := decodeJob(shipped(t, "kubernetes-shards.yaml"))
	servetest.Must(t, err)
	merge, err := decodeJob(shipped(t, "kubernetes-merge.yaml"))
	servetest.Must(t, err)
	if *shards.Spec.CompletionMode != batch.IndexedCompletion {
		t.Fatal("the pods would have no JOB_COMPLETION_INDEX")
	}
	claim := shards.Spec.Template.Spec.Volumes[0].PersistentVolumeClaim.ClaimName
	for _, job := range []*batch.Job{shards, merge} {
		pod := job.Spec.Template.Spec
		if c := pod.Containers[0]; c.WorkingDir != c.VolumeMounts[0].MountPath || c.VolumeMounts[0].Name != pod.Volumes[0].Name || pod.Volumes[0].PersistentVolumeClaim.ClaimName != claim {
			t.Fatalf("%s does not work on the shared volume", job.Name)
		}
	}
	shard := shards.Spec.Template.Spec.Containers[0]
	var env []string
	for _, variable := range shard.Env {
		env = append(env, variable.Name+"="+variable.Value)
	}
	for name, c := range smallCampaigns(t) {
		t.Run(name, func(t *testing.T) {
			volume := t.TempDir()
			for index := range *shards.Spec.Completions {
				if pod := runIn(t, volume, append(c.over(env), fmt.Sprint("JOB_COMPLETION_INDEX=", index)), shard.Command...); pod.status != 0 {
					t.Fatalf("Kubernetes would run index %d again: %+v", index, pod)
				}
			}
			c.wantMerged(t, runIn(t, volume, nil, merge.Spec.Template.Spec.Containers[0].Command...), env, "merged")
		})
	}
	if pod := runIn(t, t.TempDir(), slices.Concat(env, []string{"JOB_COMPLETION_INDEX=0", "SCENARIO=missing.yaml"}), shard.Command...); pod.status == 0 {
		t.Errorf("a shard that could not search is complete: %+v", pod)
	}
}
