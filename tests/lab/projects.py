"""Small projects, written out from text."""

import json
import textwrap


def write(folder, files):
    """`files` maps paths to text, bytes, or a notebook's cells."""
    for name, content in files.items():
        if isinstance(content, list):
            content = json.dumps({"cells": [{"cell_type": "code", "source": cell} for cell in content]})
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else textwrap.dedent(content).encode())
    return folder


def used_for(plan):
    return {one["wanted"]: one["used"] for one in plan["substitutions"]}


def unresolved(plan):
    return {one["name"]: one["reason"] for one in plan["unresolved"]}
