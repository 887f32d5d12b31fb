#include "machine/product_names.h"

#include <ctype.h>
#include <string.h>

#include "tables/archs.h"
#include "tables/products.h"

enum { MAX_CANDIDATES = 12 };

// "NVIDIA GeForce RTX 4070 Ti" has the brand "rtx" and the model "4070", "ti".
typedef struct {
    Strings brands, model;
} Name;

typedef struct {
    const char *title;
    Name name;
    const ProductRow *row;
} Product;

typedef VEC(Product) Products;

static void add_word(Arena *arena, Name *name, const char *word)
{
    // Slurm sites run words together: "rtxa6000", "titanv", "rtx6000ada".
    size_t cut = str_starts(word, "rtxa") ? 3 : str_starts(word, "titan") ? 5 : 0;
    cut = !cut && strlen(word) > 3 && str_ends(word, "ada") ? strlen(word) - 3 : cut;
    if (cut && word[cut]) {
        add_word(arena, name, str_slice(arena, word, cut));
        add_word(arena, name, word + cut);
        return;
    }
    size_t letters = strcspn(word, "0123456789");
    const char *head = str_slice(arena, word, letters);
    if (word[letters] && is_brand_word(head)) { // "rtx4090"
        PUSH(arena, &name->brands, head);
        word += letters;
        letters = 0;
    }
    size_t digits = letters ? 0 : strspn(word, "0123456789");
    if (digits && (str_equal(word + digits, "ti") || str_equal(word + digits, "super"))) {
        PUSH(arena, &name->model, str_slice(arena, word, digits)); // "1080ti"
        word += digits;
    }
    if (!name->model.count && is_brand_word(word))
        PUSH(arena, &name->brands, word);
    else if (!is_noise_word(word))
        PUSH(arena, &name->model, word);
}

static void add_amd_word(Arena *arena, Name *name, const char *word)
{
    word += str_starts(word, "rx") && word[2] ? 2 : 0; // "rx7900xtx"
    size_t digits = strspn(word, "0123456789");
    if (digits && (str_starts(word + digits, "xt") || str_equal(word + digits, "gre"))) {
        PUSH(arena, &name->model, str_slice(arena, word, digits));
        word += digits;
    }
    if (!is_amd_noise_word(word))
        PUSH(arena, &name->model, word);
}

static Name name_of(Arena *arena, const char *text, Vendor vendor)
{
    Name name = {0};
    Strings words = str_split(arena, str_lower(arena, text), " \t\r\n-_()[]/\"'");
    EACH (word, &words)
        (vendor == VENDOR_AMD ? add_amd_word : add_word)(arena, &name, *word);
    return name;
}

static Products all_products(Arena *arena, Vendor vendor)
{
    Products products = {0};
    ProductRows rows = vendor == VENDOR_AMD ? amd_product_rows() : product_rows();
    EACH (row, &rows) {
        Strings titles = str_split(arena, row->names, ",");
        EACH (title, &titles)
            PUSH(arena, &products, {*title, name_of(arena, *title, vendor), row});
    }
    return products;
}

static size_t count_shared(const Strings *words, const Strings *among)
{
    size_t count = 0;
    EACH (word, words)
        count += strings_contain(among, *word);
    return count;
}

// 0 unless the product's model begins what was typed. Longer is better, then the same brands.
static size_t match_quality(const Name *typed, const Name *product)
{
    if (product->model.count > typed->model.count ||
        count_shared(&typed->brands, &product->brands) < typed->brands.count)
        return 0;
    for (size_t i = 0; i < product->model.count; i++)
        if (!str_equal(product->model.items[i], typed->model.items[i]))
            return 0;
    return 2 * product->model.count + (typed->brands.count == product->brands.count);
}

// Of equals the first wins, and ambiguous names come first in the table.
static const Product *best_match(const Products *products, const Name *typed)
{
    const Product *best = NULL;
    size_t best_quality = 0;
    EACH (product, products) {
        size_t quality = match_quality(typed, &product->name);
        if (quality > best_quality) {
            best = product;
            best_quality = quality;
        }
    }
    return best;
}

// "A100 H100", or "RTX A6000 Ada": the words after the match point at another chip.
static bool is_contradicted(Arena *arena, const Products *products, const Name *typed,
                            const Product *match)
{
    const ArchInfo *own = arch_info(match->row->arch);
    ArchInfos infos = arch_infos();
    for (size_t i = match->name.model.count; i < typed->model.count; i++) {
        Name rest = {.model = {typed->model.items + i, typed->model.count - i, 0}};
        const Product *other = best_match(products, &rest);
        if (other && other->row->arch != match->row->arch && other->row->arch != ARCH_AMBIGUOUS)
            return true;
        EACH (info, &infos)
            if (own && str_equal(str_lower(arena, info->generation), rest.model.items[0]) &&
                !str_equal(info->generation, own->generation))
                return true;
    }
    return false;
}

static bool resembles(const Name *typed, const Product *product)
{
    EACH (word, &typed->model)
        EACH (other, &product->name.model)
            if (strlen(*word) >= 2 && strpbrk(*word, "0123456789") ? strstr(*other, *word) != NULL
                                                                   : str_equal(*other, *word))
                return true;
    return false;
}

static const char *candidates(Arena *arena, const Products *products, const Name *typed)
{
    Strings close = {0}, loose = {0};
    EACH (product, products) {
        if (product->row->arch == ARCH_AMBIGUOUS || !resembles(typed, product))
            continue;
        bool same_brand =
            count_shared(&typed->brands, &product->name.brands) == typed->brands.count;
        PUSH(arena, same_brand ? &close : &loose,
             str_format(arena, "%s (%s)", product->title, arch_name(arena, product->row->arch)));
    }
    if (!close.count && !loose.count)
        return "";
    return str_format(arena, " Candidates: %s.",
                      str_join_some(arena, close.count ? &close : &loose, MAX_CANDIDATES));
}

// "W7900" and "7900 XTX" name no maker. A bare number is too little to go by.
static Vendor vendor_of_name(Arena *arena, const char *text)
{
    if (is_amd_name(text))
        return VENDOR_AMD;
    Products amds = all_products(arena, VENDOR_AMD);
    Name as_amds = name_of(arena, text, VENDOR_AMD);
    if (!text[strspn(text, "0123456789")] || !best_match(&amds, &as_amds))
        return VENDOR_NVIDIA;
    Products nvidias = all_products(arena, VENDOR_NVIDIA);
    Name as_nvidias = name_of(arena, text, VENDOR_NVIDIA);
    return best_match(&nvidias, &as_nvidias) ? VENDOR_NVIDIA : VENDOR_AMD;
}

const Error *gpu_from_product(Arena *arena, const char *text, Gpu *gpu)
{
    Vendor vendor = vendor_of_name(arena, text);
    Products products = all_products(arena, vendor);
    Name typed = name_of(arena, text, vendor);
    const Product *match = best_match(&products, &typed);
    Products amds = all_products(arena, VENDOR_AMD);
    const Product *namesake = vendor == VENDOR_NVIDIA && match && isdigit((unsigned char)*text)
                                  ? best_match(&amds, &typed)
                                  : NULL;
    if (namesake)
        return error_new(arena, ERROR_USAGE, "ambiguous GPU '%s'. Candidates: %s, %s", text,
                         match->title, namesake->title);
    if (match && match->row->arch != ARCH_AMBIGUOUS &&
        !is_contradicted(arena, &products, &typed, match)) {
        bool says_more = typed.model.count > match->name.model.count;
        *gpu =
            (Gpu){says_more ? text : match->title, match->row->arch, match->row->documented_branch};
        return NULL;
    }
    const char *others = candidates(arena, &products, &typed);
    if (vendor == VENDOR_AMD)
        return error_new(arena, ERROR_USAGE,
                         "%s AMD GPU '%s'.%s Name a product (MI300X) or a processor (gfx1100), "
                         "which `rocminfo` prints",
                         match || !typed.model.count ? "ambiguous" : "unknown", text, others);
    if (match && !*others)
        return error_new(arena, ERROR_USAGE,
                         "ambiguous GPU '%s': several chips were sold under that name. Give its "
                         "compute capability, as in --gpu 3.5; deviceQuery prints it",
                         text);
    return error_new(arena, ERROR_USAGE,
                     "%s GPU '%s'.%s Name a product (H100), a compute capability (8.6) or an "
                     "instance type (aws:p5); `nvidia-smi -L` prints the full name",
                     match ? "ambiguous" : "unknown", text, others);
}

// How many of the product's words the cut name has in full, or -1 if the two differ.
static int whole_words_shared(const Name *cut, bool ends_in_word, const Name *product)
{
    if (count_shared(&cut->brands, &product->brands) < cut->brands.count)
        return -1;
    int shared = 0;
    for (size_t i = 0; i < MIN(cut->model.count, product->model.count); i++) {
        const char *word = cut->model.items[i], *wanted = product->model.items[i];
        bool is_partial = ends_in_word && i + 1 == cut->model.count;
        if (is_partial ? !str_starts(wanted, word) : !str_equal(wanted, word))
            return -1;
        shared += !is_partial;
    }
    return shared;
}

Arch arch_from_cut_name(Arena *arena, const char *start)
{
    Products products = all_products(arena, VENDOR_NVIDIA);
    Name cut = name_of(arena, start, VENDOR_NVIDIA);
    bool ends_in_word = *start && !strchr(" -_(", start[strlen(start) - 1]);
    Name whole = cut;
    if (!cut.model.items)
        return 0;
    whole.model.count -= ends_in_word;
    // The candidates: the best product that it names in full, and all that it may be the start of.
    const Product *first = best_match(&products, &whole);
    if (first && first->row->arch == ARCH_AMBIGUOUS && cut.model.count > first->name.model.count)
        first = NULL; // "RTX 6000 Ad...": the next word tells them apart
    EACH (product, &products) {
        int shared = whole_words_shared(&cut, ends_in_word, &product->name);
        if (shared < 0 || (size_t)shared == product->name.model.count)
            continue;
        if (first && first->row->arch != product->row->arch)
            return 0;
        first = product;
    }
    return first ? first->row->arch : 0;
}
