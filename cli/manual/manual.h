// Writers of the man page and of the shells' completion. Each prints a whole file.
#pragma once

#include "cli.h"

void print_man_page(void);
void print_bash_completion(void);
void print_zsh_completion(void);
void print_fish_completion(void);

// The library's rules, as `gpuvet explain --json` lists them.
const gpuvet_value *all_rules(void);
const char *rule_field(size_t index, const char *key);

bool offers_words(const Option *option);
// Its choices or the rule ids, with spaces between. None needs quoting.
void print_words(const Option *option);
// For use between single quotes: `quote` stands for each of those, and a backslash precedes each
// character of `special`.
void print_escaped(const char *text, const char *quote, const char *special);
