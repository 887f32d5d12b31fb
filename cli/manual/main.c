// Runs during the build, and is not installed: generate_manual man|bash|zsh|fish FILE
#include <errno.h>
#include <string.h>

#include "manual.h"

static const struct {
    const char *name;
    void (*print)(void);
} writers[] = {
    {"man", print_man_page},
    {"bash", print_bash_completion},
    {"zsh", print_zsh_completion},
    {"fish", print_fish_completion},
};

static gpuvet_result *explanation;

const gpuvet_value *all_rules(void)
{
    return gpuvet_value_member(gpuvet_result_root(explanation), "rules");
}

const char *rule_field(size_t index, const char *key)
{
    return gpuvet_value_string(gpuvet_value_member(gpuvet_value_item(all_rules(), index), key));
}

bool offers_words(const Option *option)
{
    return option->choices || option->takes == TAKES_RULE;
}

void print_words(const Option *option)
{
    for (const Choice *choice = option->choices; choice && choice->name; choice++)
        printf("%s%s", choice == option->choices ? "" : " ", choice->name);
    for (size_t i = 0; option->takes == TAKES_RULE && i < gpuvet_value_count(all_rules()); i++)
        printf("%s%s", i ? " " : "", rule_field(i, "rule"));
}

void print_escaped(const char *text, const char *quote, const char *special)
{
    for (; *text; text++)
        if (*text == '\'')
            fputs(quote, stdout);
        else
            printf("%s%c", strchr(special, *text) ? "\\" : "", *text);
}

static int write_file(void (*print)(void), const char *path)
{
    if (freopen(path, "w", stdout)) {
        print();
        if (fflush(stdout) == 0 && !ferror(stdout))
            return STATUS_OK;
    }
    return complain("cannot write %s: %s", path, strerror(errno));
}

int main(int argc, char **argv)
{
    gpuvet_error *error = gpuvet_explain(NULL, &explanation);
    if (error)
        return finish(error, NULL, false, STATUS_USAGE);
    for (size_t i = 0; argc == 3 && i < sizeof writers / sizeof *writers; i++)
        if (strcmp(argv[1], writers[i].name) == 0)
            return write_file(writers[i].print, argv[2]);
    return complain("usage: generate_manual man|bash|zsh|fish FILE");
}
