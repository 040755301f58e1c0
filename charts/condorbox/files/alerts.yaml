# Prometheus rules for one pool. The chart puts the release's own labels in the place of the job's.
groups:
  - name: condorbox
    rules:
      - alert: CondorboxHeadDown
        expr: absent(up{job="condorbox"} == 1)
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: The head does not answer. Running jobs carry on, and no more are matched.
      - alert: CondorboxQueueMissing
        expr: absent(htcondor_jobs{job="condorbox"}) and on () (up{job="condorbox"} == 1)
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: The head lists no queue. Running jobs start over unless the submit node is back within their lease.
      - alert: CondorboxNothingRuns
        expr: >-
          sum(htcondor_jobs{job="condorbox", state="idle"}) > 0
          and sum(htcondor_jobs{job="condorbox", state="running"}) == 0
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: Jobs wait and none runs. condorbox-node doctor says why.
      - alert: CondorboxJobsHeld
        expr: sum by (submit) (htcondor_jobs{job="condorbox", state="held"}) > 0
        for: 1h
        labels: { severity: info }
        annotations:
          summary: "{{ $labels.submit }} has held jobs. condorbox-node doctor says why."
      - alert: CondorboxGroupCannotGrow
        expr: max by (group) (condorbox_autoscaler_stalled{job="condorbox"}) == 1
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "The worker group {{ $labels.group }} cannot grow. condorbox-node doctor says why."
      - alert: CondorboxAutoscalerStuck
        expr: time() - max(condorbox_autoscaler_last_round_timestamp_seconds{job="condorbox"}) > 300
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: The autoscaler's rounds fail, so no group grows or shrinks. Its log says why.
