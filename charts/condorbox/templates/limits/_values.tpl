{{/* The content of LIMITS_FILE: the limits as JSON, less those that are null or none. It refuses a wrong one.
     Under --reuse-values, Helm gives us the last value in the place of a null, so only none can lift a limit there. */}}
{{- define "condorbox.limits" -}}
{{- $limits := dict -}}
{{- $users := dict -}}
{{- $time := (.Values.limits).maxTime -}}
{{- if not (has $time (list nil "none")) -}}
  {{- $seconds := include "condorbox.seconds" (toString $time) | float64 -}}
  {{- if or (lt $seconds 1.0) (gt $seconds 31536000.0) -}}
    {{- fail (printf "limits.maxTime is %q, which is not a time from a second to a year. Write it like 90m, 12h or 1:30:00, or none for no limit" (toString $time)) -}}
  {{- else if not (include "condorbox.hasSubmit" .) -}}
    {{- fail "limits.maxTime needs this release's own submit node. Set submit.enabled, or set the limit where the queue is" -}}
  {{- end -}}
  {{- $_ := set $limits "maxTime" $time -}}
{{- end -}}

{{- range $name, $given := (.Values.limits).users -}}
  {{- $user := dict -}}
  {{- range $key, $value := $given }}{{ if not (has $value (list nil "none")) }}{{ $_ := set $user $key (float64 $value) }}{{ end }}{{ end -}}
  {{- if and (hasKey $user "weight") (not (and (ge $user.weight 0.01) (le $user.weight 100.0))) -}}
    {{- fail (printf "limits.users.%s.weight is %v. Write a number from 0.01 to 100, or none for the usual 1" $name $given.weight) -}}
  {{- end -}}
  {{- if $user -}}
    {{- include "condorbox.checkLimited" (list $ $name) -}}
    {{- $_ := set $users $name $user -}}
  {{- end -}}
{{- end -}}
{{- with $users }}{{ $_ := set $limits "users" . }}{{ end -}}
{{ toJson $limits }}
{{- end }}

{{/* Refuse limits for a user that they would not act on: (list $ "name") */}}
{{- define "condorbox.checkLimited" -}}
{{- $values := (first .).Values -}}
{{- $name := last . -}}
{{- $accounts := regexSplit "[,\\s]+" (regexReplaceAll ":[0-9]+" (join "," $values.submit.users) "") -1 -}}
{{- $knowsAccounts := and (include "condorbox.hasSubmit" (first .)) (not $values.submit.envFrom) -}}
{{- range $values.submit.env }}{{ if hasPrefix "SUBMIT_USER" .name }}{{ $knowsAccounts = false }}{{ end }}{{ end -}}
{{- if $values.externalPool.host -}}
  {{- fail "limits.users needs this release's own head, so it cannot be used with externalPool.host" -}}
{{- else if not (regexMatch "^[a-zA-Z_][a-zA-Z0-9_.-]{0,31}$" $name) -}}
  {{- fail (printf "limits.users has %q, which is not a user's name. Write it like alice, with no domain and no uid" $name) -}}
{{- else if and $knowsAccounts (not (has $name $accounts)) -}}
  {{- fail (printf "limits.users has %q, who is not in submit.users. Correct the name, or set that user's limits to none" $name) -}}
{{- end -}}
{{- end }}

{{/* A time in seconds, or 0 if it is none. As `run --time` reads it: a test compares the two. */}}
{{- define "condorbox.seconds" -}}
{{- $text := lower . -}}
{{- $number := "([0-9]{1,9}([.][0-9]{1,9})?|[.][0-9]{1,9})" -}}
{{- $part := print $number " *(s(ec(ond)?s?)?|m(in(ute)?s?)?|h((ou)?rs?)?|d(ays?)?|w(eeks?)?) *" -}}
{{- $units := dict "s" 1 "m" 60 "h" 3600 "d" 86400 "w" 604800 -}}
{{- if regexMatch "^([0-9]{1,4}-)?[0-9]{1,5}:[0-5][0-9]:[0-5][0-9]$" $text -}}
  {{- $text = regexReplaceAll "([0-9]+):([0-9]+):([0-9]+)" (replace "-" "d" $text) "${1}h${2}m${3}s" -}}
{{- end -}}
{{- $seconds := 0.0 -}}
{{- if regexMatch (printf "^(%s)+$" $part) $text -}}
  {{- range regexFindAll $part $text -1 -}}
    {{- $seconds = addf $seconds (mulf (regexFind $number . | float64) (get $units (regexFind "[a-z]" .))) -}}
  {{- end -}}
{{- end -}}
{{ $seconds }}
{{- end }}
