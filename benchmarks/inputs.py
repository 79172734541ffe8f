"""Generated inputs, in the shape of CANN's operator headers."""

import random

_TYPES = [
    "const aclTensor *",
    "aclTensor *",
    "const aclIntArray *",
    "const aclScalar *",
    "int64_t ",
    "double ",
    "bool ",
]


def operator_headers(folder, headers, functions):
    """Each header has a licence, a guard, documentation, and its share of the functions."""
    chance = random.Random(headers)
    (folder / "aclnnop").mkdir(parents=True)
    for number in range(headers):
        lines = ["/*" + " * A line of a licence.\n" * 10 + " */", f"#ifndef OP_{number}", f"#define OP_{number}"]
        lines += ['#include "aclnn/aclnn_base.h"', "#ifdef __cplusplus", 'extern "C" {', "#endif"]
        for index in range(number, functions, headers):
            parameters = [f"{chance.choice(_TYPES)}argument{n}" for n in range(chance.randint(2, 8))]
            lines += ["/**" + " * @param what it means\n" * len(parameters) + " */"]
            lines += [f"aclnnStatus aclnnOperator{index}({', '.join(parameters)}, aclOpExecutor **executor);"]
        lines += ["#ifdef __cplusplus", "}", "#endif", "#endif", ""]
        (folder / f"aclnnop/aclnn_operator_{number}.h").write_text("\n".join(lines))
    return folder
