// Lists of targets, as build tools spell them.
#include <string.h>

#include "base/text.h"
#include "formats/formats.h"
#include "model/build.h"
#include "tables/amd_archs.h"
#include "tables/archs.h"

#define SEPARATORS " \t\r\n,;[]'\"\\"

enum { FIRST_WITH_A = 90, FIRST_WITH_F = 100, LONGEST_WORD = 24 };

typedef struct {
    Arena *arena;
    Dialect dialect;
    Targets *targets;
    bool is_all_dotted, has_amd_target;
    Target last; // the target that a separate "+PTX" applies to
} Reader;

static bool matches(const char *word, const char *glob)
{
    return strlen(word) <= LONGEST_WORD && safe_fnmatch(glob, word, FNM_EXTMATCH) == 0;
}

static const Error *not_a_target(const Reader *reader, const char *word)
{
    const char *why =
        is_open_ended_list(word)
            ? "depends on the toolkit or the machine; list the targets, or give --from"
        : str_starts(word, "gfx")
            ? "is not an AMD target; write gfx90a, gfx90a:xnack- or gfx11-generic"
            : "is not a target; write 8.6, 8.6+PTX, 86-real, sm_86 or compute_86";
    return error_new(reader->arena, ERROR_USAGE, "'%s' %s", word, why);
}

static const Error *add(Reader *reader, Target target, bool cubin, bool ptx)
{
    Arena *arena = reader->arena;
    if (arch_vendor(target.arch) == VENDOR_AMD)
        return error_new(arena, ERROR_USAGE, "nvcc has no target %s", target_name(arena, target));
    target.kind = CODE_CUBIN;
    if ((!arch_info(target.arch) && !arch_may_be_new(target.arch)) ||
        (target.suffix && target.arch < (target.suffix == 'a' ? FIRST_WITH_A : FIRST_WITH_F)))
        return error_new(arena, ERROR_USAGE, "there is no target %s", target_name(arena, target));
    if (reader->dialect == DIALECT_PADDLE)
        target.suffix = '\0';
    if (cubin)
        targets_add(arena, reader->targets, target);
    target.kind = CODE_PTX;
    if (ptx)
        targets_add(arena, reader->targets, target);
    reader->last = target;
    return NULL;
}

// nvcc's -arch=sm_90a also stores plain compute_90 PTX.
static const Error *add_shorthand(Reader *reader, Target target)
{
    TRY(add(reader, target, target.kind == CODE_CUBIN, true));
    bool adds_plain = target.suffix && target.kind == CODE_CUBIN;
    target.suffix = '\0';
    return adds_plain ? add(reader, target, false, true) : NULL;
}

// "86", "8.6", "9.0a+ptx", "86-real" or "8.6(8.0)".
static const Error *read_number(Reader *reader, const char *word)
{
    size_t dot = strspn(word, "0123456789");
    bool is_dotted = word[dot] == '.' && strspn(word + dot + 1, "0123456789") == 1;
    Target target = {0};
    const char *rest = target_scan_arch(
        is_dotted ? str_format(reader->arena, "%.*s%s", (int)dot, word, word + dot + 1) : word,
        &target);
    if (!rest || !matches(rest, "?([(]+([0-9.af])[)])?(+ptx|-real|-virtual)"))
        return not_a_target(reader, word);
    if (str_ends(rest, "-virtual") || str_ends(rest, "-real"))
        return add(reader, target, str_ends(rest, "-real"), str_ends(rest, "-virtual"));
    if (reader->dialect == DIALECT_NVCC)
        return add_shorthand(reader, target);
    return add(reader, target, true,
               str_ends(rest, "+ptx") || reader->dialect == DIALECT_CMAKE ||
                   (reader->dialect == DIALECT_TENSORFLOW && !reader->is_all_dotted));
}

static const Error *add_amd(Reader *reader, Target target, const char *word)
{
    bool is_generic = gfx_step(target.arch) == GFX_ANY;
    if (target.kind == CODE_GFX && !is_generic && !amd_arch(target.arch) &&
        !amd_arch_may_be_new(target.arch))
        return not_a_target(reader, word);
    targets_add(reader->arena, reader->targets, target);
    reader->has_amd_target = true;
    return NULL;
}

static const Error *read_word(Reader *reader, const char *word)
{
    Target target;
    if (target_parse(word, &target) && arch_vendor(target.arch) == VENDOR_AMD)
        return add_amd(reader, target, word);
    if (str_equal(word, "+ptx") && reader->last.arch)
        return add(reader, reader->last, false, true);
    if (target_parse(word, &target))
        return add(reader, target,
                   target.kind == CODE_CUBIN || reader->dialect == DIALECT_TENSORFLOW,
                   target.kind == CODE_PTX);
    const char *list = generation_list(word, reader->dialect);
    if (!list)
        return read_number(reader, word);
    Strings numbers = str_split(reader->arena, list, " ");
    EACH (number, &numbers)
        TRY(read_number(reader, *number));
    return NULL;
}

static const Error *read_nvcc_flags(Reader *reader, const char *text)
{
    Strings words = str_split(reader->arena, text, SEPARATORS "=");
    bool has_code_flag = strings_contain(&words, "-code") || strings_contain(&words, "--gpu-code");
    enum { SHORTHAND, STORED, NOT_STORED } role = SHORTHAND;
    EACH (word, &words) {
        Target target;
        if (matches(*word, "@(-gencode|--generate-code|arch)"))
            role = NOT_STORED;
        else if (matches(*word, "@(code|-code|--gpu-code)"))
            role = STORED;
        else if (matches(*word, "@(-arch|--gpu-architecture)"))
            role = has_code_flag ? NOT_STORED : SHORTHAND;
        else if (role == SHORTHAND)
            TRY(target_parse(*word, &target) ? add_shorthand(reader, target)
                                             : read_number(reader, *word));
        else if (!target_parse(*word, &target))
            return not_a_target(reader, *word);
        else if (role == STORED)
            TRY(add(reader, target, target.kind == CODE_CUBIN, target.kind == CODE_PTX));
    }
    return NULL;
}

static const Error *read_list(Reader *reader, const char *text)
{
    Strings words = str_split(reader->arena, text, SEPARATORS);
    EACH (word, &words) // hipcc's flags
        if (safe_fnmatch("--@(offload-arch|amdgpu-target)=*", *word, FNM_EXTMATCH) == 0)
            *word = strchr(*word, '=') + 1;
    const char *last_as_text = "";
    reader->is_all_dotted = true;
    EACH (word, &words) {
        reader->is_all_dotted &= matches(*word, "+([0-9]).[0-9]?([af])");
        last_as_text = strcmp(*word, last_as_text) > 0 ? *word : last_as_text;
    }
    EACH (word, &words) {
        TRY(read_word(reader, *word));
        if (reader->dialect == DIALECT_TENSORFLOW && reader->is_all_dotted && *word == last_as_text)
            TRY(add(reader, reader->last, false, true));
    }
    return NULL;
}

const Error *arch_list_parse(Arena *arena, const char *text, Dialect dialect, Targets *targets)
{
    text = str_lower(arena, str_trim(arena, text));
    if (str_equal(text, "none"))
        return NULL;
    if (!strstr(text, "--offload-arch") && (strstr(text, "code") || strstr(text, "-arch")))
        dialect = DIALECT_NVCC;
    else if (dialect == DIALECT_ANY && (strstr(text, "-real") || strstr(text, "-virtual")))
        dialect = DIALECT_CMAKE;
    Reader reader = {.arena = arena, .dialect = dialect, .targets = targets};
    TRY(dialect == DIALECT_NVCC ? read_nvcc_flags(&reader, text) : read_list(&reader, text));
    return reader.last.arch || reader.has_amd_target
               ? NULL
               : error_new(arena, ERROR_USAGE,
                           "the list names no target; write 'none' to mean that");
}
