#!/usr/bin/env python3
"""Renames each private name in docs/toolchains.md in turn, as a new Rust release might.

    scripts/break-names.py CARGO_BOXSCORE [NAME]...

The type corpus must then be refused, or keep its counts and claim no type that it did not have.
This script is also the linker that does the renaming, so probes get it too.
"""
import json
import os
import re
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parent.parent
FLAG = "--rename="


def link(words):
    name = next(word for word in words if word.startswith(FLAG))[len(FLAG):].encode()
    subprocess.run(["cc", *(word for word in words if not word.startswith(FLAG))], check=True)
    path = Path(words[words.index("-o") + 1])
    file = path.read_bytes()
    # Symbols and debug information lie after all that is loaded.
    start, size, count = (struct.unpack_from(form, file, at)[0] for form, at in [("<Q", 32), ("<H", 54), ("<H", 56)])
    segments = (struct.unpack_from("<8xQ16xQ", file, start + index * size) for index in range(count))
    loaded = max(offset + length for offset, length in segments)
    # A mangled name has its length before it, and any other has no letter beside it.
    whole = b"(?<=%d)%s|(?<=%d_)%s|(?<![A-Za-z_.])%s(?![A-Za-z_])" % (len(name), name, len(name), name, name)
    path.write_bytes(file[:loaded] + re.sub(whole, name[:-1] + b"q", file[loaded:]))


def corpus():
    text = (REPOSITORY / "harness/tests/corpus.rs").read_text()
    start = text[: text.index("/// Every site of the expression")]
    start = re.sub(r"use boxscore.*|#\[global_allocator\]\n.*", "", start)
    cases = re.search(r"^cases! \{.*?^\}", text, re.S | re.M)[0]
    # The attributes of single cases are about other systems.
    cases = re.sub(r"\n *#\[.*", "", cases)
    return start + cases + """
    macro_rules! cases { ($($name:ident: $kind:ident, $label:literal, $work:expr $(, $helper:literal)?;)*) => {
        $(#[test] fn $name() { let _ = hide($work); })* } }
    use cases;
    #[test] fn threads() { println!("-"); std::thread::spawn(|| hide(vec![1u8; 9])).join().unwrap(); }
    """


def measure(boxscore, project, name):
    flags = f"-Clinker={Path(__file__).resolve()} -Clink-arg={FLAG}{name} --cap-lints=allow"
    environment = {**os.environ, "RUSTFLAGS": flags}
    ran = subprocess.run([boxscore, "run", "--tests", "--out", "out"], cwd=project, env=environment, capture_output=True)
    if ran.returncode == 2:
        return None
    scenarios = json.loads((project / "out/results.json").read_text())["scenarios"]
    return {
        one["name"]: (
            (one["per_call"]["allocs"], one["per_call"]["bytes"]),
            {(site["kind"].removesuffix("-growth"), site["type"], site["line"]) for site in one["sites"] if site["type"]},
        )
        for one in scenarios
    }


def main(boxscore, *names):
    table = (REPOSITORY / "docs/toolchains.md").read_text().split("## Private names")[1]
    rows = [line for line in table.splitlines() if line.startswith("|")]
    is_sound = True
    with tempfile.TemporaryDirectory() as folder:
        project = Path(folder)
        (project / "src").mkdir()
        (project / "src/lib.rs").write_text(corpus())
        (project / "Cargo.toml").write_text('[package]\nname = "corpus"\nedition = "2024"\n')
        boxscore = Path(boxscore).resolve()
        right = measure(boxscore, project, "no_such_name")
        untyped = [test for test, (_, types) in right.items() if not types]
        assert not untyped, f"the corpus must have types: {untyped}"
        for name in names or re.findall(r"`(\w+)`", "".join(rows)):
            found = measure(boxscore, project, name)
            wrong = [
                (test, figures, types - right[test][1])
                for test, (figures, types) in (found or {}).items()
                if figures != right[test][0] or not types <= right[test][1]
            ]
            outcome = "refused" if found is None else "the same" if found == right else "less certain"
            print(f"{name}: {f'WRONG {wrong[:3]}' if wrong else outcome}", flush=True)
            is_sound &= not wrong
    return is_sound


if any(word.startswith(FLAG) for word in sys.argv):
    link(sys.argv[1:])
else:
    sys.exit(not main(*sys.argv[1:]))
