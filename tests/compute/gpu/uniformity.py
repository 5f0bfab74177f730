"""WGSL's uniformity analysis, for code that is laid out as the translator's is.

wgpu does not enforce it. This is stricter than the standard: it ignores the order of assignments,
and takes every argument to differ between threads.
"""

import re

_BARRIERS = {"storageBarrier", "workgroupBarrier", "workgroupUniformLoad"}
_SHARED = re.compile(r"var<(?:private|workgroup|storage, read_write)> (\w+)")
_FUNCTION = re.compile(r"^fn (\w+)\((.*?)\)[^(]*?\{\n(.*?)^\}", re.DOTALL | re.MULTILINE)
_ASSIGNMENT = re.compile(r"(?:let |var )?(\w+)(?:\[.*?\])? ?(?:\+?=|\+\+)(.*)")


def _words(code):
    return set(re.findall(r"(?<![\w.])[A-Za-z_]\w*", code))


def _statements(body):
    """One a line, with each `for` as a `loop`."""
    body = re.sub(r"for \((.*?); (.*?); (.*?)\) \{", r"\1;\nloop {\nif \2 { break; }\n\3;\n", body)
    lines = re.sub(r"\{ (.*?;) \}|(?<=;) \}", lambda m: f"{{\n{m[1]}\n}}" if m[1] else "\n}", body)
    return [line.strip() for line in lines.splitlines() if line.strip()]


def _walk(name, lines, varying, waiting):
    """Adds to `varying` the names and the loops that differ between threads. Gives the faults."""
    blocks, faults, has_left = [], [], False  # A block is its line, its kind and its divergence.
    for number, line in enumerate(lines):
        loops = [at for at, kind, _ in blocks if kind == "loop"]
        is_divergent = has_left or any(own or at in varying for at, _, own in blocks)
        reads = _words(re.sub(r"workgroupUniformLoad\(.*?\)", "", line))
        if is_divergent and _words(line) & waiting:
            faults.append(f"{name}: {line}")
        if line == "loop {":
            blocks.append((number, "loop", False))
        elif line.startswith("if "):
            blocks.append((number, "if", bool(reads & varying)))
        elif line == "}":
            blocks.pop()
        elif line in ("break;", "continue;"):
            varying.update(loops[-1:] if is_divergent else ())
        elif line.startswith("return"):
            varying.update(loops if is_divergent else ())
            varying.update([name] if is_divergent or reads & varying else ())
            has_left |= is_divergent
        elif assignment := _ASSIGNMENT.fullmatch(line):
            # A function's result varies by its own name, since its arguments are taken to.
            call = re.fullmatch(r" (agreed)\(.*\);", assignment[2])
            if is_divergent or _words(call[1] if call else assignment[2]) & varying:
                varying.add(assignment[1])
        else:
            assert line == "} else {" or re.fullmatch(r"\w+\(.*\);", line), line
    assert not blocks
    return faults


def faults_of(code):
    """The statements that wait at a barrier where the threads of a workgroup may have parted."""
    shared, waiting, faults = set(_SHARED.findall(code)), set(_BARRIERS), []
    functions = _FUNCTION.findall(code)  # Each comes before those that call it.
    assert len(functions) == len(re.findall(r"^fn ", code, re.MULTILINE))
    for name, arguments, body in functions:
        given = set(re.findall(r"(\w+):", arguments)) - {"group", "groups"}
        lines, varying, known = _statements(body), shared | given, -1
        while len(varying) > known:
            known, found = len(varying), _walk(name, lines, varying, waiting)
        faults += found
        shared |= {name} & varying
        waiting |= {name} if _words(body) & waiting else set()
    return faults
