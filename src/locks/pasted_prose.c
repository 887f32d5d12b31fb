// The lines of a paste that are not rows of its list: commands, an installer's summary, and prose.
#include <string.h>

#include "base/python_packaging.h"
#include "base/span.h"
#include "locks/lock.h"
#include "locks/readers.h"
#include "tables/python_packages.h"

#define SUMMARY "Successfully installed "

enum { MAX_LINE = 1 << 16 };

const char *installed_words(const char *line)
{
    if (str_starts(line, SUMMARY))
        return line + strlen(SUMMARY);
    const char *verb = strstr(line, " install ");
    char command[256] = "";
    if (verb && (size_t)(verb - line) < sizeof command)
        memcpy(command, line, (size_t)(verb - line));
    return glob_matches("?(*[$#%!>❯]*( ))?(uv |python*([0-9.]) -m )pip?(3)", command)
               ? verb + strlen(" install ")
               : NULL;
}

// "torch-2.7.1 typing-extensions-4.12.2"
static const Error *read_summary(Reading *reading, Lock *lock, const Place *place,
                                 const Strings *words, const Map *listed)
{
    Arena *arena = reading->arena;
    EACH (word, words) {
        const char *dash = strrchr(*word, '-');
        if (!dash || !python_version_is_valid(dash + 1))
            return error_at(arena, place,
                            error_new(arena, ERROR_DAMAGED, "has no version for %.80s",
                                      without_credentials(arena, *word)));
        const char *name =
            python_name_normalise(arena, str_slice(arena, *word, (size_t)(dash - *word)));
        if (!map_get(listed, name))
            TRY(add_package(reading, lock, place, (LockedPackage){name, dash + 1}));
    }
    return NULL;
}

// Reads the words after "pip install". An unknown option is an error, since it may change what is
// installed.
static const Error *read_command(Reading *reading, Lock *lock, const Place *place,
                                 const Strings *words, const Map *listed)
{
    Arena *arena = reading->arena;
    Strings options = {0};
    for (size_t i = 0; i < words->count; i++) {
        const char *word = words->items[i];
        LockedPackage package;
        if (glob_matches("@(&&|;)", word))
            return error_at(arena, place,
                            error_new(arena, ERROR_DAMAGED,
                                      "has several commands; give each a line of its own"));
        if (glob_matches("@(-+([Uqv])|--@(upgrade|quiet|verbose|user|system|force-reinstall|"
                         "no-cache?(-dir)|no-build-isolation|no-deps))",
                         word))
            continue;
        if (*word == '-') {
            bool takes_next =
                glob_matches("@(-[rcefi]|--+([a-z-])-@(url|links|binary|host))", word) &&
                i + 1 < words->count;
            const char *value = takes_next ? words->items[++i] : "";
            // If the paste has rows, skip -r, -c and -e: their files were on the writer's machine,
            // and the rows show what they installed.
            if (!listed->count || !glob_matches("-[rce]", word))
                PUSH(arena, &options, str_format(arena, "%s %s", word, value));
        } else if (!parse_requirement(arena, ".", word, &package) ||
                   !map_get(listed, package.name)) {
            TRY(add_requirement(reading, lock, place, word));
        }
    }
    return options.count
               ? read_requirements_line(reading, lock, place, str_join(arena, &options, " "))
               : NULL;
}

// Whether a word names a GPU package. Words such as "cuda" and "cudnn" do not, since prose uses
// them for the machine's driver and toolkit.
static bool is_gpu_word(const char *name)
{
    return glob_matches("+([-a-z0-9])", name) && leads_to_gpu_code(name, &(Strings){0}) &&
           !glob_matches("@(cuda*|cudnn|nccl|nvidia-*|rocm*)", name);
}

// Refuses prose that names a GPU package with a version or an install command, if the package has
// no row. It would otherwise be left out unnoticed.
static const Error *check_prose(Reading *reading, const char *line, const Map *listed)
{
    enum { MAX_WORDS = 10 * LOCK_MAX_PACKAGES };
    Arena *arena = reading->arena;
    Strings words = str_split(arena, line, " =<>~:,;|()[]\"'`*");
    if ((reading->words += words.count) > MAX_WORDS)
        return error_new(arena, ERROR_LIMIT, "is past %d words of other text", MAX_WORDS);
    bool is_command = strings_contain(&words, "install") || strings_contain(&words, "add");
    for (size_t i = 0; i < words.count; i++) {
        const char *next = i + 1 < words.count ? words.items[i + 1] : "";
        if (!is_command && !glob_matches("@(?(v)[0-9]*.[0-9]*|required|version|@)", next))
            continue;
        const char *name = pypi_name_of_conda(python_name_normalise(arena, words.items[i]));
        if (!map_get(listed, name) && is_gpu_word(name))
            return error_new(arena, ERROR_DAMAGED,
                             "names %s, but is no row of the list; write it as %s==VERSION", name,
                             name);
    }
    return NULL;
}

const Error *read_pasted_prose(Reading *reading, Lock *lock, const Place *place, const char *line,
                               const Map *listed)
{
    Arena *arena = reading->arena;
    if (strlen(line) > MAX_LINE)
        return error_at(arena, place, error_new(arena, ERROR_LIMIT, "is longer than 64 KiB"));
    const char *rest = installed_words(line);
    if (!rest)
        return error_at(arena, place, check_prose(reading, line, listed));
    Strings words = split_words(arena, rest);
    return str_starts(line, SUMMARY) ? read_summary(reading, lock, place, &words, listed)
                                     : read_command(reading, lock, place, &words, listed);
}
