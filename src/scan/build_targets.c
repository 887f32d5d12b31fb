// Reads the targets that variables and build scripts give nvcc.
#include <ctype.h>

#include "base/text.h"
#include "formats/formats.h"
#include "io/files.h"
#include "io/host.h"
#include "scan/build_project.h"

#define CMAKE_LIST "CMAKE_CUDA_ARCHITECTURES"
#define PUNCTUATION " \t\r\n\"'=,;:()[]{}$\\"

enum { MAX_NAMED_TARGETS = 1024 };

// Adds a copy of `like` with the target that `word` names, if it names one.
static void add_named(Arena *arena, const char *word, Dialect dialect, NamedTarget like,
                      NamedTargets *named)
{
    Targets targets = {0};
    if (named->count >= MAX_NAMED_TARGETS || arch_list_parse(arena, word, dialect, &targets) ||
        !targets.count)
        return;
    like.target = targets.items[0];
    like.target.kind = CODE_CUBIN;
    PUSH(arena, named, like);
}

// Each sm_70 or compute_70 in nvcc's flags.
static void add_spelled_targets(Arena *arena, const char *text, NamedTarget like,
                                NamedTargets *named)
{
    Strings words = str_split(arena, text, PUNCTUATION);
    EACH (word, &words)
        if (str_starts(*word, "sm_") || str_starts(*word, "compute_"))
            add_named(arena, *word, DIALECT_NVCC, like, named);
}

// Whether the script may choose among the targets that it names.
static bool has_condition(const Strings *words)
{
    EACH (word, words)
        if (glob_matches("@(if|if?(n)@(eq|def)|filter*|shell|function|macro)", *word))
            return true;
    return false;
}

// Reads each set(CMAKE_CUDA_ARCHITECTURES ...). It is known to be the build's list only if it is
// outside every block and is the script's only mention of architectures.
static void read_cmake_lists(Arena *arena, const char *script, const char *code,
                             BuildProject *project)
{
    Strings commands = str_split(arena, code, ")");
    int depth = 0, mentions = 0;
    EACH (command, &commands) {
        Strings words = str_split(arena, *command, " \t\r\n\";(");
        if (!words.count)
            continue;
        depth += glob_matches("@(if|function|macro)", words.items[0]) -
                 glob_matches("end@(if|function|macro)", words.items[0]);
        mentions += strstr(*command, "CUDA_ARCHITECTURES") != NULL;
        if (words.count < 3 || !glob_matches("set", words.items[0]) ||
            !str_equal(words.items[1], CMAKE_LIST))
            continue;
        Strings values = {words.items + 2, words.count - 2};
        bool is_plain = depth == 0;
        EACH (value, &values) {
            is_plain &= isdigit((unsigned char)**value) || str_equal(*value, "native");
            add_named(arena, *value, DIALECT_CMAKE, (NamedTarget){.where = script},
                      &project->named);
        }
        project->cmake_targets = is_plain ? str_join(arena, &values, ";") : NULL;
    }
    if (mentions != 1)
        project->cmake_targets = NULL;
    if (project->cmake_targets)
        project->named.count = 0;
}

void read_script_targets(Arena *arena, const char *script, const char *code, BuildProject *project)
{
    if (project->builder == BUILDER_CMAKE)
        read_cmake_lists(arena, script, code, project);
    Strings words = str_split(arena, code, PUNCTUATION);
    add_spelled_targets(arena, code,
                        (NamedTarget){.where = script, .is_sure = !has_condition(&words)},
                        &project->named);
}

static bool has_target(const Targets *targets, Target wanted)
{
    EACH (target, targets)
        if (target->arch == wanted.arch && target->suffix == wanted.suffix)
            return true;
    return !targets->count;
}

static void read_items(Arena *arena, const char *text, Dialect dialect, TargetList *list)
{
    list->text = text;
    Strings items = str_split(arena, text, dialect == DIALECT_CMAKE ? ";" : "; ");
    EACH (item, &items) {
        Targets targets = {0};
        // gpuvet's reader takes 86 and 8.6 alike, but each tool takes only its own spelling.
        bool is_number = **item >= '0' && **item <= '9';
        bool is_refused = arch_list_parse(arena, *item, dialect, &targets) ||
                          strpbrk(*item, ", ") || str_starts(*item, "sm") ||
                          (is_number && !strchr(*item, '.') == (dialect == DIALECT_PYTORCH));
        EACH (target, &targets) {
            is_refused |= !has_target(&list->known, *target);
            targets_add(arena, &list->targets, *target);
        }
        if (is_refused && !list->refused)
            list->refused = *item;
    }
    // torch splits at each separator, and refuses the empty item of "8.0; 9.0" or "9.0;".
    size_t separators = 0;
    for (const char *at = text; (at = strpbrk(at, "; ")); at++)
        separators++;
    if (dialect == DIALECT_PYTORCH && separators >= items.count && !list->refused)
        list->refused = "";
}

TargetList *target_list_read(FileCache *files, const char *variable, Dialect dialect, Targets known,
                             const BuildProject *project)
{
    Arena *arena = files->arena;
    const char *text =
        variable && !project->ignores_list ? host_variable(files->host, variable) : NULL;
    TargetList *list = arena_copy(arena, &(TargetList){variable, .known = known}, sizeof *list);
    // /dev/nvidiactl proves nothing: libcuda makes that node even where there is no GPU.
    list->has_local_gpu = host_list(arena, files->host, "/proc/driver/nvidia/gpus", "*").count ||
                          host_list(arena, files->host, "/dev", "dxg").count;
    EACH (named, &project->named)
        PUSH(arena, &list->named, *named);
    const char *const flags[] = {"NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS",
                                 dialect == DIALECT_CMAKE ? "CUDAFLAGS" : NULL};
    EACH_ROW (name, flags)
        if (*name && host_variable(files->host, *name))
            add_spelled_targets(arena, host_variable(files->host, *name),
                                (NamedTarget){.where = *name, .is_sure = true}, &list->named);
    if (project->cmake_targets) {
        text = project->cmake_targets;
        list->variable = CMAKE_LIST;
        list->script = "CMakeLists.txt";
    }
    list->asks_for_local = dialect == DIALECT_CMAKE && str_equal(text, "native");
    if (!text || !*text || is_open_ended_list(text))
        return list;
    read_items(arena, text, dialect, list);
    return list;
}
