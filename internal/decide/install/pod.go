package install

import (
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"
)

// checkTemplate takes the volumes that a StatefulSet's claims add.
func (o *object) checkTemplate(at place, template *corev1.PodTemplateSpec, claims ...string) {
	o.checkLabelsAndAnnotations(at.field("metadata"), template)
	at = at.field("spec")
	o.checkPod(at, &template.Spec, claims)
	policy := template.Spec.RestartPolicy
	if o.kind.Group != "batch" {
		oneOf(o, at.field("restartPolicy"), policy, corev1.RestartPolicyAlways)
	} else if o.require(at.field("restartPolicy"), policy != "") {
		oneOf(o, at.field("restartPolicy"), policy, corev1.RestartPolicyNever, corev1.RestartPolicyOnFailure)
	}
}

func (o *object) checkPod(at place, pod *corev1.PodSpec, volumes []string) {
	o.require(at.field("containers"), len(pod.Containers) > 0)
	o.spellIfSet(at.field("serviceAccountName"), pod.ServiceAccountName, subdomain)
	o.spellIfSet(at.field("priorityClassName"), pod.PriorityClassName, subdomain)
	o.checkLabels(at.field("nodeSelector"), pod.NodeSelector)
	oneOf(o, at.field("dnsPolicy"), pod.DNSPolicy, corev1.DNSClusterFirst, corev1.DNSClusterFirstWithHostNet, corev1.DNSDefault, corev1.DNSNone)
	for i, volume := range pod.Volumes {
		if !slices.Contains(volumes, volume.Name) { // a claim of that name takes its place
			o.checkVolume(at.field("volumes").item(i), volume)
		}
		volumes = append(volumes, volume.Name)
	}
	for i, c := range pod.InitContainers {
		o.checkContainer(at.field("initContainers").item(i), c, volumes)
		if slices.ContainsFunc(pod.Containers, func(other corev1.Container) bool { return other.Name == c.Name }) {
			o.report(InvalidName, "%s is %s, as a container's is; rename one", at.field("initContainers").item(i).field("name"), quote(c.Name))
		}
	}
	for i, c := range pod.Containers {
		o.checkContainer(at.field("containers").item(i), c, volumes)
	}
	for i, t := range pod.Tolerations {
		at := at.field("tolerations").item(i)
		oneOf(o, at.field("effect"), t.Effect, corev1.TaintEffectNoSchedule, corev1.TaintEffectPreferNoSchedule, corev1.TaintEffectNoExecute)
		if t.Operator == corev1.TolerationOpExists {
			o.excludes(at, "operator: Exists", "value", t.Value != "")
		} else {
			o.require(at.field("key"), t.Key != "")
		}
	}
}

func (o *object) excludes(at place, one, other string, hasBoth bool) {
	if hasBoth {
		o.report(InvalidValue, "%s has both %s and %s; remove one", at, one, other)
	}
}

// chosen returns the names of those of a struct's alternatives that are set.
func chosen[T corev1.VolumeSource | corev1.ProbeHandler](alternatives T) (names []string) {
	value := reflect.ValueOf(alternatives)
	for name, field := range fieldsOf(value.Type()) {
		if !value.FieldByIndex(field.Index).IsZero() {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

func (o *object) checkVolume(at place, v corev1.Volume) {
	o.spell(at.field("name"), v.Name, dnsLabel)
	switch sources := chosen(v.VolumeSource); {
	case len(sources) > 1:
		o.excludes(at, sources[0], sources[1], true)
	case v.ConfigMap != nil:
		o.require(at+".configMap.name", v.ConfigMap.Name != "")
	case v.Secret != nil:
		o.require(at+".secret.secretName", v.Secret.SecretName != "")
	case v.PersistentVolumeClaim != nil:
		o.require(at+".persistentVolumeClaim.claimName", v.PersistentVolumeClaim.ClaimName != "")
	case v.HostPath != nil:
		o.require(at+".hostPath.path", v.HostPath.Path != "")
	}
}

func (o *object) checkContainer(at place, c corev1.Container, volumes []string) {
	o.spell(at.field("name"), c.Name, dnsLabel)
	o.require(at.field("image"), c.Image != "")
	oneOf(o, at.field("imagePullPolicy"), c.ImagePullPolicy, corev1.PullAlways, corev1.PullIfNotPresent, corev1.PullNever)
	names := map[string]bool{}
	for i, port := range c.Ports {
		at := at.field("ports").item(i)
		o.checkPort(at.field("containerPort"), intstr.FromInt32(port.ContainerPort))
		o.checkProtocol(at, port.Protocol)
		o.spellIfSet(at.field("name"), port.Name, portName)
		o.isUnique(at.field("name"), port.Name, names)
	}
	o.checkEnvironment(at, c)
	for i, mount := range c.VolumeMounts {
		at := at.field("volumeMounts").item(i)
		o.require(at.field("mountPath"), mount.MountPath != "")
		if o.require(at.field("name"), mount.Name != "") && !slices.Contains(volumes, mount.Name) {
			o.report(InvalidValue, "%s mounts %s, and the pod has no such volume; add it, or remove the mount", at, quote(mount.Name))
		}
	}
	for name, request := range c.Resources.Requests {
		if limit, limited := c.Resources.Limits[name]; limited && request.Cmp(limit) > 0 {
			o.report(InvalidValue, "%s is %s, above its limit of %s; lower it, or raise the limit", (at + ".resources.requests").field(string(name)), &request, &limit)
		}
	}
	o.checkProbe(at.field("livenessProbe"), c.LivenessProbe, true)
	o.checkProbe(at.field("startupProbe"), c.StartupProbe, true)
	o.checkProbe(at.field("readinessProbe"), c.ReadinessProbe, false)
	if s := c.SecurityContext; s != nil && s.AllowPrivilegeEscalation != nil && s.Privileged != nil {
		o.excludes(at.field("securityContext"), "privileged: true", "allowPrivilegeEscalation: false", *s.Privileged && !*s.AllowPrivilegeEscalation)
	}
}

func (o *object) checkEnvironment(at place, c corev1.Container) {
	for i, env := range c.Env {
		at := at.field("env").item(i)
		o.spell(at.field("name"), env.Name, envName)
		if env.ValueFrom == nil {
			continue
		}
		o.excludes(at, "value", "valueFrom", env.Value != "")
		if ref := env.ValueFrom.SecretKeyRef; ref != nil {
			o.spell(at+".valueFrom.secretKeyRef.name", ref.Name, subdomain)
			o.spell(at+".valueFrom.secretKeyRef.key", ref.Key, dataKey)
		}
		if ref := env.ValueFrom.ConfigMapKeyRef; ref != nil {
			o.spell(at+".valueFrom.configMapKeyRef.name", ref.Name, subdomain)
			o.spell(at+".valueFrom.configMapKeyRef.key", ref.Key, dataKey)
		}
	}
	for i, from := range c.EnvFrom {
		if from.SecretRef != nil {
			o.require(at.field("envFrom").item(i)+".secretRef.name", from.SecretRef.Name != "")
		}
		if from.ConfigMapRef != nil {
			o.require(at.field("envFrom").item(i)+".configMapRef.name", from.ConfigMapRef.Name != "")
		}
	}
}

func (o *object) checkProbe(at place, probe *corev1.Probe, succeedsOnce bool) {
	if probe == nil {
		return
	}
	switch handlers := chosen(probe.ProbeHandler); {
	case len(handlers) == 0:
		o.report(MissingField, "%s has no httpGet, tcpSocket, grpc or exec; add one, or remove the probe", at)
	case len(handlers) > 1:
		o.excludes(at, handlers[0], handlers[1], true)
	case probe.HTTPGet != nil:
		o.checkPort(at+".httpGet.port", probe.HTTPGet.Port)
		oneOf(o, at+".httpGet.scheme", probe.HTTPGet.Scheme, corev1.URISchemeHTTP, corev1.URISchemeHTTPS)
	case probe.TCPSocket != nil:
		o.checkPort(at+".tcpSocket.port", probe.TCPSocket.Port)
	}
	if succeedsOnce && probe.SuccessThreshold > 1 {
		o.report(InvalidValue, "%s is %d; make it 1", at.field("successThreshold"), probe.SuccessThreshold)
	}
}

func (o *object) checkPort(at place, port intstr.IntOrString) {
	if port.Type == intstr.String {
		o.spell(at, port.StrVal, portName)
	} else if o.require(at, port.IntVal != 0) && len(validation.IsValidPortNum(int(port.IntVal))) > 0 {
		o.report(InvalidValue, "%s is %d; make it a port from 1 to 65535", at, port.IntVal)
	}
}

func (o *object) checkProtocol(port place, protocol corev1.Protocol) {
	oneOf(o, port.field("protocol"), protocol, corev1.ProtocolTCP, corev1.ProtocolUDP, corev1.ProtocolSCTP)
}

func (o *object) isUnique(at place, name string, earlier map[string]bool) {
	if name != "" && earlier[name] {
		o.report(InvalidName, "%s is %s, as an earlier port's is; rename one", at, quote(name))
	}
	earlier[name] = true
}
