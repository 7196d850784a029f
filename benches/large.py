#!/usr/bin/env python3
"""Writes made-up results, to time the report and the gate: large.py SCENARIOS SITES_EACH [EXTRA]

EXTRA is added to every first site, so that two files differ in every scenario.
"""
import json
import random
import sys

scenarios, sites_each, extra = [int(word) for word in (sys.argv[1:] + ["0"])[:3]]
random.seed(1)


def scenario(number):
    frames = [
        {"function": f"app::part{n % 40}::step_{n}", "file": f"src/part{n % 40}.rs", "line": n % 400 + 3}
        for n in random.sample(range(5000), sites_each + 8)
    ]
    sites = []
    for index, frame in enumerate(frames[:sites_each]):
        allocs = random.randint(1, 50) + (extra if index == 0 else 0)
        stack = [index] + sorted(random.sample(range(sites_each, sites_each + 8), 6))
        sites.append({**frame, "kind": "vec", "type": f"Vec<Item{index}>", "allocs": allocs, "bytes": allocs * 32, "stack": stack})
    allocs = sum(site["allocs"] for site in sites)
    per_call = {"allocs": allocs, "reallocs": 0, "frees": allocs, "bytes": allocs * 32}
    return {"name": f"group{number % 30}/case{number}", "calls": 100, "per_call": per_call, "sites": sites, "frames": frames}


lines = {line: f"    let items{line} = input.iter().map(convert).collect::<Vec<_>>();" for line in range(1, 406)}
sources = {f"src/part{n}.rs": lines for n in range(40)}
json.dump({"format": 1, "scenarios": [scenario(n) for n in range(scenarios)], "sources": sources}, sys.stdout)
