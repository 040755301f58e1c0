{{- /* Refuse what would crash a pod, where the schema cannot. This renders nothing. */ -}}
{{- $account := "[a-zA-Z_][a-zA-Z0-9_.-]{0,31}" -}}
{{- $isRoot := eq .Values.podSecurity "baseline" -}}
{{- $external := .Values.externalPool.host -}}

{{- if and $external (not .Values.existingSecret) }}{{ fail "externalPool.host needs existingSecret" }}{{ end -}}
{{- if regexMatch "[/@\\s]" ($external | trim) }}{{ fail "externalPool.host is not an address. Write host or host:port" }}{{ end -}}
{{- if and $external (or (.Values.disruption).markBusy (.Values.disruption).budget) -}}
  {{- fail "disruption needs this release's own head, so it cannot be used with externalPool.host" -}}
{{- end -}}
{{- if and (or (.Values.metrics.serviceMonitor).enabled (.Values.metrics.alerts).enabled) (not .Values.metrics.enabled) -}}
  {{- fail "metrics.serviceMonitor and metrics.alerts need metrics.enabled" -}}
{{- end -}}
{{- if and .Values.metrics.enabled (has (int .Values.metrics.port) (list 9618 9619)) -}}
  {{- fail "metrics.port is one of HTCondor's own. Choose another, such as 9118" -}}
{{- end -}}

{{- if include "condorbox.hasSubmit" . -}}
  {{- $users := regexSplit "[,\\s]+" (join "," .Values.submit.users) -1 | compact | uniq -}}
  {{- $seen := dict -}}
  {{- range $users -}}
    {{- $name := first (splitList ":" .) -}}
    {{- $ids := rest (splitList ":" .) -}}
    {{- if not (regexMatch (printf "^%s(:0*[1-9][0-9]{0,9})*$" $account) .) -}}
      {{- fail (printf "submit.users has %q, which is no account. Write NAME or NAME:UID[:GID...], like jane or jane:1000: a name has at most 32 letters, digits, . _ - and no @, and an id is not 0" .) -}}
    {{- else if regexMatch "^(root|condor|condor_pool|nobody|slot.*)$" (lower $name) -}}
      {{- fail (printf "submit.users has %q, a name that the nodes keep for themselves. Choose another" $name) -}}
    {{- else if or (hasKey $seen (lower $name)) (and $ids (hasKey $seen (first $ids))) -}}
      {{- fail (printf "submit.users has the name or the uid of %q twice. Give each user their own" .) -}}
    {{- else if and $ids (eq $.Values.podSecurity "platform") -}}
      {{- fail (printf "submit.users has %q, but under podSecurity: platform the cluster assigns the uid. Write %s" . $name) -}}
    {{- end -}}
    {{- range $ids -}}
      {{- if or (ge (atoi .) 2147483648) (and $isRoot (eq (atoi .) 40000)) (and (has . (rest $ids | default $ids)) (ge (atoi .) 61184) (lt (atoi .) 65520)) -}}
        {{- fail (printf "submit.users gives %s the id %s. Use one under 2147483648, not the daemons' 40000, and no gid from 61184 to 65519" $name .) -}}
      {{- end -}}
    {{- end -}}
    {{- $_ := merge $seen (dict (lower $name) true (first $ids | default (lower $name)) true) -}}
  {{- end -}}
  {{- if or (not $users) (gt (len (join "," $users)) 4096) }}{{ fail "submit.users needs from 1 to 4096 characters in all" }}{{ end -}}
  {{- if and (not $isRoot) (gt (len $users) 1) -}}
    {{- fail (printf "submit.users may name only one account when podSecurity is %s" .Values.podSecurity) -}}
  {{- end -}}
  {{- if and (not $isRoot) (include "condorbox.listens" .) -}}
    {{- fail "submit.listen needs podSecurity: baseline. Otherwise the one user is the daemons' account, which gets no token" -}}
  {{- end -}}
  {{- if or (eq .Values.submit.name "none") (gt (len .Values.submit.name) 63) -}}
    {{- fail "submit.name cannot be none, or have over 63 characters. Choose another" -}}
  {{- end -}}
{{- end -}}

{{- range $name, $group := include "condorbox.groups" . | fromYaml -}}
  {{- $scaling := $group.autoscaling -}}
  {{- $fault := "" -}}
  {{- if gt (int $scaling.minReplicas) (int $scaling.maxReplicas) -}}
    {{- $fault = "autoscaling.minReplicas is above maxReplicas" -}}
  {{- else if and $scaling.enabled (or $external $group.leaveAfterIdleSeconds) -}}
    {{- $fault = "autoscaling cannot be used with externalPool.host or leaveAfterIdleSeconds" -}}
  {{- else if and $scaling.images (or (not $scaling.enabled) (eq (int $scaling.minReplicas) (int $scaling.maxReplicas))) -}}
    {{- $fault = "autoscaling.images needs autoscaling.enabled, and a maxReplicas above minReplicas" -}}
  {{- else if and $scaling.images (contains "\"serviceAccountToken\":" (toJson $group.volumes)) -}}
    {{- $fault = "volumes has a service account's token, which users' images may not get. Give autoscaling.images to another group" -}}
  {{- else if lt (include "condorbox.amount" $group.resources.limits.memory | int64) 100663296 -}}
    {{- $fault = printf "resources has %v of memory, which leaves nothing for jobs. Give 192Mi or more. Mind that m means thousandths" $group.resources.limits.memory -}}
  {{- else if and $group.ownerOnly (or (not (regexMatch (printf "^%s$" $account) (trim $group.ownerOnly))) (eq $group.ownerOnly "root")) -}}
    {{- $fault = "ownerOnly is not a user's name. Write it like alice, with no domain" -}}
  {{- end -}}
  {{- with $fault }}{{ fail (printf "workers.%s.%s" $name .) }}{{ end -}}
{{- end -}}
