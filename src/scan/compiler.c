// Tells which compiler a file is, and what it compiles for, whatever the file is called.
#include "scan/readers.h"

#include <string.h>

#include "formats/elf_dynamic.h"
#include "formats/ptx.h"
#include "io/search.h"
#include "tables/archs.h"
#include "tables/cuda_releases.h"

enum {
    TARGET_LIST_BYTES = 16 * 1024, // the names lie together, within 2 KB
    MAX_TARGETS = 256,
};

typedef enum { CLUE_BANNER, CLUE_TARGET, CLUE_BUILTINS, CLUE_PROGRAM } ClueKind;

typedef struct {
    const char *text;
    ClueKind kind;
    CompilerKind program;
} Clue;

// Targets are read from the lto_NN and compute_NN strings. The sm_NN strings would mislead: ptxas
// 13 still holds "sm_50", and refuses that target.
#define BANNER "Cuda compilation tools, release "
static const struct {
    CompilerKind kind;
    const char *export; // NULL for programs
    Clue clues[SEARCH_MAX_NEEDLES];
} families[] = {
    {COMPILER_NVRTC,
     "nvrtcCompileProgram",
     {{BANNER, CLUE_BANNER}, {"lto_", CLUE_TARGET}, {"libnvrtc-builtins.", CLUE_BUILTINS}}},
    {COMPILER_NVJITLINK, "__nvJitLinkCreate_12_0", {{BANNER, CLUE_BANNER}, {"lto_", CLUE_TARGET}}},
    {COMPILER_NVJITLINK, "nvJitLinkCreate", {{BANNER, CLUE_BANNER}, {"lto_", CLUE_TARGET}}},
    {COMPILER_NVVM, "nvvmCompileProgram", {{BANNER, CLUE_BANNER}, {"compute_", CLUE_TARGET}}},
    // The first of these titles names the program: nvlink holds a whole ptxas further on.
    {COMPILER_NONE,
     NULL,
     {{BANNER, CLUE_BANNER},
      {"lto_", CLUE_TARGET},
      {"Ptx optimizing assembler", CLUE_PROGRAM, COMPILER_PTXAS},
      {"Cuda compiler driver", CLUE_PROGRAM, COMPILER_NVCC},
      {"Cuda linker", CLUE_PROGRAM, COMPILER_NONE}}},
};

typedef struct {
    Arena *arena;
    Compiler *compiler;
    const Clue *clues;
    Needle needles[SEARCH_MAX_NEEDLES];
    size_t needle_count;
    unsigned missing; // a bit for each ClueKind
} Reader;

// Reads every name in the list that starts here.
static bool read_targets(Reader *reader, Source list, const char *prefix)
{
    SCRATCH(scratch, reader->arena);
    size_t size = MIN(list.size, TARGET_LIST_BYTES), length = strlen(prefix);
    const char *chars = source_load(scratch, list, 0, size);
    Targets *targets = &reader->compiler->targets;
    for (const char *at = chars; at && targets->count < MAX_TARGETS; at += length) {
        Target target = {.kind = reader->compiler->kind == COMPILER_NVVM ? CODE_PTX : CODE_CUBIN};
        at = memmem(at, size - (size_t)(at - chars), prefix, length);
        if (!at)
            break;
        const char *end = target_scan_arch(at + length, &target);
        if (end && !*end && end < chars + size)
            targets_add(reader->arena, targets, target);
    }
    return targets->count;
}

// False if the same words only stand in a message or a printf format.
static bool read_clue(Reader *reader, const Clue *clue, Source from)
{
    Compiler *compiler = reader->compiler;
    char text[128];
    source_peek_text(from, 0, text, sizeof text);
    const char *rest = text + strnlen(text, strlen(clue->text));
    Target target;
    switch (clue->kind) {
    case CLUE_BANNER:
        compiler->version = toolkit_of_banner(text);
        return compiler->version.count;
    case CLUE_TARGET:
        rest = target_scan_arch(rest, &target);
        return rest && !*rest && read_targets(reader, from, clue->text);
    case CLUE_BUILTINS:
        compiler->builtins = strpbrk(text, " \n%") ? NULL : str_copy(reader->arena, text);
        return compiler->builtins;
    default:
        compiler->kind = clue->program;
        return true;
    }
}

static void search_region(Reader *reader, Source region)
{
    SCRATCH(scratch, reader->arena);
    Search search = search_begin(scratch, region, reader->needles, reader->needle_count);
    while (reader->missing && search_next(&search)) {
        const Clue *clue = &reader->clues[search.found_needle];
        if (reader->missing & 1U << clue->kind &&
            read_clue(reader, clue, source_from(region, search.found_at)))
            reader->missing &= ~(1U << clue->kind);
    }
}

static void search_constants(Reader *reader, Arena *scratch, const Elf *elf)
{
    const ElfSection *constants = elf_section_named(elf, ".rodata");
    ElfRegions regions = constants ? (ElfRegions){0} : elf_data_regions(scratch, elf);
    if (constants)
        search_region(reader, constants->bytes);
    EACH (region, &regions)
        search_region(reader, region->bytes);
}

static Reader reader_for(Arena *arena, const Elf *elf, const ElfDynamic *dynamic,
                         Compiler *compiler)
{
    Reader reader = {arena, compiler};
    bool is_program = elf_is_program(elf, dynamic);
    EACH_ROW (family, families) {
        if (family->export ? !elf_function_bytes(elf, dynamic, family->export).size : !is_program)
            continue;
        compiler->kind = family->kind;
        reader.clues = family->clues;
        for (const Clue *clue = family->clues; clue->text; clue++) {
            reader.needles[reader.needle_count++] = (Needle){clue->text, strlen(clue->text)};
            reader.missing |= 1U << clue->kind;
        }
        break;
    }
    return reader;
}

// A compiler accepts a Jetson's target until it drops the Jetson's whole generation.
static bool release_has_dropped(Version release, const ArchInfo *info)
{
    info = info && info->tegra ? arch_info(arch_major(info->arch) * 10) : info;
    return info && info->last_toolkit.count && release.count >= 2 &&
           version_compare_shared(release, info->last_toolkit) > 0;
}

// The targets of an old release whose files do not list them. Such a release knows the Jetsons only
// on Arm.
static Targets targets_of_release(Arena *arena, Version release, CodeKind kind, bool is_arm)
{
    Targets targets = {0};
    ArchInfos infos = arch_infos();
    EACH (info, &infos) {
        if (version_compare(release, info->first_toolkit) < 0 ||
            release_has_dropped(release, info) || (info->tegra && !is_arm))
            continue;
        Arch arch = arch_as_numbered(info->arch, release);
        targets_add(arena, &targets, (Target){kind, arch});
        if (arch >= 90 && release.part[0] >= 12)
            targets_add(arena, &targets, (Target){kind, arch, 'a'});
        if (arch >= 100 && version_compare(release, (Version)V2(12, 9)) >= 0)
            targets_add(arena, &targets, (Target){kind, arch, 'f'});
    }
    return targets;
}

static void add_what_the_release_tells(Arena *arena, Compiler *compiler, bool is_arm)
{
    const CudaRelease *release =
        compiler->version.count >= 2 ? cuda_release_find(compiler->version) : NULL;
    compiler->ptx_isa = release ? release->ptx_isa : (Version){0};
    // CUDA 11 still lists sm_30 and sm_32, which it refuses.
    Targets listed = compiler->targets;
    compiler->targets.count = 0;
    EACH (target, &listed)
        if (!release_has_dropped(compiler->version, arch_info(target->arch)))
            listed.items[compiler->targets.count++] = *target;
    compiler->targets_are_from_table = !compiler->targets.count && release;
    if (compiler->targets_are_from_table)
        compiler->targets =
            targets_of_release(arena, compiler->version,
                               compiler->kind == COMPILER_NVVM ? CODE_PTX : CODE_CUBIN, is_arm);
}

static const Error *read_elf(Arena *arena, Arena *scratch, Source file, Compiler *compiler)
{
    Elf elf;
    ElfDynamic dynamic;
    TRY(elf_open(scratch, file, &elf));
    TRY(elf_dynamic_read(scratch, &elf, &dynamic));
    Reader reader = reader_for(arena, &elf, &dynamic, compiler);
    if (reader.clues)
        search_constants(&reader, scratch, &elf);
    // Before CUDA 11 NVRTC has no banner, but its soname has the minor version.
    const char *suffix = dynamic.soname ? strstr(dynamic.soname, ".so.") : NULL;
    if (!compiler->version.count && compiler->kind == COMPILER_NVRTC && suffix)
        compiler->version = version_parse(suffix + strlen(".so."));
    add_what_the_release_tells(arena, compiler, elf.header.e_machine == EM_AARCH64);
    return NULL;
}

Version compiler_release(Arena *arena, Source file)
{
    static const Clue banner = {BANNER, CLUE_BANNER};
    Compiler compiler = {0};
    Reader reader = {arena, &compiler, &banner, {NEEDLE(BANNER)}, 1, 1U << CLUE_BANNER};
    Elf elf;
    if (!elf_open(arena, file, &elf))
        search_constants(&reader, arena, &elf);
    return compiler.version;
}

const Error *compiler_read(Arena *arena, Source file, Compiler *compiler)
{
    SCRATCH(scratch, arena);
    *compiler = (Compiler){0};
    const Error *error = read_elf(arena, scratch, file, compiler);
    const Error *failure = source_failure(scratch, file);
    if (failure || error || compiler->kind == COMPILER_NONE)
        *compiler = (Compiler){0};
    return error_copy(arena, failure ? failure : error);
}
