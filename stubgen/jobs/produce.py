"""A build that has work to do: read the inputs, make the libraries, and update the output folder."""

from __future__ import annotations

import importlib
import os
import time
from concurrent.futures import ThreadPoolExecutor

from stubgen import cache
from stubgen.emit.output import RECORD, update_output
from stubgen.emit.plan import Plan
from stubgen.emit.runner import Progress, Runner
from stubgen.errors import StubgenError
from stubgen.jobs.build import BuildRequest, BuildResult
from stubgen.jobs.reading import reading
from stubgen.jobs.summary import link_line, summary
from stubgen.read.inputs import read_inputs
from stubgen.read.options import Remarks
from stubgen.toolchain import Toolchain, host_arch, normal_arch

_CLOCK_TICK = 10_000_000  # nanoseconds: files are dated by a coarser clock than time.time_ns()


def produce(request: BuildRequest, folder: str, progress: Progress) -> tuple[BuildResult, dict[str, cache.Signature]]:
    """Also returns the state of every file that the result rests on, unless one changed meanwhile."""
    started = time.time_ns() - _CLOCK_TICK
    if not request.output:
        raise StubgenError("the output folder's name is empty")
    if os.path.realpath(request.output) in map(os.path.realpath, request.inputs):
        raise StubgenError("the output folder is also an input: choose another -o", request.output)
    if request.fake and request.sources_only:
        raise StubgenError("--sources-only cannot go with --fake or --override: only stubgen can build the fake")
    if not os.path.exists(os.path.join(request.output, RECORD)):
        cache.prune(folder, time.time_ns())  # whoever removes the output means to start afresh
    toolchains = {arch: Toolchain(arch) for arch in map(normal_arch, request.architectures or [host_arch()])}
    remarks = Remarks(request.reading["keep_going"])
    with reading(None, **request.reading, cache=folder) as options:
        runner = Runner(options.workspace, toolchains, folder)
        readings = []
        with ThreadPoolExecutor(2) as meanwhile:
            # Neither depends on the inputs. Both are asked for again below, which is where a failure shows.
            meanwhile.submit(_compile_runtime, runner)
            meanwhile.submit(importlib.import_module, "stubgen.jobs.contents")
            for arch, toolchain in toolchains.items():
                progress(f"reading the inputs for {arch}")
                for_arch = options._replace(toolchain=toolchain)
                readings.append(read_inputs(request.inputs, for_arch, remarks, request.clients))
        from stubgen.jobs.contents import make_contents

        runner.progress = progress
        contents = make_contents(request, readings, options, runner, remarks)
        entries, left_to_make = contents.entries(None if request.sources_only else runner)

    watched = {*remarks.watched, *cache.own_files(), *filter(None, [request.reading["profile"]])}
    watched.update(program for toolchain in toolchains.values() for program in toolchain.programs)
    signatures = {path: cache.file_signature(path) for path in watched}
    steady = all(signature[0] < started for signature in signatures.values() if signature)
    progress(f"writing {request.output}")
    changed, written = update_output(request.output, entries, left_to_make)
    cache.prune(folder, started)

    result = BuildResult(
        request.output,
        tuple(summary(library, contents.primary) for library in contents.libraries),
        link_line(request.output, contents.libraries, options.profile),
        readings[0].generation,
        tuple(dict.fromkeys(remarks.uncovered)),
        tuple(remarks.notices),
        tuple(remarks.left_out),
        changed,
    )
    return result, signatures | written if steady else {}


def _compile_runtime(runner: Runner) -> None:
    plan = Plan()
    runner.run(plan, [output for arch in runner.toolchains for output in (plan.stub_runtime(arch), plan.empty(arch))])
