// The least that reading GPU software can cost: the reads, on one thread, with nothing done to
// them.
//
//   floor_read headers|data PATH...
//
// A folder is walked. Of an ELF file, `headers` reads the header of each fatbin container and entry
// in .nv_fatbin; `data` also reads the dynamic symbols, and the data sections, where NVIDIA keeps
// more containers. Any other file is read whole. For the benchmark's own files: it trusts them.
#include <dirent.h>
#include <elf.h>
#include <err.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define CONTAINER_START 0x00100001BA55ED50 // magic, version and header size

enum { MAX_SECTIONS = 256, PEEK_BYTES = 64 };

static uint64_t block[128 * 1024 / sizeof(uint64_t)];
static unsigned long entries;

static size_t read_at(int file, void *into, size_t size, uint64_t offset)
{
    ssize_t count = pread(file, into, size, (off_t)offset);
    if (count < 0)
        err(1, "pread");
    return (size_t)count;
}

static void read_range(int file, uint64_t at, uint64_t end)
{
    while (at < end && read_at(file, block, end - at < sizeof block ? end - at : sizeof block, at))
        at += sizeof block;
}

// Returns where the container ends.
static uint64_t walk_entries(int file, uint64_t at, uint64_t size)
{
    uint64_t end = at + size, header[8];
    for (; at < end && read_at(file, header, sizeof header, at) && header[0] >> 32; entries++)
        at += (header[0] >> 32) + header[1];
    return end;
}

// After a container the next one is usually near, so only a little is read.
static void walk_containers(int file, uint64_t at, uint64_t end)
{
    for (size_t size = PEEK_BYTES; (at += -at % 8) + 16 <= end;) {
        size_t words = read_at(file, block, end - at < size ? end - at : size, at) / 8, i = 0;
        while (i + 1 < words && block[i] != CONTAINER_START)
            i++;
        bool found = i + 1 < words;
        at = found ? walk_entries(file, at + 8 * i + 16, block[i + 1]) : at + 8 * i;
        size = found ? PEEK_BYTES : size * 8 < sizeof block ? size * 8 : sizeof block;
    }
}

static void read_elf(int file, const Elf64_Ehdr *header, bool reads_data)
{
    static Elf64_Shdr sections[MAX_SECTIONS];
    static char names[64 * MAX_SECTIONS];
    if (header->e_shnum > MAX_SECTIONS)
        errx(1, "too many sections");
    read_at(file, sections, header->e_shnum * sizeof *sections, header->e_shoff);
    read_at(file, names, sizeof names - 1, sections[header->e_shstrndx].sh_offset);
    for (const Elf64_Shdr *section = sections; section < sections + header->e_shnum; section++) {
        const char *name = names + section->sh_name;
        uint64_t start = section->sh_offset, end = start + section->sh_size;
        bool is_data = section->sh_type == SHT_PROGBITS && strcmp(name, ".eh_frame") != 0 &&
                       (section->sh_flags & (SHF_ALLOC | SHF_EXECINSTR)) == SHF_ALLOC;
        if (strcmp(name, ".nv_fatbin") == 0 || (reads_data && is_data))
            walk_containers(file, start, end);
        else if (reads_data && (strcmp(name, ".dynsym") == 0 || strcmp(name, ".dynstr") == 0))
            read_range(file, start, end);
    }
}

static void walk_folder(int descriptor)
{
    DIR *folder = fdopendir(descriptor);
    if (!folder)
        err(1, "a folder");
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (entry->d_type == DT_DIR && entry->d_name[0] != '.' &&
            strcmp(entry->d_name, "__pycache__") != 0)
            walk_folder(openat(descriptor, entry->d_name, O_RDONLY));
    closedir(folder);
}

int main(int count, char **arguments)
{
    for (int i = 2; i < count; i++) {
        int file = open(arguments[i], O_RDONLY);
        if (file < 0)
            err(1, "%s", arguments[i]);
        Elf64_Ehdr header = {0};
        if (pread(file, &header, sizeof header, 0) < 0) {
            walk_folder(file);
            continue;
        }
        if (memcmp(header.e_ident, ELFMAG, SELFMAG) == 0)
            read_elf(file, &header, strcmp(arguments[1], "data") == 0);
        else
            read_range(file, 0, UINT64_MAX);
        close(file);
    }
    printf("%lu entries\n", entries);
    return 0;
}
