"""Figures as Markdown tables."""

from statistics import median, quantiles


def number(value):
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:#.3g}"


def spread(values):
    """The median, then the least and the greatest."""
    values = list(values)
    extremes = f" ({number(min(values))} to {number(max(values))})" if values[1:] else ""
    return number(median(values)) + extremes


def figure(costs, name):
    return spread(getattr(cost, name) for cost in costs)


def ratio(ours, theirs, name="per_cpu_second"):
    """Taken within each round, so that a machine that drifts moves both sides alike."""
    return spread(getattr(a, name) / getattr(b, name) for a, b in zip(ours, theirs, strict=True))


def percentiles(seconds):
    """The 50th, 95th and 99th, in milliseconds."""
    cuts = quantiles(seconds, n=100, method="inclusive")
    return [number(1000 * cuts[rank - 1]) for rank in (50, 95, 99)]


def table(title, header, rows):
    lines = [[str(cell) for cell in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    print(f"\n{title}\n")
    for line in lines:
        print("|", " | ".join(map(str.ljust, line, widths)), "|", flush=True)
