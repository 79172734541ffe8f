/* STUBGEN_TRACE and STUBGEN_FAIL. Both are read once, when the fake is loaded. */
#include "runtime/failure.h"

#include <fcntl.h>
#include <math.h>
#include <stdarg.h>
#include <sys/syscall.h>

#include "stubgen_fake.h"
#include "stubgen_watch.h"

NOTE("fake", 2);

HIDDEN extern const struct stubgen_known stubgen_known[];

struct rule {
    const char *name;
    unsigned long long call, calls; /* which call fails (0: all do), and how many there have been */
    long long code;
    struct rule *next;
};

int stubgen_watching;
static struct rule *rules;
static char *trace; /* its absolute path */

__attribute__((noreturn)) static void refuse(const char *variable, const char *what, const char *cause) {
    char line[8000];
    snprintf(line, sizeof line, "error: %s: %.4000s: %s", variable, what, cause);
    say(line);
    _exit(2);
}

static void check_rule(const char *name, long long code) {
    const struct stubgen_known *known = stubgen_known;
    while (known->name && strcmp(known->name, name))
        known++;
    if (!known->name)
        refuse("STUBGEN_FAIL", name, "the fake has no function of this name");
    if (known->result == STUBGEN_ZERO_IS_SUCCESS && !(uint32_t)code)
        refuse("STUBGEN_FAIL", name, "this code would mean success");
    if (known->result == STUBGEN_CANNOT_FAIL)
        refuse("STUBGEN_FAIL", name, "it cannot be failed: it is variadic, or returns no number or pointer");
}

/* Reads NAME[:CALL]=CODE from the start of the text, and returns what follows. A C++ name can hold : and , too. */
static const char *read_rule(const char *text, struct rule *rule) {
    const char *form = "write NAME=CODE or NAME:CALL=CODE, with commas between several, and count calls from 1";
    char *equals = strchr(text, '=');
    while (equals && (equals[1] == '=' || equals[1] == ':')) /* as in operator==:2=1 */
        equals = strchr(equals + 1, '=');
    char *end = equals, *digits = equals;
    errno = 0;
    if (equals)
        rule->code = strtoll(equals + 1, &end, strncasecmp(equals + 1, "0x", 2) ? 10 : 16);
    if (!equals || end == equals + 1 || (*end && *end != ',') || errno)
        refuse("STUBGEN_FAIL", text, form);
    while (digits > text && digits[-1] >= '0' && digits[-1] <= '9')
        digits--;
    if (digits > text && digits[-1] == ':') {
        if (!(rule->call = strtoull(digits, NULL, 10)))
            refuse("STUBGEN_FAIL", text, form);
        equals = digits - 1;
    }
    check_rule(rule->name = strndup(text, (size_t)(equals - text)), rule->code);
    return end + strspn(end, ", ");
}

/* Opened for each line, because the program may close, and then reuse, any descriptor. */
static void append(const char *text, size_t length) {
    int file = open(trace, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    if (file < 0 || write(file, text, length) != (ssize_t)length)
        refuse("STUBGEN_TRACE", trace, strerror(errno));
    close(file);
}

__attribute__((constructor(101))) static void start(void) {
    const char *file = getenv("STUBGEN_TRACE"), *failures = getenv("STUBGEN_FAIL");
    char folder[4096];
    if (file && *file && asprintf(&trace, "%s%s", *file != '/' && getcwd(folder, 4000) ? strcat(folder, "/") : "", file) > 0)
        append("", 0);
    struct rule **last = &rules;
    for (const char *text = failures; text && *text; last = &(*last)->next)
        text = read_rule(text, *last = calloc(1, sizeof **last));
    stubgen_watching = trace || rules;
}

void stubgen_watch_message(const char *text) { stubgen_fake_set_message(text); }

int stubgen_watch_injects(struct stubgen_call *call, void *result, unsigned size, enum stubgen_kind kind) {
    for (struct rule *rule = rules; rule; rule = rule->next) {
        if (strcmp(rule->name, call->name))
            continue;
        unsigned long long count = __atomic_add_fetch(&rule->calls, 1, __ATOMIC_RELAXED);
        if (!call->injected && (!rule->call || rule->call == count)) {
            call->injected = 1;
            stubgen_fake_fail(call->name, (int)rule->code, "call %llu fails, as STUBGEN_FAIL asks", count);
            memset(result, 0, size);
            if (kind == STUBGEN_SIGNED || kind == STUBGEN_UNSIGNED)
                memcpy(result, &rule->code, size < sizeof rule->code ? size : sizeof rule->code);
        }
    }
    return call->injected;
}

static void print_text(FILE *line, const char *text) {
    fputc('"', line);
    for (; *text; text++)
        fprintf(line, *text == '"' || *text == '\\' ? "\\%c" : "%c", *text);
    fputc('"', line);
}

static void print_real(FILE *line, const void *address, unsigned size) {
    union { float f; double d; long double l; } value;
    char text[40];
    memcpy(&value, address, size);
    double number = size == sizeof value.f ? value.f : size == sizeof value.d ? value.d : (double)value.l;
    snprintf(text, sizeof text, isfinite(number) ? "%.17g" : "\"%g\"", number);
    if (strchr(text, ',')) /* the program's locale may have a decimal comma */
        *strchr(text, ',') = '.';
    fputs(text, line);
}

static void print_value(FILE *line, const void *address, unsigned size, enum stubgen_kind kind) {
    unsigned long long bits = 0;
    unsigned unused = size < sizeof bits ? 8 * (sizeof bits - size) : 0;
    memcpy(&bits, address, sizeof bits - unused / 8);
    if (kind == STUBGEN_REAL)
        print_real(line, address, size);
    else if (kind == STUBGEN_BOOL)
        fputs(bits ? "true" : "false", line);
    else if (kind == STUBGEN_SIGNED)
        fprintf(line, "%lld", (long long)(bits << unused) >> unused);
    else if (kind == STUBGEN_UNSIGNED)
        fprintf(line, "%llu", bits);
    else
        fprintf(line, kind == STUBGEN_POINTER && bits ? "\"0x%llx\"" : "null", bits);
}

/* One write for each line, so that threads and processes can share the file. */
void stubgen_watch_write(const struct stubgen_call *call) {
    char *text;
    size_t length;
    int saved = errno;
    FILE *line = trace ? open_memstream(&text, &length) : NULL;
    if (!line)
        return;
    fputs("{\"function\": ", line);
    print_text(line, call->name);
    fputs(", \"arguments\": {", line);
    const char *separator = "";
    for (const struct stubgen_value *value = call->arguments; value->name; value++) {
        if (value->kind != STUBGEN_OTHER) {
            fprintf(line, "%s\"%s\": ", separator, value->name);
            print_value(line, value->address, value->size, value->kind);
            separator = ", ";
        }
    }
    fputs("}, \"result\": ", line);
    print_value(line, call->result, call->result_size ? call->result_size : 1, call->result_kind);
    fprintf(line, ", \"thread\": %ld%s}\n", syscall(SYS_gettid), call->injected ? ", \"injected\": true" : "");
    fclose(line);
    append(text, length);
    free(text);
    errno = saved;
}
