"""Draws speeds against a peer as an SVG bar chart."""

from html import escape

LEFT, WIDTH, ROW, TOP = 130, 460, 22, 34


def draw(title: str, speeds: dict[str, float]) -> str:
    """A line marks 1, the peer's speed."""
    scale = WIDTH / max(1, *speeds.values())
    bottom = TOP + ROW * len(speeds)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{LEFT + WIDTH + 60}" height="{bottom + 24}" '
        'font-family="sans-serif" font-size="13">',
        '<rect width="100%" height="100%" fill="white"/>',
        f'<text x="{LEFT}" y="20" font-weight="bold">{escape(title)}</text>',
    ]
    for row, (name, speed) in enumerate(speeds.items()):
        y, end = TOP + ROW * row, LEFT + speed * scale
        parts += [
            f'<text x="{LEFT - 8}" y="{y + 13}" text-anchor="end">{escape(name)}</text>',
            f'<rect x="{LEFT}" y="{y}" width="{end - LEFT:.0f}" height="{ROW - 5}" fill="#5b9bd5"/>',
            f'<text x="{max(end, LEFT + scale) + 6:.0f}" y="{y + 13}">{speed:.2f}×</text>',
        ]
    peer = f"{LEFT + scale:.0f}"
    parts += [
        f'<line x1="{peer}" x2="{peer}" y1="{TOP - 4}" y2="{bottom}" stroke="black"/>',
        f'<text x="{peer}" y="{bottom + 15}" text-anchor="middle">best peer</text>',
    ]
    return "\n".join([*parts, "</svg>", ""])
