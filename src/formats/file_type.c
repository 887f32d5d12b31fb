// Tells a file's type from its first bytes.
#include <string.h>

#include "formats/bundle.h"
#include "formats/fatbin.h"
#include "formats/formats.h"
#include "formats/ptx.h"
#include "io/search.h"

enum { PTX_HEADER_BYTES = 64 * 1024 };

#define MACOS "a macOS (Mach-O) binary"
#define PACKED(what) what ", which is opened only when it is named itself"

// The first row that matches wins.
static const struct {
    Needle magic;
    FileSignature signature;
} signatures[] = {
    {NEEDLE("\177ELF"), {FILE_ELF, NULL}},
    {NEEDLE(FATBIN_MAGIC), {FILE_FATBIN, NULL}},
    {NEEDLE(BUNDLE_MAGIC), {FILE_BUNDLE, NULL}},
    {NEEDLE(COMPRESSED_BUNDLE_MAGIC), {FILE_BUNDLE, NULL}},
    {NEEDLE("!<arch>\ndebian-binary"), {FILE_FOREIGN, PACKED("a Debian package")}},
    {NEEDLE("!<arch>\n"), {FILE_AR, NULL}},
    {NEEDLE("!<thin>\n"), {FILE_FOREIGN, "a thin archive, whose objects are separate files"}},
    {NEEDLE("MZ"), {FILE_PE, "a Windows program or DLL"}},
    {NEEDLE("\x64\x86"), {FILE_FOREIGN, "a Windows object file"}},
    {NEEDLE("\xCF\xFA\xED\xFE"), {FILE_FOREIGN, MACOS}},
    {NEEDLE("\xCE\xFA\xED\xFE"), {FILE_FOREIGN, MACOS}},
    {NEEDLE("\xCA\xFE\xBA\xBE\0\0\0"), {FILE_FOREIGN, MACOS}},
    {NEEDLE("BC\xC0\xDE"), {FILE_FOREIGN, "LLVM bitcode"}},
    {NEEDLE("PK\3\4"), {FILE_FOREIGN, PACKED("a zip file or wheel")}},
    {NEEDLE("\x1F\x8B"), {FILE_FOREIGN, PACKED("a gzip file")}},
    {NEEDLE("BZh"), {FILE_FOREIGN, PACKED("a bzip2 file")}},
    {NEEDLE("\3757zXZ"), {FILE_FOREIGN, PACKED("an xz file")}},
    {NEEDLE("\x28\xB5\x2F\xFD"), {FILE_FOREIGN, PACKED("a zstd file")}},
    {NEEDLE("hsqs"), {FILE_FOREIGN, PACKED("a squashfs image")}},
    {NEEDLE("#!/usr/bin/env run-singularity"), {FILE_FOREIGN, PACKED("a SIF image")}},
    {NEEDLE("version https://git-lfs"), {FILE_BROKEN, "a Git LFS pointer; run `git lfs pull`"}},
    {NEEDLE("/* GNU ld script"), {FILE_LINKER_SCRIPT, "a linker script"}},
    {NEEDLE("INPUT"), {FILE_LINKER_SCRIPT, "a linker script"}},
    {NEEDLE("GROUP"), {FILE_LINKER_SCRIPT, "a linker script"}},
};

FileSignature file_signature(Arena *arena, Source source, bool may_be_ptx)
{
    char head[32];
    size_t length = MIN(source.size, sizeof head);
    if (length == 0)
        return (FileSignature){FILE_BROKEN, "empty"};
    if (!source_read(source, 0, length, head))
        return (FileSignature){FILE_UNKNOWN, NULL};
    EACH_ROW (row, signatures) {
        if (memcmp(head, row->magic.bytes, MIN(length, row->magic.length)) != 0)
            continue;
        if (length >= row->magic.length)
            return row->signature;
        if (!row->signature.description)
            return (FileSignature){FILE_BROKEN, "cut short within its first bytes"};
    }
    CodeForm form;
    SCRATCH(scratch, arena);
    const char *text =
        may_be_ptx ? source_load(scratch, source, 0, MIN(source.size, PTX_HEADER_BYTES)) : NULL;
    return (FileSignature){text && ptx_read_header(text, &form) ? FILE_PTX : FILE_UNKNOWN, NULL};
}
