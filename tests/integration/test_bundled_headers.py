"""headers/ must agree with the real CANN headers on every signature, constant and layout that it has."""

import json
import re

import pytest
from support import HEADERS, STRICT, run

NAMES = sorted(str(path.relative_to(HEADERS)) for path in HEADERS.rglob("*.h"))
IN_WHEELS = [name for name in NAMES if name.startswith(("acl/", "hccl/"))]


def includes(names):
    return "".join(f"#include <{name}>\n" for name in names)


def declarations(source, flags):
    """The top-level nodes of clang's syntax tree, with those inside extern "C"."""
    dump = run("clang++", "-xc++", "-w", "-fsyntax-only", "-Xclang", "-ast-dump=json", *flags, "-", input=source)
    nodes = json.loads(dump.stdout)["inner"]
    for node in nodes:
        if node["kind"] == "LinkageSpecDecl":
            nodes.extend(node.get("inner", []))
    return nodes


def facts(source, flags):
    """{name: expressions that describe it} for each function, type and constant that the source can see."""
    found = {}
    for node in declarations(source, flags):
        name, members = node.get("name"), node.get("inner", [])
        match node["kind"]:
            case "FunctionDecl":
                found[name] = [f"typeid({name}).name()"]
            case "VarDecl":
                found[name] = [f"+{name}"]
            case "TypedefDecl":
                found.setdefault(name, []).append(f"typeid({name} *).name()")
                if node["type"]["qualType"].startswith("enum "):
                    found[name].append(f"sizeof({name})")
            case "EnumDecl":
                found |= {m["name"]: [f"+{m['name']}"] for m in members if m["kind"] == "EnumConstantDecl"}
            case "CXXRecordDecl" if name and node.get("completeDefinition"):
                fields = [member["name"] for member in members if member["kind"] == "FieldDecl" and "name" in member]
                found[name] = [f"sizeof({name})", f"alignof({name})"]
                found[name] += [f"offsetof({name}, {field})" for field in fields]
                found[name] += [f"typeid(&{name}::{field}).name()" for field in fields]
    macros = run("clang++", "-xc++", "-E", "-dM", *flags, "-", input=source).stdout
    return found | {name: [f"+{name}"] for name in re.findall(r"^#define (\w+) \S", macros, re.MULTILINE)}


def bundled_facts(names):
    """What these bundled headers add to the system headers that they include."""
    text = "".join((HEADERS / name).read_text() for name in NAMES)
    system = facts(includes(set(re.findall(r"#include <(.*)>", text))), [])
    return {name: probes for name, probes in facts(includes(names), [f"-I{HEADERS}"]).items() if name not in system}


def probe(program, names, expressions, flags):
    """{expression: its value} on one set of headers."""
    lines = "".join(f'std::cout << {expression} << "\\n";\n' for expression in expressions)
    source = includes([*names, "cstddef", "iostream", "typeinfo"]) + f"int main() {{\n{lines}}}\n"
    run("g++", "-xc++", "-w", *flags, "-", "-o", program, input=source)
    return dict(zip(expressions, run(program).stdout.splitlines(), strict=True))


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("language", ["c", "c++"])
def test_each_header_stands_alone(compiler, language):
    for name in NAMES:
        flags = [*STRICT, "-pedantic", "-fsyntax-only", f"-I{HEADERS}"]
        assert run(compiler, "-x", language, *flags, "-", input=includes([name, name])).stderr == ""


def test_every_function_has_c_linkage():
    functions = [node for node in declarations(includes(NAMES), [f"-I{HEADERS}"]) if node["kind"] == "FunctionDecl"]
    assert len(functions) > 150
    assert [node["name"] for node in functions if node["mangledName"] != node["name"]] == []


@pytest.mark.parametrize("version", ["2.5.1", "2.13.0"])
def test_agrees_with_the_real_headers(version, torch_npu, tmp_path):
    include = torch_npu(version) / "include"
    flags = [f"-I{include / folder}" for folder in (".", "third_party/acl/inc", "third_party/hccl/inc")]
    ours, theirs = bundled_facts(IN_WHEELS), facts(includes(IN_WHEELS), flags)
    shared = ours.keys() & theirs.keys() - {"ACL_MINOR_VERSION"}
    assert len(shared) > 0.9 * len(ours), sorted(ours.keys() - shared)

    expressions = [expression for name in sorted(shared) for expression in ours[name]]
    assert {"typeid(aclrtMemcpy).name()", "+ACL_BF16", "+ACL_EVENT_SYNC", "sizeof(aclmdlIODims)"} <= set(expressions)
    bundled = probe(tmp_path / "bundled", IN_WHEELS, expressions, [f"-I{HEADERS}"])
    assert bundled == probe(tmp_path / "real", IN_WHEELS, expressions, flags)
