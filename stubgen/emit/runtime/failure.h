/* How a call fails without a header at hand. The stubs written in assembly and the embedded loader share this. */
#ifndef STUBGEN_FAILURE_H
#define STUBGEN_FAILURE_H

#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <errno.h>
#include <link.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define HIDDEN __attribute__((visibility("hidden")))
#define NO_SAFE_RESULT "has no result that is safe to return, and aborts the program"

/* The ELF note by which a file of stubgen's is known. Its type is 1 if all of the file's code is generated. */
#define NOTE(kind, type) \
    __asm__(".pushsection .note.stubgen, \"a\", %note\n.balign 4\n.long 8, 5, " #type "\n" \
            ".asciz \"stubgen\"\n.asciz \"" kind "\"\n.balign 4\n.popsection")

enum how { ABORT, VALUE, MEMORY, FLOATS, OBJECT, REFERENCE, SELF, STRING, STRING_REFERENCE, EXPLAIN };

/* The assembly has one of these for each function. */
struct function {
    intptr_t value; /* the result, a size in bytes, or a C++ ABI */
    const char *name;
    void *kept;           /* what a reference points to */
    void *real, *library; /* in the embedded loader */
    unsigned char how;
    signed char clears;
    char seen;
};

/* The registers as the caller left them. */
struct registers {
    void *result_slot;
    const void *caller;
    void *arguments[6];
};

/* Either the call's result, or a function to pass the call on to. */
struct answer {
    intptr_t value;
    void *target;
};

/* The loaded file that holds an address. */
struct module {
    uintptr_t address;
    const char *path;
    const char *note; /* "stub" or "fake", if stubgen made the file */
    int generated;    /* it holds no code but stubgen's generated bodies */
};

static inline int examine_module(struct dl_phdr_info *info, size_t size, void *data) {
    struct module *module = data;
    const ElfW(Phdr) *segment, *end = info->dlpi_phdr + info->dlpi_phnum;
    (void)size;
    for (segment = info->dlpi_phdr; segment < end; segment++)
        if (segment->p_type == PT_LOAD && module->address - info->dlpi_addr - segment->p_vaddr < segment->p_memsz)
            break;
    if (segment == end)
        return 0;
    module->path = info->dlpi_name;
    for (segment = info->dlpi_phdr; segment < end; segment++) {
        const char *notes = (const char *)(info->dlpi_addr + segment->p_vaddr);
        const char *owner = segment->p_type == PT_NOTE ? memmem(notes, segment->p_memsz, "stubgen", 8) : NULL;
        if (owner) {
            module->note = owner + 8;
            module->generated = owner[-4] == 1;
        }
    }
    return 1;
}

static inline struct module module_of(const void *address) {
    struct module module = {(uintptr_t)address, "", NULL, 0};
    dl_iterate_phdr(examine_module, &module);
    return module;
}

/* One write, so that the lines of several threads do not mix. */
static inline void say(const char *text) {
    char line[8192];
    int length = snprintf(line, sizeof line, "stubgen: %.8000s\n", text);
    if (write(STDERR_FILENO, line, (size_t)length) < 0)
        return;
}

__attribute__((noreturn)) static inline void die(const char *text) {
    say(text);
    abort();
}

/* What STUBGEN_ON_CALL asks for. A word that it does not know must not silence anything. */
static inline void announce(const char *text) {
    const char *choice = getenv("STUBGEN_ON_CALL");
    if (choice && !strcmp(choice, "abort"))
        die(text);
    if (!choice || strcmp(choice, "quiet"))
        say(text);
}

static inline void empty_string(void **string, intptr_t abi) {
    /* The old ABI's strings share a counted buffer. This count never reaches 0, so nothing frees it. */
    static struct { size_t length, capacity; int users; _Alignas(8) char text[8]; } shared = {0, 0, 1 << 30, ""};
    if (abi)
        memset(string, 0, 4 * sizeof *string);
    string[0] = abi ? (void *)&string[2] : (void *)shared.text;
}

static inline void *kept(struct function *function) {
    void *found = NULL, *fresh = __atomic_load_n(&function->kept, __ATOMIC_ACQUIRE);
    if (fresh)
        return fresh;
    fresh = calloc(1, (size_t)function->value + 32);
    if (fresh && function->how == STRING_REFERENCE)
        empty_string(fresh, function->value);
    if (__atomic_compare_exchange_n(&function->kept, &found, fresh, 0, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
        return fresh;
    free(fresh);
    return found;
}

static inline intptr_t failure_value(struct function *function, const struct registers *in, const char *explanation) {
    if (function->clears >= 0 && in->arguments[function->clears])
        memset(in->arguments[function->clears], 0, sizeof(uint32_t));
    switch (function->how) {
    case FLOATS:
#ifdef __aarch64__
        return 0;
#endif
    case MEMORY:
        return (intptr_t)memset(in->result_slot, 0, (size_t)function->value);
    case OBJECT:
        return (intptr_t)memset(in->arguments[0], 0, (size_t)function->value);
    case SELF:
        return (intptr_t)in->arguments[0];
    case STRING:
        empty_string(in->result_slot, function->value);
        return (intptr_t)in->result_slot;
    case REFERENCE:
    case STRING_REFERENCE:
        return (intptr_t)kept(function);
    case EXPLAIN:
        return (intptr_t)explanation;
    default:
        return function->value;
    }
}

#endif
