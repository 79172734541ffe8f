"""Times every command and Python entry point, and prints the tables of docs/performance.md. Run it by `make bench`."""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from harness import STUBGEN, Peer, Table
from inputs import operator_headers

HERE = Path(__file__).resolve().parent
HEADERS = HERE.parent / "headers"
LLVM = f"/usr/lib/{os.uname().machine}-linux-gnu/libLLVM.so.19.1"
C_FAMILIES = [
    "acl",
    "acldvppop",
    "aclnn/acl_meta.h",
    "aclnn/aclnn_base.h",
    "hccl",
    "experiment/runtime",
    "experiment/ascend_hal",
    "securec.h",
]


def output_of(*command, source=None, env=None):
    environment = {**os.environ, **(env or {})}
    return subprocess.run(command, input=source, env=environment, check=True, text=True, capture_output=True).stdout


def remove(*names):
    return lambda: [shutil.rmtree(name, ignore_errors=True) for name in names]


def time_headers(table, case, inputs, peer=None):
    inputs = [str(path) for path in inputs]
    build, call = ["build", *inputs, "-o", "out"], f"stubgen.build({inputs}, 'out')"
    table.row(f"build, cold: {case}", build, call, peer, before=remove("out", "cache"))
    table.row(f"build, nothing changed: {case}", build, call, peer)
    output_of(STUBGEN, *build)
    table.row(
        f"check against its stubs: {case}",
        ["check", "--subset", inputs[0], "out"],
        f"stubgen.check({inputs[0]!r}, 'out', subset=True)",
    )
    table.row(f"dump: {case}", ["dump", *inputs, "-o", "out.json"])


def time_one_change(table):
    headers = shutil.copytree(HEADERS, "edited")

    def edit():
        with open("edited/hccl/hccl.h", "a") as file:
            file.write(f'extern "C" int added{os.urandom(4).hex()}();\n')

    table.row(
        "build, one header changed: bundled",
        ["build", headers, "-o", "out"],
        "stubgen.build('edited', 'out')",
        before=edit,
    )
    for option in ("--loader", "--fake"):
        call = f"stubgen.build(output='out', {option[2:]}=True)"
        table.row(f"build {option}, cold: bundled", ["build", option, "-o", "out"], call, before=remove("out", "cache"))


def time_libraries(table, case, library):
    copy = shutil.copy(library, ".")
    ifs = Peer("llvm-ifs", ["llvm-ifs-19", "--input-format=ELF", "--output-elf=ifs.so", library])
    table.row(
        f"build, cold: {case}",
        ["build", library, "-o", "out"],
        f"stubgen.build({library!r}, 'out')",
        ifs,
        remove("out", "cache"),
    )
    abidiff = Peer("abidiff", ["abidiff", library, copy])
    table.row(
        f"check of two copies: {case}", ["check", library, copy], f"stubgen.check({library!r}, {copy!r})", abidiff
    )
    table.row(f"dump: {case}", ["dump", library, "-o", "out.json"])


def time_loader(table):
    output_of(STUBGEN, "build")
    Path("toolkit/lib64").mkdir(parents=True)
    output_of("cc", "-shared", "-xc", "-", "-o", "toolkit/lib64/libascendcl.so", source="int aclInit() { return 0; }")
    output_of(
        "cc", "-xc", "-", "-Lbuild/lib64", "-lascendcl", "-o", "app", source="int aclInit(); int main() { aclInit(); }"
    )
    python = Peer("python -c pass", [sys.executable, "-c", "pass"])
    table.row(
        "check --for: a small program", ["check", "--for", "app", "build"], "stubgen.check('build', clients='app')"
    )
    for mode in ("real", "stub"):
        options, call = ["--mode", mode, "--real", "toolkit"], f"stubgen.activate({mode!r}, real='toolkit')"
        table.row(f"run or activate, cold: {mode}", ["run", *options, "--", "./app"], call, python, remove("cache"))
        table.row(f"run or activate, warm: {mode}", ["run", *options, "--", "./app"], call, python)
    table.row("env, warm", ["env", "--real", "toolkit"], peer=python)
    table.row("doctor", ["doctor", "--real", "toolkit"], env={"LD_LIBRARY_PATH": os.path.abspath("toolkit/lib64")})


def time_calls():
    Path("next.h").write_text("int next(int value);\n")
    output_of("cc", "-O2", "-shared", "-xc", "-", "-o", "libnext.so", source="int next(int n) { return n + 1; }")
    output_of(STUBGEN, "build", "next.h", "--library", "next", "--loader", "-o", "next")
    print("\n| one call | ns |\n|---|---|")
    for name, library in (("through the PLT", "-lnext"), ("through the embedded loader", "-lnext_loader")):
        output_of("cc", "-O2", HERE / "calls.c", "-Lnext/lib64", library, "-ldl", "-o", "calls")
        print(f"| {name} | {output_of('./calls', env={'LD_LIBRARY_PATH': '.'}).strip()} |")

    output_of(STUBGEN, "build", "--fake")
    output_of("cc", "-O2", "-Ibuild/include", HERE / "fake_memory.c", "-Lbuild/lib64", "-lascendcl", "-o", "memory")
    print("\n| fake memory | |\n|---|---|")
    for line in output_of(STUBGEN, "run", "--mode", "fake", "--", "./memory").splitlines():
        print(f"| {' | '.join(line.split())} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    path = os.path.abspath
    parser.add_argument("--acl", type=path, help="hicann/runtime's include/external/acl")
    parser.add_argument("--acl-peer", help="a shell command that makes libraries of those headers, which are its $1")
    parser.add_argument("--toolkit", type=Path, help="the root of an 8.1 toolkit")
    parser.add_argument("--runs", type=int, default=9)
    parser.add_argument("--only", default="", help="time only the cases with this text in their name")
    arguments = parser.parse_args()
    toolkit = arguments.toolkit and arguments.toolkit.resolve()
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        os.environ |= {"XDG_CACHE_HOME": f"{folder}/cache", "STUBGEN_SYSROOT": folder}
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package has its bytecode
        table = Table(arguments.runs, arguments.only)
        time_headers(table, "bundled", [HEADERS])
        time_one_change(table)
        if arguments.acl:
            peer = arguments.acl_peer and Peer("generator", ["sh", "-ec", arguments.acl_peer, "sh", arguments.acl])
            time_headers(table, "acl", [arguments.acl], peer)
        if toolkit:
            include = next(toolkit.glob("*-linux/include"))
            operators = toolkit / "opp/built-in/op_impl/ai_core/tbe/op_api/include"
            time_headers(table, "8.1, C families", [operators, *(include / name for name in C_FAMILIES)])
            time_headers(table, "8.1, all", [toolkit])
        for headers, functions in ((600, 2000), (6000, 20000)):
            generated = operator_headers(Path(f"generated{headers}"), headers, functions)
            shutil.copytree(HEADERS, generated, dirs_exist_ok=True)
            time_headers(table, f"{functions:,} functions", [generated])
        time_libraries(table, "zlib", os.path.join(os.path.dirname(LLVM), "libz.so.1"))
        time_libraries(table, "libLLVM", LLVM)
        time_loader(table)
        if not arguments.only:
            time_calls()


main()
