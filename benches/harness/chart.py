"""Draws Larva's run time over that of each group's rival, as SVG."""

from . import targets
from .trials import Results

ROW, LABELS, UNIT, MARGIN = 20, 110, 360, 30


def svg(results: Results) -> str:
    groups = [(group, rival, targets.time_ratios(results, group, peers)) for group, peers, rival, *_ in targets.GROUPS]
    shapes: list[str] = []
    top, longest = 0, 1.0
    for group, rival, ratios in groups:
        if not ratios:
            continue
        top += MARGIN
        shapes.append(f'<text x="10" y="{top - 8}" font-weight="bold">{group}: Larva\'s time over {rival}</text>')
        first = top
        for name, ratio in ratios.items():
            end = LABELS + round(ratio * UNIT)
            shapes.append(f'<text x="{LABELS - 8}" y="{top + 13}" text-anchor="end">{name}</text>')
            shapes.append(f'<path d="M{LABELS} {top + 9}H{end}" stroke="#3b7dd8" stroke-width="14"/>')
            shapes.append(f'<text x="{end - 6}" y="{top + 13}" text-anchor="end" fill="white">{ratio:.2f}</text>')
            top, longest = top + ROW, max(longest, ratio)
        shapes.append(f'<path d="M{LABELS + UNIT} {first - 2}V{top}" stroke="black" stroke-dasharray="3"/>')
    size = f'width="{LABELS + round(longest * UNIT) + MARGIN}" height="{top + MARGIN // 2}"'
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12">'
    return "\n".join([opening, '<rect width="100%" height="100%" fill="white"/>', *shapes, "</svg>\n"])
