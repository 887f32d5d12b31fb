// Looks through a checkout for other lists of packages, for binaries, and for the framework that it
// imports.
#include <string.h>

#include "base/path.h"
#include "base/span.h"
#include "formats/formats.h"
#include "io/folder.h"
#include "locks/readers.h"

static bool is_hidden_or_environment(Arena *arena, const char *folder)
{
    return glob_matches("@(.*|node_modules|__pycache__)", path_name(folder)) ||
           has_file_at(arena, path_join(arena, folder, "pyvenv.cfg")) ||
           has_folder_at(arena, path_join(arena, folder, "conda-meta"));
}

// Whether a folder holds docs, tests or others' code, whose lists and imports are not the
// project's.
static bool is_auxiliary_folder(Arena *arena, const char *folder)
{
    return glob_matches("@(doc?(s)|test?(s|ing)|example?(s)|bench?(mark?(s))|third?([-_])party|"
                        "3rdparty|extern?(al)|"
                        "submodules|vendor|extensions|build|dist|ci|site-packages)",
                        path_name(folder)) ||
           is_hidden_or_environment(arena, folder);
}

static bool has_binary_below(Arena *arena, const char *folder, int depth, bool *has_cuda_source)
{
    static const char *const source_suffixes[] = {".py",  ".md",  ".rst", ".txt", ".json", ".yaml",
                                                  ".yml", ".h",   ".c",   ".cc",  ".cpp",  ".cu",
                                                  ".cuh", ".hpp", ".png", ".jpg"};
    SCRATCH(scratch, arena);
    Nodes nodes = {0};
    if (depth > FOLDER_MAX_DEPTH || folder_list(scratch, folder, &nodes))
        return false;
    EACH (node, &nodes) {
        *has_cuda_source |= str_ends(node->path, ".cu");
        bool is_source = false;
        EACH_ROW (suffix, source_suffixes)
            is_source |= node->kind != NODE_FOLDER && str_ends(node->path, *suffix);
        if (is_source)
            continue;
        SCRATCH(opened, scratch);
        Source file;
        if (node->kind == NODE_FOLDER) {
            if (!is_hidden_or_environment(opened, node->path) &&
                has_binary_below(opened, node->path, depth + 1, has_cuda_source))
                return true;
        } else if (!source_open(opened, opened, node->path, &file)) {
            FileType type = file_signature(opened, file, str_ends(node->path, ".ptx")).type;
            if (type >= FILE_ELF && type <= FILE_PTX)
                return true;
        }
    }
    return false;
}

FolderContents folder_contents(Arena *arena, const char *folder)
{
    FolderContents holdings = {0};
    holdings.has_binaries = has_binary_below(arena, folder, 0, &holdings.has_cuda_source);
    return holdings;
}

// The files in the project's own folders, nearest first, from at most `most` folders.
static Strings own_files(Arena *arena, const char *top, size_t most, const char *glob)
{
    Strings folders = {0}, files = {0};
    PUSH(arena, &folders, top);
    for (size_t i = 0; i < MIN(folders.count, most); i++) {
        Nodes nodes = {0};
        if (folder_list(arena, folders.items[i], &nodes))
            continue;
        EACH (node, &nodes) {
            if (node->kind == NODE_FOLDER && folders.count < most &&
                !is_auxiliary_folder(arena, node->path))
                PUSH(arena, &folders, node->path);
            else if (node->kind != NODE_FOLDER && glob_matches(glob, path_name(node->path)))
                PUSH(arena, &files, node->path);
        }
    }
    return files;
}

typedef struct {
    const char *path;
    size_t rank; // lower is likelier
} Candidate;

static int by_rank(const void *left, const void *right)
{
    const Candidate *a = left, *b = right;
    return a->rank != b->rank ? (a->rank > b->rank) - (a->rank < b->rank)
                              : strcmp(a->path, b->path);
}

// How likely the file is to list what the project needs on Linux with a GPU. Lower is likelier, and
// 0 means that it is no such list.
static size_t rank_of(Arena *arena, const char *below, bool goes_deep)
{
    enum { MAX_DEPTH = 2 };
    const char *name = path_name(below);
    bool is_in_lists_folder =
        glob_matches("@(requirements|req?(s)|env?(s|ironments)|conda)/*", below);
    size_t depth = str_split(arena, below, "/").count - 1;
    if (depth > MAX_DEPTH || (depth && !is_in_lists_folder && !goes_deep))
        return 0;
    bool is_usual =
        glob_matches("@(uv.lock|poetry.lock|pixi.lock|pylock?(.*).toml|pyproject.toml|setup.py|"
                     "requirements.txt|environment.y?(a)ml)",
                     name);
    if (!is_usual &&
        !glob_matches("@(*req?(uirement)?(s)?([-_.]*).@(txt|in)|?(*[-_])@(env|environment|conda)?(["
                      "-_.]*).y?(a)ml)",
                      name) &&
        !(is_in_lists_folder && glob_matches("*.@(txt|in|y?(a)ml)", name)))
        return 0;
    if (glob_matches(
            "?(*[-_./"
            "])@(dev|test?(s|ing)|doc?(s)|readthedocs|lint|build|ci|constraints|cpu|mac?(os)|apple|"
            "mps|win?(dows)|tpu|xpu|npu|hpu|neuron|intel|ipex|directml|dml)[-_./]*",
            below))
        return 0;
    size_t kind = glob_matches("*@(rocm|amd|nightly|optional)*", name)                   ? 9
                  : glob_matches("*.lock", name)                                         ? 1
                  : glob_matches("?(requirements[-_])@(cuda|gpu|nvidia).*", name)        ? 2
                  : is_usual || glob_matches("*@(base|common|core|main|runtime)*", name) ? 3
                  : glob_matches("*@(cuda|gpu|linux|torch)*", name)                      ? 4
                                                                                         : 5;
    return (is_in_lists_folder ? 0 : depth * 10) + kind;
}

Strings other_lists(Arena *arena, const char *folder, bool goes_deep)
{
    enum { MAX_FOLDERS = 200, MAX_LISTS = 40 };
    Strings files = own_files(arena, folder, MAX_FOLDERS,
                              "@(*.@(txt|in|y?(a)ml|lock)|py@(project|lock*).toml|setup.py)"),
            lists = {0};
    VEC(Candidate) ranked = {0};
    EACH (file, &files) {
        const char *below = *file + strlen(folder);
        size_t rank = rank_of(arena, below + strspn(below, "/"), goes_deep);
        if (rank)
            PUSH(arena, &ranked, {path_tidy(arena, *file), rank});
    }
    SORT(&ranked, by_rank);
    for (size_t i = 0; i < MIN(ranked.count, MAX_LISTS); i++)
        PUSH(arena, &lists, ranked.items[i].path);
    return lists;
}

// Whether the line is `import a.b`, `from a.b import c` or `from a import b`, for the module "a.b".
static bool line_imports(Arena *arena, const char *line, const char *module)
{
    Strings words = str_split(arena, str_slice(arena, line, strcspn(line, "#\r\n")), " \t,()");
    bool is_from = str_starts(line, "from ");
    for (size_t i = 1; i < words.count; i++) {
        const char *name = is_from && i > 1
                               ? str_format(arena, "%s.%s", words.items[1], words.items[i])
                               : words.items[i];
        if (str_starts(name, module) && strchr(".;", name[strlen(module)]) &&
            !str_equal(words.items[i - 1], "as"))
            return true;
    }
    return false;
}

// Whether the text imports the module. Only unindented imports count, since no `try` or `if` guards
// them.
static bool imports(Arena *arena, const char *text, const char *module)
{
    for (; *text; text = str_next_line(text))
        if ((str_starts(text, "import ") || str_starts(text, "from ")) &&
            line_imports(arena, text, module))
            return true;
    return false;
}

const GpuImport *imported_framework(Arena *arena, const char *folder, const char **file)
{
    enum { MAX_FOLDERS = 100, MAX_FILES = 300, MAX_BYTES = 1 << 20 };
    // The requirement that each framework's makers give for a GPU install.
    static const GpuImport frameworks[] = {
        {"torch", "torch", NULL, true},
        {"jax", "jax", "cuda12", true},
        {"tensorflow", "tensorflow", "and-cuda", true},
        {"cupy", "cupy-cuda12x", "ctk"},
        {"numba.cuda", "numba-cuda", "cu12"},
        {"pycuda", "pycuda"},
    };
    size_t counts[COUNT(frameworks)] = {0}, best = 0;
    const char *firsts[COUNT(frameworks)] = {0};
    Strings files = own_files(arena, folder, MAX_FOLDERS, "*.py");
    for (size_t i = 0; i < MIN(files.count, MAX_FILES); i++) {
        SCRATCH(scratch, arena);
        Source source;
        char *text;
        if (source_open(scratch, scratch, files.items[i], &source) ||
            source_load_text(scratch, source, MAX_BYTES, &text))
            continue;
        for (size_t at = 0; at < COUNT(frameworks); at++) {
            if (imports(scratch, text, frameworks[at].module) && !counts[at]++)
                firsts[at] = path_tidy(arena, files.items[i]);
        }
    }
    for (size_t at = 0; at < COUNT(frameworks); at++)
        if (counts[at] > counts[best] && (frameworks[at].is_main || !counts[best]))
            best = at;
    *file = firsts[best];
    return counts[best] ? &frameworks[best] : NULL;
}
