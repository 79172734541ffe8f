"""Writes the definition of one function or variable that libclang has read."""

from __future__ import annotations

import re

from clang.cindex import CursorKind, ExceptionSpecificationKind, RefQualifierKind, TLSKind, TypeKind

from stubgen.model import Definition, Failure, Role, Symbol
from stubgen.read.headers import cxx_layout, libclang
from stubgen.read.headers.cxx_values import ARRAYS, REFERENCES, Values, is_incomplete
from stubgen.read.headers.libclang import Cursor, Type, children, declarator
from stubgen.read.headers.results import Policy, failing_enumerator, normal_signature, scalar_expression

_TEMPLATE_PARAMETERS = (
    CursorKind.TEMPLATE_TYPE_PARAMETER,
    CursorKind.TEMPLATE_NON_TYPE_PARAMETER,
    CursorKind.TEMPLATE_TEMPLATE_PARAMETER,
)
_NO_RESULT = (CursorKind.CONSTRUCTOR, CursorKind.DESTRUCTOR, CursorKind.CONVERSION_FUNCTION)
_OTHER_SCALARS = (TypeKind.LONGDOUBLE, TypeKind.MEMBERPOINTER, TypeKind.COMPLEX, TypeKind.VECTOR, TypeKind.FLOAT128)


def _template_heads(cursor: Cursor) -> str:
    """ "template <>" for a specialisation; the parameters for a template, or for a member of one."""
    heads = []
    for owner in (cursor, *libclang.parents(cursor)):
        if parameters := children(owner, *_TEMPLATE_PARAMETERS):
            texts = (libclang.pretty(parameter).partition(" = ")[0] for parameter in parameters)
            heads.append(f"template <{', '.join(texts)}> ")
    return "".join(reversed(heads)) or ("template <> " if libclang.template_of(cursor) is not None else "")


def _name(cursor: Cursor) -> str:
    name = str(cursor.spelling)
    if libclang.kind(cursor) in (CursorKind.CONSTRUCTOR, CursorKind.DESTRUCTOR):
        name = name.partition("<")[0]
    elif (template := libclang.template_of(cursor)) is not None and libclang.kind(
        template
    ) == CursorKind.FUNCTION_TEMPLATE:
        arguments = re.search(rf"{re.escape(name)}(<.*?>)\(", libclang.pretty(cursor))
        name += f"{'' if name[-1].isalnum() else ' '}{arguments[1]}" if arguments else ""
    return libclang.class_prefix(cursor) + name


def _qualifiers(function: Cursor) -> str:
    kind = function.type.get_canonical()
    words = ["const"] if function.is_const_method() else []
    if re.search(r"\)( const)? volatile[^()]*$", kind.spelling):
        words.append("volatile")
    if kind.kind == TypeKind.FUNCTIONPROTO:
        words += {RefQualifierKind.LVALUE: ["&"], RefQualifierKind.RVALUE: ["&&"]}.get(kind.get_ref_qualifier(), [])
    try:
        exceptions = function.exception_specification_kind
    except ValueError:  # __attribute__((nothrow)), which a definition need not repeat
        exceptions = None
    if exceptions == ExceptionSpecificationKind.COMPUTED_NOEXCEPT:
        words += ["noexcept" + function.type.spelling.rpartition(" noexcept")[2].partition(" -> ")[0]]
    elif exceptions in (ExceptionSpecificationKind.BASIC_NOEXCEPT, ExceptionSpecificationKind.DYNAMIC_NONE):
        words.append("noexcept")
    return "".join(f" {word}" for word in words)


def _type_names(kind: Type) -> list[str]:
    """A type's name as written, then those of its typedefs."""
    names = []
    for _ in range(200):
        declaration = kind.get_declaration()
        if libclang.kind(declaration) == CursorKind.NO_DECL_FOUND:
            return [*names, kind.get_canonical().spelling.removeprefix("const ")]
        names.append(libclang.qualified_name(declaration))
        if libclang.kind(declaration) not in (CursorKind.TYPEDEF_DECL, CursorKind.TYPE_ALIAS_DECL):
            break
        kind = declaration.underlying_typedef_type
    return names


def _is_local_to_class(spelling: str, cursor: Cursor) -> bool:
    """Whether a type may be spelled with a name that only the class's scope knows."""
    queue = [parent for parent in libclang.parents(cursor) if libclang.kind(parent) != CursorKind.NAMESPACE]
    words = set(re.findall(r"(?<![:\w])\w+", spelling)) - {"const", "void", "bool", "int", "char", "std", "size_t"}
    if words and len(queue) > 1:
        return True
    for record in queue if words else ():
        if libclang.kind(record) not in libclang.RECORDS or libclang.template_of(record) is not None:
            return True
        for member in record.get_children():
            if libclang.kind(member) == CursorKind.CXX_BASE_SPECIFIER:
                queue.append(member.type.get_canonical().get_declaration())
            elif member.spelling in words and libclang.kind(member) != CursorKind.CONSTRUCTOR:
                return True
    return "decltype" in words


class Definer:
    def __init__(self, policy: Policy, *, is_c: bool) -> None:
        self.policy = policy
        self.is_c = is_c

    def _blank(self, cursor: Cursor, names: list[str], header: str) -> Definition:
        weak = "__attribute__((weak))" in libclang.pretty(cursor)
        signature = normal_signature(cursor.type.get_canonical().spelling)
        symbols = tuple(Symbol(name, weak=weak, signature=signature) for name in names)
        c_linkage = (
            not self.is_c and names[:1] == [cursor.spelling] and libclang.kind(cursor) == CursorKind.FUNCTION_DECL
        )
        scope = (*libclang.namespaces(cursor), *(['extern "C"'] if c_linkage else []))
        return Definition(symbols, header, cursor.location.line, "", scope=scope)

    def variable(self, cursor: Cursor, header: str, *, generic: bool = False) -> Definition:
        blank = self._blank(cursor, [] if generic else [cursor.mangled_name], header)
        kind = cursor.type.get_canonical()
        storage = {TLSKind.STATIC: "__thread ", TLSKind.DYNAMIC: "thread_local "}.get(cursor.tls_kind, "")
        size = 8 if kind.kind in REFERENCES else None if generic or kind.get_size() < 0 else kind.get_size()
        symbols = tuple(symbol._replace(kind="tls" if storage else "object", size=size) for symbol in blank.symbols)
        value = (
            "{}"
            if generic or kind.kind in ARRAYS or kind.kind != TypeKind.RECORD and kind.kind not in REFERENCES
            else Values(cursor).make(kind)
        )
        head = ""
        if value and kind.kind != TypeKind.INCOMPLETEARRAY:
            spelling = kind.spelling if libclang.class_prefix(cursor) and not generic else cursor.type.spelling
            head = _template_heads(cursor) + storage + declarator(spelling, _name(cursor))
            head += ";" if self.is_c else f" = {value};"
        return blank._replace(symbols=symbols, head=head, role="data")

    def function(self, cursor: Cursor, header: str, *, generic: bool = False, friend: bool = False) -> Definition:
        """`generic`: it is a template or a member of one. `friend`: its types were written in a class's scope."""
        cursor_kind = libclang.kind(cursor)
        is_structor = cursor_kind in (CursorKind.CONSTRUCTOR, CursorKind.DESTRUCTOR)
        names = (
            []
            if generic
            else [n for n in libclang.manglings(cursor) if n[:3] != "_ZT"]
            if is_structor
            else [cursor.mangled_name]
        )
        blank = self._blank(cursor, names, header)
        arguments = children(cursor, CursorKind.PARM_DECL) if generic else list(cursor.get_arguments())
        parameters = [
            (argument.spelling or f"arg{n}", argument.type.get_canonical() if friend else argument.type)
            for n, argument in enumerate(arguments, 1)
        ]
        result = cursor.result_type.get_canonical() if friend else cursor.result_type
        if any(is_incomplete(kind) for kind in (result, *(kind for _, kind in parameters))):
            return blank
        function_type = cursor.type.get_canonical()
        variadic = function_type.kind == TypeKind.FUNCTIONPROTO and function_type.is_function_variadic()
        listed = [declarator(kind.spelling, name) for name, kind in parameters] + ["..."] * variadic
        call = f"{_name(cursor)}({', '.join(listed) or ('void' if self.is_c else '')}){_qualifiers(cursor)}"
        if cursor_kind in _NO_RESULT:
            head = call
        elif not self.is_c and (_is_local_to_class(result.spelling, cursor) or "(" in result.spelling):
            head = f"auto {call} -> {result.spelling}"
        else:
            head = declarator(result.spelling, call)

        is_method = bool(libclang.class_prefix(cursor)) and not cursor.is_static_method()
        aborts = "noreturn" in libclang.pretty(cursor).lower() or "noreturn" in function_type.spelling
        failure: Failure | None = None
        value: str | None = ""
        if cursor_kind == CursorKind.CONSTRUCTOR and not generic:
            initializers = Values(cursor, parameters).initializers(cursor.semantic_parent.get_definition())
            if initializers is None:
                return blank
            head += f" : {', '.join(initializers)}" if initializers else ""
            failure = cxx_layout.constructor_failure(cursor.semantic_parent.type)
        elif not aborts:
            failure, value = self._result(cursor, result, "".join(names[:1]), len(parameters), is_method=is_method)
        role: Role = (
            "special" if is_structor or variadic or aborts or generic else "method" if is_method else "function"
        )
        return blank._replace(
            symbols=tuple(symbol._replace(failure=failure) for symbol in blank.symbols),
            head=_template_heads(cursor) + head,
            role=role,
            result="void" if is_structor else result.spelling,
            value=value or "",
            parameters=tuple(name for name, _ in parameters),
            aborts=aborts or value is None,
        )

    def _result(
        self, cursor: Cursor, result: Type, symbol: str, parameters: int, *, is_method: bool
    ) -> tuple[Failure | None, str | None]:
        kind, spelling = result.get_canonical(), result.spelling
        if kind.kind == TypeKind.VOID:
            return Failure(), ""
        if "type-parameter" in kind.spelling or kind.kind in (TypeKind.UNEXPOSED, TypeKind.DEPENDENT):
            return None, f"stubgen::make<{spelling}>()"
        if kind.kind == TypeKind.LVALUEREFERENCE and is_method:
            target = kind.get_pointee()
            same_class = target.get_declaration().canonical == cursor.semantic_parent.canonical
            if same_class and (target.is_const_qualified() or not cursor.is_const_method()):
                return Failure("self"), "*this"
        if kind.kind in (TypeKind.RECORD, *REFERENCES):
            value = f"({spelling}){{0}}" if self.is_c else Values(cursor).make(result, spelling)
            return cxx_layout.result_failure(kind), value
        if kind.kind in _OTHER_SCALARS:
            return None, f"({spelling}){{0}}" if self.is_c else "{}"
        is_pointer = kind.kind in (TypeKind.POINTER, TypeKind.NULLPTR)
        if kind.kind in (TypeKind.FLOAT, TypeKind.DOUBLE):
            return Failure(), "0"
        number = None if is_pointer else self.policy.status(_type_names(result))
        if number is None and kind.kind == TypeKind.ENUM:
            constants = {
                item.spelling: item.enum_value
                for item in children(kind.get_declaration(), CursorKind.ENUM_CONSTANT_DECL)
            }
            number = constants.get(failing_enumerator(list(constants)))
        failure = self.policy.scalar(symbol, number, is_pointer=is_pointer, parameters=parameters)
        if cursor.spelling == "what" and kind.spelling == "const char *":  # an exception's text is never null
            failure = Failure("explain")
        if is_pointer and failure.how == "value":
            return failure, "NULL" if self.is_c else "nullptr"
        if kind.kind == TypeKind.BOOL:
            return failure, "true" if failure.value else "false"
        cast = kind.kind == TypeKind.ENUM or (kind.kind != TypeKind.INT and not 0 <= failure.value < 128)
        return failure, scalar_expression(
            failure, spelling.removeprefix("const ") if not is_pointer else spelling, cast=cast
        )
