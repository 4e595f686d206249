"""Check that normalisation takes linear time: ten times the text should cost about ten times as much."""

import json
import time
import timeit

from study.text import PRESETS, normalize

SMALL, LARGE = 100_000, 1_000_000
# Each shape is a prefix, a unit that repeats until the post has its size, and a suffix.
SHAPES = {
    "ordinary": ("", "@USER I don't <b>love</b> #MondayMornings &amp; cafés :) 😂 https://a.io/#b ", ""),
    "one hashtag": ("#", "loveyou", ""),
    "camel hashtag": ("#", "LoveYou", ""),
    "<": ("", "<", ""),
    "open tags": ("", '<a b="c <!-- ', ""),
    "&": ("", "&", ""),
    "#": ("", "#", ""),
    "@user": ("", "@user ", ""),
    "apostrophes": ("", "a'", ""),
    "dotted": ("", "a.", ""),
    "spaces": ("@user", " ", "."),
    "marks": ("a", "\u0301\u0316", ""),
    "ZWJ chain": ("", "👩\u200d", ""),
    "flags": ("", "🇮🇳", ""),
    "huge entity": ("&#", "9", ";"),
}


def seconds(preset: str, shape: str, size: int) -> float:
    """Time one post of `size` UTF-8 bytes, taking the best of three because noise only adds."""
    prefix, unit, suffix = SHAPES[shape]
    post = prefix + unit * (size // len(unit.encode())) + suffix
    return min(timeit.repeat(lambda: normalize([post], preset), timer=time.process_time, repeat=3, number=1))


def main() -> None:
    ratios, times = [], []
    print(f"{'preset':18}{'shape':15}{'100 kB':>9}{'1 MB':>9}{'ratio':>7}")
    for preset in filter(PRESETS.get, PRESETS):
        normalize([SHAPES["ordinary"][1] + "#warmup"], preset)  # Keeps the lazy imports out of the timings.
        for shape in SHAPES:
            small, large = seconds(preset, shape, SMALL), seconds(preset, shape, LARGE)
            ratios.append(large / small)
            times.append(large)
            print(f"{preset:18}{shape:15}{small:8.3f}s{large:8.3f}s{large / small:7.1f}")
    print(json.dumps({"worst_ratio": round(max(ratios), 1), "worst_seconds": round(max(times), 2)}))


if __name__ == "__main__":
    main()
