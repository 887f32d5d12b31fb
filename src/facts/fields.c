#include "facts/fields.h"

// clang-format off
#define PLACE(Record, member) offsetof(Record, member), sizeof(((Record *)0)->member)
#define KEY(key, Record, member, type, ...) {key, FIELD_##type, PLACE(Record, member), __VA_ARGS__}
#define PLAIN(Record, member, type) KEY(#member, Record, member, type, NULL)
#define REQUIRED(Record, member, type) KEY(#member, Record, member, type, NULL, true)
#define NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})
#define ITEMS(Item, type, detail) (&(const Field){NULL, FIELD_##type, 0, sizeof(Item), detail, true})
#define TEXTS ITEMS(const char *, TEXT, NULL)
#define RECORDS(Item, fields) ITEMS(Item, RECORD, fields)
#define POINTER(Record, member, fields) \
    KEY(#member, Record, member, POINTER, fields, false, sizeof(*((Record *)0)->member))
#define OF_BINARY(member, type, detail) KEY(#member, SavedBinary, facts.member, type, detail)
#define OF_LINKS(member, type, detail) KEY(#member, SavedElf, links.member, type, detail)
#define OF_CONTAINER(member, type, detail) KEY(#member, ContainerGroup, like.member, type, detail)
#define COMPRESSIONS NAMES("none", "lz4", "zstd", "legacy", "zlib")
#define CPUS NAMES("none", "x86_64", "aarch64")
#define BINARY_KINDS NAMES("shared library", "program", "object", "static library", "fatbin", \
                           "cubin", "ptx", "offload bundle", "code object")
// clang-format on

static const Field error_fields[] = {
    KEY("code", Error, code, CHOICE,
        NAMES("usage", "unreadable", "damaged", "unsupported", "not-a-binary", "unknown-kind",
              "limit")),
    REQUIRED(Error, message, TEXT),
    {0},
};

static const Field form_fields[] = {
    REQUIRED(CodeForm, target, TARGET),
    KEY("compression", CodeForm, compression, CHOICE, COMPRESSIONS),
    PLAIN(CodeForm, ptx_isa, VERSION),
    PLAIN(CodeForm, is_damaged, FLAG),
    {0},
};

static const Field entry_fields[] = {
    KEY("target", Entry, form.target, TARGET, NULL, true),
    KEY("compression", Entry, form.compression, CHOICE, COMPRESSIONS),
    KEY("ptx_isa", Entry, form.ptx_isa, VERSION, NULL),
    KEY("is_damaged", Entry, form.is_damaged, FLAG, NULL),
    PLAIN(Entry, obfuscated, FLAG),
    PLAIN(Entry, stored_size, NUMBER),
    PLAIN(Entry, plain_size, NUMBER),
    {0},
};

static const Field group_fields[] = {
    REQUIRED(ContainerGroup, count, NUMBER),
    PLAIN(ContainerGroup, set, NUMBER),
    OF_CONTAINER(section, TEXT, NULL),
    OF_CONTAINER(bare, FLAG, NULL),
    OF_CONTAINER(relocatable, FLAG, NULL),
    OF_CONTAINER(device_linked, FLAG, NULL),
    OF_CONTAINER(entries, LIST, RECORDS(Entry, entry_fields)),
    {0},
};

static const Field set_fields[] = {
    KEY("forms", SavedSet, set.forms, LIST, RECORDS(CodeForm, form_fields), true),
    KEY("toolkit", SavedSet, set.toolkit, VERSION, NULL),
    PLAIN(SavedSet, has_kernels, FLAG),
    PLAIN(SavedSet, kernels, WORDS),
    {0},
};

static const Field library_fields[] = {
    REQUIRED(LibraryIdentity, name, TEXT),
    REQUIRED(LibraryIdentity, title, TEXT),
    PLAIN(LibraryIdentity, version, VERSION),
    KEY("source", LibraryIdentity, source, CHOICE,
        NAMES("soname", "file name", "companion library", "bytes")),
    {0},
};

static const Field binary_fields[] = {
    OF_BINARY(kind, CHOICE, BINARY_KINDS),
    OF_BINARY(cpu, CHOICE, CPUS),
    OF_BINARY(is_windows, FLAG, NULL),
    OF_BINARY(soname, TEXT, NULL),
    OF_BINARY(needed, LIST, TEXTS),
    OF_BINARY(needed_later, LIST, TEXTS),
    OF_BINARY(glibc, VERSION, NULL),
    OF_BINARY(driver_imports, LIST, TEXTS),
    OF_BINARY(uses_gpu_library, FLAG, NULL),
    OF_BINARY(named_libraries, LIST, TEXTS),
    OF_BINARY(other_api, TEXT, NULL),
    OF_BINARY(names_nvcc, FLAG, NULL),
    OF_BINARY(library, RECORD, library_fields),
    OF_BINARY(is_python_module, FLAG, NULL),
    OF_BINARY(wants_executable_stack, FLAG, NULL),
    OF_BINARY(is_static_program, FLAG, NULL),
    OF_BINARY(imports_numpy, FLAG, NULL),
    OF_BINARY(needs_numpy_1, FLAG, NULL),
    OF_BINARY(has_static_cudart, FLAG, NULL),
    OF_BINARY(static_cudart, VERSION, NULL),
    OF_BINARY(toolkits, LIST, ITEMS(Version, VERSION, NULL)),
    OF_BINARY(has_amd_code, FLAG, NULL),
    OF_BINARY(vendors, CHOICE, NAMES("none", "nvidia", "amd", "both")),
    KEY("containers", SavedBinary, groups, LIST, RECORDS(ContainerGroup, group_fields)),
    KEY("sets", SavedBinary, sets, LIST, RECORDS(SavedSet, set_fields)),
    {0},
};

static const Field need_fields[] = {
    REQUIRED(VersionNeed, file, TEXT),
    REQUIRED(VersionNeed, name, TEXT),
    PLAIN(VersionNeed, index, NUMBER),
    PLAIN(VersionNeed, weak, FLAG),
    {0},
};

static const Field elf_fields[] = {
    POINTER(SavedElf, error, error_fields),
    POINTER(SavedElf, symbols_error, error_fields),
    KEY("cpu", SavedElf, cpu, CHOICE, CPUS),
    KEY("kind", SavedElf, kind, CHOICE, BINARY_KINDS),
    PLAIN(SavedElf, is_foreign, FLAG),
    PLAIN(SavedElf, names_gpu_library, FLAG),
    PLAIN(SavedElf, has_fatbin, FLAG),
    PLAIN(SavedElf, is_driver_stub, FLAG),
    OF_LINKS(flags, NUMBER, NULL),
    OF_LINKS(flags_1, NUMBER, NULL),
    OF_LINKS(soname, TEXT, NULL),
    OF_LINKS(rpath, TEXT, NULL),
    OF_LINKS(runpath, TEXT, NULL),
    OF_LINKS(needed, LIST, TEXTS),
    KEY("version_needs", SavedElf, version_needs, LIST, RECORDS(VersionNeed, need_fields)),
    KEY("versions", SavedElf, versions, LIST, TEXTS),
    PLAIN(SavedElf, exports, WORDS),
    PLAIN(SavedElf, common_exports, WORDS),
    PLAIN(SavedElf, imports, WORDS),
    PLAIN(SavedElf, optional_imports, WORDS),
    {0},
};

static const Field compiler_fields[] = {
    KEY("kind", Compiler, kind, CHOICE,
        NAMES("none", "ptxas", "NVRTC", "nvJitLink", "NVVM", "nvcc")),
    PLAIN(Compiler, version, VERSION),
    KEY("targets", Compiler, targets, LIST, ITEMS(Target, TARGET, NULL)),
    PLAIN(Compiler, targets_are_from_table, FLAG),
    PLAIN(Compiler, builtins, TEXT),
    PLAIN(Compiler, ptx_isa, VERSION),
    {0},
};

static const Field marked_version_fields[] = {
    REQUIRED(MarkedVersion, text, TEXT),
    REQUIRED(MarkedVersion, version, VERSION),
    {0},
};

static const Field step_fields[] = {
    KEY("kind", PythonStep, kind, CHOICE, NAMES("import", "call", "assign", "return")),
    KEY("reach", PythonStep, reach, CHOICE, NAMES("never", "maybe", "always")),
    PLAIN(PythonStep, catches, NUMBER),
    PLAIN(PythonStep, line, NUMBER),
    REQUIRED(PythonStep, name, TEXT),
    PLAIN(PythonStep, member, TEXT),
    PLAIN(PythonStep, alias, TEXT),
    KEY("words", PythonStep, words, LIST, TEXTS),
    {0},
};

static const Field function_fields[] = {
    REQUIRED(PythonFunction, name, TEXT),
    KEY("parameters", PythonFunction, parameters, LIST, TEXTS),
    KEY("steps", PythonFunction, steps, LIST, RECORDS(PythonStep, step_fields)),
    PLAIN(PythonFunction, ends_by_raising, FLAG),
    PLAIN(PythonFunction, scope, NUMBER),
    PLAIN(PythonFunction, packed, TEXT),
    {0},
};

const Field outline_fields[] = {
    KEY("steps", Outline, steps, LIST, RECORDS(PythonStep, step_fields)),
    KEY("functions", Outline, functions, LIST, RECORDS(PythonFunction, function_fields)),
    PLAIN(Outline, is_incomplete, FLAG),
    PLAIN(Outline, binds_names, FLAG),
    PLAIN(Outline, has_main_test, FLAG),
    PLAIN(Outline, has_typing_block, FLAG),
    PLAIN(Outline, spelled, WORDS),
    PLAIN(Outline, finder_strings, WORDS),
    PLAIN(Outline, packed, TEXT),
    {0},
};

const Field file_fields[] = {
    REQUIRED(SavedFile, name, TEXT),
    PLAIN(SavedFile, link, TEXT),
    PLAIN(SavedFile, hard_link, TEXT),
    PLAIN(SavedFile, is_folder, FLAG),
    PLAIN(SavedFile, size, NUMBER),
    PLAIN(SavedFile, text, TEXT),
    POINTER(SavedFile, error, error_fields),
    POINTER(SavedFile, binary, binary_fields),
    POINTER(SavedFile, elf, elf_fields),
    POINTER(SavedFile, compiler, compiler_fields),
    KEY("marked_versions", SavedFile, marked_versions, LIST,
        RECORDS(MarkedVersion, marked_version_fields)),
    POINTER(SavedFile, python, outline_fields),
    POINTER(SavedFile, package, package_fields),
    {0},
};

// "files" must be the last, since it is written a line at a time.
const Field package_fields[] = {
    KEY(FACTS_MARK, SavedPackage, file_name, TEXT, NULL, true),
    KEY("kind", SavedPackage, kind, CHOICE,
        NAMES("plain", "zip", "tar", "deb", "wheel", "conda", "image", "squashfs")),
    PLAIN(SavedPackage, is_folder, FLAG),
    PLAIN(SavedPackage, sha256, TEXT),
    PLAIN(SavedPackage, size, NUMBER),
    KEY("files", SavedPackage, files, LIST, RECORDS(SavedFile, file_fields), true),
    {0},
};
