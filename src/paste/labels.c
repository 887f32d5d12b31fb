#include "paste/labels.h"

#include <string.h>

#include "base/map.h"
#include "base/text.h"
#include "model/machine.h"
#include "paste/paste.h"

#define BLANKS " \t"

// The patterns of pattern_match(). Several may follow each other on one line.
static const char *const prefixes[] = {
    ">",         "#-#-#T#:#:#@ ", "#-#-# #:#:#@ ",   "#/#/# #:#:#@ ", "#-# #:#:#@ ",
    "#:#:#@ ",   "% # #:#:#@ ",   "#-#-#T#:#:#@$",   "[#-#-#*]",      "[#/#/#*]",
    "[#:#:#*]",  "[~#.#]",        "[% % # #:#:# #]",
    "\\## #.# ",              // docker build
    "stdout F ", "stderr F ", // a container's log file
    "INFO ",     "INFO: ",        "[INFO]",          "DEBUG ",        "DEBUG: ",
    "[DEBUG]",   "[%.py:#]",      "(% pid=#) ",      "[#.#s]",        "I# #:#:#@ # %:#]",
};

// Each pattern captures the label. If the label is on a line above the output, the rest of that
// line is output too.
static const struct {
    LabelStyle style;
    const char *pattern;
} forms[] = {
    {LABELS_OF_LAUNCHER, "{%} | % | rc=# | (stdout)"},
    {LABELS_OF_LAUNCHER, "{%} | CHANGED"},
    {LABELS_OF_LAUNCHER, "{%} | SUCCESS"},
    {LABELS_OF_LAUNCHER, "{%} | FAILED"},
    {LABELS_OF_LAUNCHER, "{%} | UNREACHABLE"},
    {LABELS_OF_LAUNCHER, "ok: [{%}]"},
    {LABELS_OF_LAUNCHER, "changed: [{%}]"},
    {LABELS_OF_LAUNCHER, "fatal: [{%}]"},
    {LABELS_OF_LAUNCHER, "[#] #:#:# [%] %\\@{%}"},
    {LABELS_OF_LAUNCHER, "[#] #:#:# [%] {%}"},
    {LABELS_IN_FRAME, "==> {*} <==$"},
    {LABELS_IN_FRAME, "==* {%} ==*$"},
    {LABELS_IN_FRAME, "--* {%} --*$"},
    {LABELS_IN_FRAME, "\\#* {%} \\#*$"},
    {LABELS_IN_BRACKETS, "[#,{#}]<std%>:"}, // mpirun --tag-output
    {LABELS_IN_BRACKETS, "[{%}] out:"},
    {LABELS_IN_BRACKETS, "[{%}]:"},
    {LABELS_IN_BRACKETS, "[{*}]"},
    {LABELS_IN_BRACKETS, "(% pid=#, ip={%})"}, // Ray
    {LABELS_WITH_COLON, "{%}:"},
    {LABELS_WITH_COLON, "{%\\@%}:"},
    {LABELS_OF_LOGGER, "{%} |"},
    {LABELS_OF_LOGGER, "{%} %[#]:"},
    {LABELS_OF_LOGGER, "{%} kernel:"},
    {LABELS_AS_TITLE, "{%}$"},
    {LABELS_AS_TITLE, "{%}:$"},
    {LABELS_AS_TITLE, "\\#* {%}$"},
    {LABELS_AS_TITLE, "Host: {%}$"},
    {LABELS_AS_TITLE, "Hostname: {%}$"},
    {LABELS_AS_TITLE, "Node: {%}$"},
};

// Words that stand where a label would, but are a value's key or a program's name.
static bool is_key(const char *label)
{
    return glob_matches(
        "@(name|model|product|driver|version|os|nvrm|note|output|std@(out|err)|info|"
        "debug|*error|*warning|warn|srun|salloc|sbatch|slurmstepd|clush|pdsh@*|ssh|"
        "bash|sh|hostname|nvidia-smi)",
        label);
}

// Words that are usually keys, but that could also be a host's name.
static bool may_be_key(const char *label)
{
    bool is_gpu_index = str_starts(label, "GPU") && pattern_match("GPU~#$", label, NULL);
    bool is_variable = strchr(label, '_') && !strpbrk(label, "0123456789/");
    return is_gpu_index || is_variable ||
           glob_matches("@(gpu|gpus|card|graphics|hardware|system|cpu|python|pytorch|torch|nvidia*|"
                        "host|node|@(cuda|device|rocm|hip|vulkan)?([0-9]))",
                        label);
}

// A quick test: JSON, XML and table rows, which make up most of a large text, have no prefix.
static bool may_have_prefix(const char *line)
{
    return !strchr("{}\"]<|+\n", *line);
}

static const char *after_prefixes(const char *line)
{
    for (size_t i = 0; i < COUNT(prefixes);) {
        const char *start = line + strspn(line, " ");
        if (!may_have_prefix(start))
            break;
        const char *rest = pattern_match(prefixes[i], start, NULL);
        line = rest ? rest : line;
        i = rest ? 0 : i + 1;
    }
    return line;
}

const char *paste_without_prefixes(Arena *arena, const char *text)
{
    char *plain = arena_buffer(arena, strlen(text) + 1), *out = plain;
    for (const char *line = text, *next; *line; line = next) {
        next = str_next_line(line);
        line = after_prefixes(line);
        out = mempcpy(out, line, (size_t)(next - line));
    }
    *out = '\0';
    return plain;
}

// Where a label of LABELS_BY_EXAMPLE ends: at the `count`th `mark`. If `mark` is a space, `count`
// counts words.
typedef struct {
    char mark;
    size_t count;
} LabelEnd;

static bool ends_label(const char *at, char mark)
{
    return mark == ' ' ? !strchr(BLANKS, at[0]) && strchr(BLANKS "\n", at[1]) : *at == mark;
}

// A label must have a letter, since line numbers and times differ from line to line.
static LabelEnd label_end_by_example(const char *text)
{
    enum { MAX_MARKS = 3 };
    static const char *const examples[] = {"{*}| NVIDIA-SMI ",
                                           "{*}GPU #: *(UUID:", "{*}\\{\"schema\"",
                                           "{*}NVRM version:", "{*}Device #: \""};
    static const char *const words[] = {"NVIDIA-SMI ", "(UUID:", "{\"schema\"",
                                        "NVRM version:", "Device 0: \""};
    for (size_t i = 0; i < COUNT(examples); i++) {
        const char *line = strstr(text, words[i]);
        while (line && line > text && line[-1] != '\n')
            line--;
        Capture prefix;
        if (!line || !pattern_match(examples[i], line, &prefix))
            continue;
        while (prefix.length && strchr(BLANKS, line[prefix.length - 1]))
            prefix.length--;
        if (!prefix.length)
            break;
        char last = line[prefix.length - 1];
        LabelEnd end = {' ', 0};
        if (strchr(":>|,;])=", last))
            end.mark = last;
        for (size_t at = 0; at < prefix.length; at++)
            end.count += ends_label(line + at, end.mark);
        return end.count <= MAX_MARKS ? end : (LabelEnd){0};
    }
    return (LabelEnd){0};
}

static const char *match_example(LabelEnd end, const char *line, Capture *label)
{
    enum { MAX_LENGTH = 253 };
    bool has_letter = false;
    for (const char *at = line; *at && *at != '\n' && at < line + MAX_LENGTH; at++) {
        has_letter |= (*at | ' ') >= 'a' && (*at | ' ') <= 'z';
        if (!ends_label(at, end.mark) || --end.count)
            continue;
        *label = (Capture){line, (size_t)(at - line) + (strchr(" ])", end.mark) != NULL)};
        return has_letter ? at + 1 : NULL;
    }
    return NULL;
}

// clush -b and dshbak: a list of nodes between two rules.
static const char *match_between_rules(const char *line, Capture *label)
{
    if (!str_starts(line, "-----") || line[strspn(line, "-")] != '\n')
        return NULL;
    const char *list = str_next_line(line), *rule = str_next_line(list);
    *label = (Capture){list, strcspn(list, " \n")};
    const char *rest = list + label->length;
    bool is_alone = pattern_match("$", rest, NULL) || pattern_match(" (#)$", rest, NULL);
    return is_alone && str_starts(rule, "-----") ? strchrnul(rule, '\n') : NULL;
}

// What follows the label, or NULL if the line has none.
static const char *match_label(LabelStyle style, LabelEnd end, const char *line, Capture *label)
{
    if (style == LABELS_BY_EXAMPLE)
        return match_example(end, line, label);
    const char *rest = style == LABELS_IN_FRAME ? match_between_rules(line, label) : NULL;
    EACH_ROW (form, forms)
        if (!rest && form->style == style)
            rest = pattern_match(form->pattern, line, label);
    if (rest && style == LABELS_WITH_COLON && !strchr(" \n", *rest))
        return NULL;
    bool is_json = rest && (memchr(label->start, '"', label->length) || *label->start == '{');
    return label->length && !is_json ? rest : NULL;
}

typedef struct {
    Arena *arena;
    SplitText split;
    Map by_label; // a key maps to `no_part`
    LabelledText no_part;
    size_t paragraph;
} Splitter;

static LabelledText *part_called(Splitter *splitter, const char *label)
{
    Arena *arena = splitter->arena;
    LabelledText *part = map_get(&splitter->by_label, label);
    if (!part) {
        part = is_key(label) ? &splitter->no_part : NEW(arena, LabelledText);
        *part = (LabelledText){
            label, {.arena = arena}, splitter->paragraph, .may_be_key = may_be_key(label)};
        map_put(arena, &splitter->by_label, label, part);
        if (part != &splitter->no_part)
            PUSH(arena, &splitter->split.parts, part);
    }
    part->last_paragraph = splitter->paragraph;
    return part == &splitter->no_part ? NULL : part;
}

// srun breaks a long line anywhere, so the pieces of a saved machine are joined.
static void add_line(Text *text, const char *line)
{
    const char *end = strchrnul(line, '\n');
    bool is_continued = text->length && text->chars[text->length - 1] != '\n';
    text_add_bytes(text, line, (size_t)(end - line));
    bool is_whole = text->length >= 4 && str_equal(text->chars + text->length - 4, "]}]}");
    if (is_whole || !(is_continued || str_starts(line, "{\"")))
        text_add_bytes(text, "\n", 1);
}

// Ansible quotes an output of several lines as one.
static void unescape_line_ends(Text *text)
{
    for (char *at = text->chars; at && (at = strstr(at, "\\n"));)
        memcpy(at, " \n", 2); // NOLINT(bugprone-not-null-terminated-result)
}

// A lone word is a title only if it has a digit, since prose is full of lone words.
static bool is_title(const char *label)
{
    return strpbrk(label, "0123456789") && !strspn(label, "0123456789-.");
}

SplitText paste_split(Arena *arena, const char *text, LabelStyle style)
{
    Splitter splitter = {arena, {.unlabelled.arena = arena}};
    LabelEnd end = {0};
    if (style == LABELS_OF_LOGGER || style == LABELS_BY_EXAMPLE)
        end = label_end_by_example(text);
    // In "n1 | NVIDIA-SMI", the bar is the table's own.
    if (style == LABELS_BY_EXAMPLE ? !end.count : end.mark == ' ' && end.count == 1)
        return splitter.split;
    bool is_above = style <= LABELS_IN_FRAME || style == LABELS_AS_TITLE;
    LabelledText *part = NULL;
    const char *unlabelled = text; // copied only once a label is found
    for (const char *line = text; *line && splitter.split.parts.count <= MAX_MACHINES;) {
        const char *start = line + strspn(line, BLANKS);
        splitter.paragraph += *start == '\n' || str_starts(start, "```");
        Capture found = {0};
        const char *rest = may_have_prefix(start) ? match_label(style, end, start, &found) : NULL;
        const char *label = rest ? str_slice(arena, found.start, found.length) : NULL;
        LabelledText *own = label && (style != LABELS_AS_TITLE || is_title(label))
                                ? part_called(&splitter, label)
                                : NULL;
        part = own || !is_above ? own : part;
        const char *next = str_next_line(own ? rest : line);
        if (part) {
            text_add_bytes(&splitter.split.unlabelled, unlabelled, (size_t)(line - unlabelled));
            add_line(&part->text, own ? rest + (*rest == ' ') : line);
            unlabelled = next;
        }
        line = next;
    }
    if (splitter.split.parts.count)
        text_add_bytes(&splitter.split.unlabelled, unlabelled, strlen(unlabelled));
    EACH (each, &splitter.split.parts)
        if (style == LABELS_OF_LAUNCHER)
            unescape_line_ends(&(*each)->text);
    return splitter.split;
}

static const char *last_task(Arena *arena, const char *line)
{
    Capture tasks;
    if (!pattern_match("srun: *: task* {*}:", line, &tasks))
        return NULL;
    const char *end = tasks.start + tasks.length, *digits = end;
    while (digits > tasks.start && strchr("0123456789", digits[-1]))
        digits--;
    return str_slice(arena, digits, (size_t)(end - digits));
}

LaunchFailures paste_launch_failures(Arena *arena, const char *text)
{
    static const char *const notices[] = {
        "srun: error: {*}: task",
        "pdsh\\@%: {%}: ",
        "clush: {*} (#): ",
        "clush: {*}: ",
        "ssh: connect to host {%} port ",
        "ssh: Could not resolve hostname {%}:",
    };
    LaunchFailures failures = {0};
    for (const char *line = text; *line && failures.count < MAX_MACHINES;
         line = str_next_line(line))
        EACH_ROW (notice, notices) {
            Capture hosts;
            if (*line != **notice || !pattern_match(*notice, line, &hosts) ||
                memchr(hosts.start, ' ', hosts.length))
                continue;
            PUSH(arena, &failures,
                 {str_slice(arena, hosts.start, hosts.length), last_task(arena, line),
                  str_slice(arena, line, strcspn(line, "\n"))});
            break;
        }
    return failures;
}
