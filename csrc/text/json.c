/* A line is walked once for each field, and checked in full each time. No step passes a line end,
 * and none writes more than it has read. */
#include <string.h>

#include "htkrimp.h"

#define DEEPEST 200

typedef struct {
    const char *at;
    char *out;
    htk_json_kind kind;
    int optional;
    htk_json_fault fault;
} walk;

static int fail(walk *walk, htk_json_fault fault) {
    walk->fault = fault;
    return 0;
}

static inline char peek(walk *walk) {
    while (*walk->at == ' ' || *walk->at == '\t') walk->at++;
    return *walk->at;
}

static inline int take(walk *walk, char byte) {
    if (peek(walk) != byte) return 0;
    walk->at++;
    return 1;
}

static int take_word(walk *walk, const char *word) {
    size_t size = 0;
    while (word[size] && walk->at[size] == word[size]) size++;
    if (!word[size]) walk->at += size;
    return !word[size];
}

static int take_digits(walk *walk) {
    const char *first = walk->at;
    while ((uint8_t)(*walk->at - '0') < 10) walk->at++;
    return walk->at > first;
}

static int take_number(walk *walk) {
    take_word(walk, "-");
    if (!take_word(walk, "0") && !take_digits(walk)) return 0;
    if (take_word(walk, ".") && !take_digits(walk)) return 0;
    if ((*walk->at | 32) != 'e') return 1;
    walk->at += walk->at[1] == '+' || walk->at[1] == '-' ? 2 : 1;
    return take_digits(walk);
}

/* Returns the code of the \uXXXX at `at`, or -1. */
static int32_t code_unit(const char *at) {
    if (at[0] != '\\' || at[1] != 'u') return -1;
    int32_t code = 0;
    for (int i = 2; i < 6; i++) {
        uint8_t digit = (uint8_t)(at[i] - '0'), letter = (uint8_t)((at[i] | 32) - 'a');
        if (digit > 9 && letter > 5) return -1;
        code = 16 * code + (digit > 9 ? letter + 10 : digit);
    }
    return code;
}

static int32_t take_escape(walk *walk) {
    static const char letters[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";
    if (take_word(walk, "\\r\\n")) return '\n';
    const char *letter = memchr(letters, walk->at[1], sizeof letters - 1);
    int32_t code = letter ? meanings[letter - letters] : code_unit(walk->at), low;
    if (code < 0) return -1;
    walk->at += letter ? 2 : 6;
    if (code >> 10 == 0xD800 >> 10 && (low = code_unit(walk->at)) >= 0xDC00 && low < 0xE000) {
        walk->at += 6;
        code = 0x10000 + (code - 0xD800) * 1024 + low - 0xDC00;
    }
    return code;
}

/* Writes a code point as UTF-8. What would part our lines or cells becomes a space. */
static char *put_code(char *out, int32_t code) {
    static const uint8_t marks[] = {0, 0xC0, 0xE0, 0xF0};
    if (code == '\n' || code == '\r' || code == HTK_JOINT || code == HTK_STEP) code = ' ';
    int more = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
    *out++ = (char)(marks[more] | code >> 6 * more);
    while (more--) *out++ = (char)(0x80 | (code >> 6 * more & 63));
    return out;
}

/* Copies a string whose opening quote has been taken. */
static inline int copy_string(walk *walk) {
    for (;;) {
        const char *at = walk->at;
        char *out = walk->out, byte;
        for (; (uint8_t)(byte = *at) >= ' ' && byte != '"' && byte != '\\'; at++) *out++ = byte;
        walk->at = byte == '"' ? at + 1 : at;
        walk->out = out;
        if (byte != '\\') return byte == '"';
        int32_t code = take_escape(walk);
        if (code < 0) return 0;
        walk->out = put_code(out, code);
    }
}

static inline int copy_scalar(walk *walk) {
    if (take(walk, '"')) return copy_string(walk);
    const char *first = walk->at;
    if ((uint8_t)(*first - '0') > 9 && (take_word(walk, "null") || take_word(walk, "NaN")))
        return 1;
    if (take_word(walk, "Infinity") || take_word(walk, "-Infinity")) {
        if (walk->kind == HTK_JSON_ITEMS) return 1;
    } else if (!take_word(walk, "true") && !take_word(walk, "false") && !take_number(walk)) {
        return 0;
    }
    while (first < walk->at) *walk->out++ = *first++;
    return 1;
}

static int walk_value(walk *walk, const char *path, int depth, int in_list);

/* Returns what is left of `path` after this key, or NULL if it leads elsewhere. A key may hold
 * dots. */
static const char *past_key(const char *path, const char *key, size_t size) {
    for (size_t i = 0; i < size; i++)
        if (!path[i] || path[i] != key[i]) return NULL;
    return !path[size] ? path + size : path[size] == '.' ? path + size + 1 : NULL;
}

static int walk_object(walk *walk, const char *path, int depth, int in_list) {
    if (path && !*path) return fail(walk, HTK_JSON_NESTED);
    char *const start = walk->out;
    int found = 0;
    if (take(walk, '}')) return !path || walk->optional || fail(walk, HTK_JSON_MISSING);
    do {
        char *key = walk->out;
        if (!take(walk, '"') || !copy_string(walk) || !take(walk, ':')) return 0;
        const char *rest = path ? past_key(path, key, (size_t)(walk->out - key)) : NULL;
        /* Beside a key such as "event.id", the text under "event" is not on the way. */
        if (rest && *rest && !strchr("{[n", peek(walk))) rest = NULL;
        walk->out = rest ? start : key; /* Of two equal keys, the last counts. */
        found |= rest != NULL;
        if (!walk_value(walk, rest, depth, in_list)) return 0;
    } while (take(walk, ','));
    return take(walk, '}') && (!path || found || walk->optional || fail(walk, HTK_JSON_MISSING));
}

static int walk_list(walk *walk, const char *path, int depth, int in_list) {
    int allowed = walk->kind == HTK_JSON_ITEMS ? in_list < 2 || (path && *path)
                                               : walk->kind == HTK_JSON_STEPPED && !in_list;
    if (path && !allowed) return fail(walk, HTK_JSON_NESTED);
    if (take(walk, ']')) return 1;
    const char between = walk->kind == HTK_JSON_ITEMS ? HTK_JOINT : HTK_STEP;
    for (;;) {
        int wanted = path && !*path && (peek(walk) | 32) != '{'; /* This rules out '[' too. */
        if (wanted ? !copy_scalar(walk) : !walk_value(walk, path, depth, path && *path ? 1 : 2))
            return 0;
        if (!take(walk, ',')) return take(walk, ']');
        if (path) *walk->out++ = between;
    }
}

/* Copies what `path` leads to, or nothing if it is NULL. `in_list` is 1 below a list of objects,
 * and 2 in a list of values. */
static int walk_value(walk *walk, const char *path, int depth, int in_list) {
    char first = peek(walk), *start = walk->out;
    if (first == '{' || first == '[') {
        walk->at++;
        return depth < DEEPEST &&
               (first == '{' ? walk_object : walk_list)(walk, path, depth + 1, in_list);
    }
    if (!copy_scalar(walk)) return 0;
    if (path && !*path) return 1;
    walk->out = start;
    return !path || first == 'n' || walk->optional || fail(walk, HTK_JSON_MISSING);
}

static int at_line_end(walk *walk) { return peek(walk) == '\n' || *walk->at == '\r'; }

static int walk_line(walk *walk, const htk_json_plan *plan, size_t *field) {
    const char *line = walk->at, *path = plan->fields;
    for (*field = 0; *field < plan->count; ++*field, path += strlen(path) + 1) {
        walk->at = line;
        walk->kind = (htk_json_kind)*path++;
        walk->fault = HTK_JSON_INVALID;
        int alike = *line == (*path ? '{' : '[');
        if (!walk_value(walk, alike ? path : NULL, 0, 0) || !at_line_end(walk)) return 0;
        if (!alike) return fail(walk, HTK_JSON_UNLIKE);
        *walk->out++ = HTK_JOINT;
    }
    return 1;
}

void htk_json_rewrite(const htk_json_plan *plan, const char *text, size_t size, char *out,
                      htk_json_report *report) {
    const char *end = text + size;
    walk walk = {text, out, HTK_JSON_SINGLE, plan->optional, HTK_JSON_FINE};
    memset(report, 0, sizeof *report);
    for (; walk.at < end; report->lines++) {
        char *row = walk.out;
        if (!at_line_end(&walk) && !walk_line(&walk, plan, &report->field)) {
            if (!plan->skip_bad_rows) {
                report->fault = walk.fault;
                return;
            }
            while (!at_line_end(&walk)) walk.at++;
            *row = '?'; /* A line with no joint is bad. */
            walk.out = row + 1;
        }
        walk.at += *walk.at == '\r' && walk.at + 1 < end && walk.at[1] == '\n' ? 2 : 1;
        *walk.out++ = '\n';
        report->written = (size_t)(walk.out - out);
    }
}
