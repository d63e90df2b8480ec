# critical: pages have stopped flowing, or are being turned away. warning: it can wait for morning.
groups:
  - name: pagecover
    rules:
      - alert: PagecoverNoWorkerReady
        expr: absent(pagecover_ready{job="pagecover"} == 1)
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: No worker is handling pages.
          description: Pages wait in Kafka. Check the broker, then the workers' last log lines.

      - alert: PagecoverWorkerDown
        expr: up{job="pagecover"} == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} cannot be scraped."
          description: It has stopped, or Prometheus does not send its web.token.

      - alert: PagecoverWorkerNotReady
        expr: pagecover_ready{job="pagecover"} == 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} runs but handles nothing."
          description: It is waiting for Kafka, or rebuilding its table from the changelog.

      - alert: PagecoverWorkerRestarting
        expr: changes(process_start_time_seconds{job="pagecover"}[30m]) > 3
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} restarted {{ $value }} times in half an hour."
          description: The last line before each exit gives the cause. If none does, check its memory limit.

      - alert: PagecoverRebalancing
        expr: increase(pagecover_rebalances_total{job="pagecover"}[30m]) > 20
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} keeps being given new partitions."
          description: Some worker keeps leaving the group. Look for one that is starved of CPU or cut off.

      - alert: PagecoverStoreFailing
        expr: rate(pagecover_store_errors_total{job="pagecover"}[2m]) > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot use the object store."
          description: Pages wait until it is back. The log says whether it is down, full or refusing the keys.

      - alert: PagecoverFallingBehind
        expr: |
          sum(pagecover_lag{job="pagecover"}) > 10000
          and sum(pagecover_lag{job="pagecover"}) > sum(pagecover_lag{job="pagecover"} offset 15m)
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanize }} records are waiting, and their number grows."
          description: Add cores or workers before the input topic's retention deletes them.

      - alert: PagecoverManyDeadLetters
        # Before the first outcome, that counter has no series.
        expr: |
          sum(rate(pagecover_dead_letters_total{job="pagecover"}[5m]))
          > 0.05 * (sum(rate(pagecover_outcomes_total{job="pagecover"}[5m])) or vector(0))
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: There is more than one dead letter for every twenty outcomes.
          description: Read their error headers, fix the producer, then run pagecover replay.

      - alert: PagecoverPicturesFailing
        # A parked page has the same status, but nothing has failed.
        expr: |
          (sum(rate(pagecover_pictures_total{job="pagecover", status=~"failed|kept"}[10m]))
            - sum(rate(pagecover_parked_total{job="pagecover"}[10m])))
          / sum(rate(pagecover_pictures_total{job="pagecover", status!="not-html"}[10m])) > 0.25
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanizePercentage }} of pages could not have their picture fetched."
          description: Check DNS, the proxy and outgoing traffic. Those pages are tried again by themselves.

      - alert: PagecoverPicturesOwed
        expr: |
          sum by (state) (pagecover_owed_pictures{job="pagecover"}) > 10000
          and sum by (state) (pagecover_owed_pictures{job="pagecover"})
            > 1.1 * sum by (state) (pagecover_owed_pictures{job="pagecover"} offset 1h)
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanize }} pictures are {{ $labels.state }}, and their number grows."
          description: The log's image_error names the hosts. Crawl them more slowly, or raise their limits.

      - alert: PagecoverPagesLosingPictures
        expr: |
          sum(rate(pagecover_pictures_lost_total{job="pagecover"}[30m]))
          > 0.05 * sum(rate(pagecover_pictures_total{job="pagecover"}[30m]))
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: More than one document in twenty takes a page's picture away.
          description: The counter's cause label says why. Look for a site's redesign or a changed setting.

      - alert: PagecoverManyWalls
        expr: |
          sum(rate(pagecover_not_content_total{job="pagecover", kind!~"moved|not found"}[10m]))
          > 0.1 * sum(rate(pagecover_outcomes_total{job="pagecover"}[10m]))
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: More than one fetch in ten brings a wall or an error in place of its page.
          description: Those documents are growing old. The log's "not content" lines say where the crawler is shut out.
