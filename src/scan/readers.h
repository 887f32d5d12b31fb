// The readers of single files, which only this folder and its tests use.
#pragma once

#include "facts/saved.h"
#include "formats/elf_dynamic.h"
#include "formats/python_records.h"
#include "io/host.h"
#include "io/source.h"
#include "model/binary.h"
#include "model/compiler.h"
#include "scan/environment.h"

// binary.c

// `binary` comes with its path and name set. An error's message does not name the file.
// `may_be_ptx` costs a larger first read, so it is not set for every file of a folder.
const Error *binary_read(Arena *arena, bool may_be_ptx, Binary *binary);
// The same for a host ELF file whose symbols the caller has read already.
const Error *binary_read_opened(Arena *arena, const Elf *elf, const ElfDynamic *dynamic,
                                Binary *binary);
BinaryKind host_elf_kind(const Elf *elf, const ElfDynamic *dynamic);

// library_version.c

// Needs the binary's path, soname and CPU. `elf` and `dynamic` are NULL for a static library.
LibraryIdentity identify_library(Arena *arena, const Binary *binary, const Elf *elf,
                                 const ElfDynamic *dynamic);
// The version of the CUDA runtime whose code is in this file.
Version cudart_version(Arena *arena, const Elf *elf);
// The digits after a text in the data of an ELF file.
Version text_version(Arena *arena, const Elf *elf, const char *clue);
Cpu elf_cpu(const Elf *elf);

// compiler.c

// For any other program or library the kind is COMPILER_NONE. It is an error if the file cannot be
// read, or is no ELF file, as a wrapper script is not. Only constant data is searched, and only
// until all is found, which in a compiler is within 9 MB.
const Error *compiler_read(Arena *arena, Source file, Compiler *compiler);
// The CUDA release of any program of the toolkit, such as cicc. Not known if it shows none.
Version compiler_release(Arena *arena, Source file);

// rocblas_files.c

// If the binary is rocBLAS, finds its kernel files as rocBLAS does, starting from its own folder.
void find_kernel_files(Arena *arena, Binary *binary);
// `host` is as for io/files.h.
KernelFiles rocblas_files_in(Arena *arena, const Host *host, const char *outer_folder);

// package_record.c

typedef struct {
    const char *path; // a dist-info or egg-info folder, or a file in conda-meta
    Package package;  // has no name if the record cannot be read
    RecordRows rows;  // of the files that may be loaded or begin an import, with whole paths
    UnreadFiles unread;
} PackageRecord;

// `record` comes with its path set. Several threads may read records at once.
void package_record_read(Arena *arena, const Environment *environment, PackageRecord *record);
// An installer strips NAME.data/purelib/ from a wheel's paths. A wheel given to --into still has
// it.
const char *without_data_folder(const char *path);
bool is_cuda_source(const char *path);
// These two take bytecode too, which is all that some packages ship.
bool is_python_file(const char *path);
bool is_package_init(const char *path);

// site_files.c: finds the shared objects in an environment's site-packages and editable installs.

// A file or a package in a folder of sys.path. It may be a link, as some installers make.
typedef struct {
    SiteFile place;
    SiteFiles files; // these two are set by walk_top_level_module()
    UnreadFiles unread;
} TopLevelModule;

typedef VEC(TopLevelModule) TopLevelModules;

// Also fills in what the environment's .pth files add: its module path, hooks and so on.
TopLevelModules list_top_level_modules(Environment *environment);
void walk_top_level_module(Arena *arena, const Host *host, TopLevelModule *top);

// save_binary.c: reads all that a check could ask of one binary, so that it can be saved.

struct CachedFile;
struct FileCache;

// Decompresses device code, to find each set's kernels.
const SavedBinary *save_binary(Arena *arena, const Binary *binary);
// Call save_links() before the file is scanned, and save_symbols() after.
SavedElf *save_links(Arena *arena, const struct CachedFile *file);
void save_symbols(struct FileCache *cache, struct CachedFile *file, SavedElf *saved);
