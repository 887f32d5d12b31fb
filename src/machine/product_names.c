#include "machine/product_names.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "base/map.h"
#include "machine/name_words.h"
#include "tables/archs.h"
#include "tables/name_words.h"
#include "tables/products.h"

enum { MAX_CANDIDATES = 12 };

typedef struct {
    const char *title;
    NameWords name;
    const ProductRow *row;
} Product;

typedef VEC(Product) Products;

typedef struct {
    Vendor vendor;
    Products products;
    Map by_first_word; // of the model; each is a Products
} VendorProducts;

struct ProductTable {
    VendorProducts nvidia, amd;
};

static NameWords name_of(Arena *arena, const char *text, Vendor vendor)
{
    Strings words = name_split(arena, text, vendor);
    return name_sort(arena, &words, vendor);
}

static VendorProducts list_products(Arena *arena, Vendor vendor, ProductRows rows)
{
    VendorProducts table = {vendor};
    EACH (row, &rows) {
        Strings titles = str_split(arena, row->names, ",");
        EACH (title, &titles) {
            Product product = {*title, name_of(arena, *title, vendor), row};
            PUSH(arena, &table.products, product);
            Products *alike = map_get(&table.by_first_word, product.name.model.items[0]);
            alike = alike ? alike : NEW(arena, Products);
            PUSH(arena, alike, product);
            map_put(arena, &table.by_first_word, product.name.model.items[0], alike);
        }
    }
    return table;
}

ProductTable *product_table_new(Arena *arena)
{
    ProductTable *table = NEW(arena, ProductTable);
    table->nvidia = list_products(arena, VENDOR_NVIDIA, product_rows());
    table->amd = list_products(arena, VENDOR_AMD, amd_product_rows());
    return table;
}

static size_t count_shared(const Strings *words, const Strings *among)
{
    size_t count = 0;
    EACH (word, words)
        count += strings_contain(among, *word);
    return count;
}

// 0 unless what was typed begins with the product's model. A longer model is better, and then equal
// brands.
static size_t match_quality(const NameWords *typed, const NameWords *product)
{
    if (product->model.count > typed->model.count ||
        count_shared(&typed->brands, &product->brands) < typed->brands.count)
        return 0;
    for (size_t i = 0; i < product->model.count; i++)
        if (!str_equal(product->model.items[i], typed->model.items[i]))
            return 0;
    return 2 * product->model.count + (typed->brands.count == product->brands.count);
}

static const Products *products_like(const VendorProducts *table, const NameWords *typed)
{
    static const Products none = {0};
    const Products *found =
        typed->model.count ? map_get(&table->by_first_word, typed->model.items[0]) : NULL;
    return found ? found : &none;
}

// Among equal matches the first wins. The table lists ambiguous names first.
static const Product *best_match(const VendorProducts *table, const NameWords *typed)
{
    const Product *best = NULL;
    size_t best_quality = 0;
    const Products *products = products_like(table, typed);
    EACH (product, products) {
        size_t quality = match_quality(typed, &product->name);
        if (quality > best_quality) {
            best = product;
            best_quality = quality;
        }
    }
    return best;
}

static bool is_of_generation(const Product *product, const char *word)
{
    const ArchInfo *info = arch_info(product->row->arch);
    return info && strcasecmp(info->generation, word) == 0;
}

// "A100 H100", or "RTX A6000 Ada": the words after the match point at another chip.
static bool is_contradicted(const VendorProducts *table, const NameWords *typed,
                            const Product *match)
{
    for (size_t i = match->name.model.count; typed->model.items && i < typed->model.count; i++) {
        NameWords rest = {.model = {typed->model.items + i, typed->model.count - i, 0}};
        const Product *other = best_match(table, &rest);
        if (table->vendor == VENDOR_NVIDIA && arch_is_generation(rest.model.items[0])) {
            if (!is_of_generation(match, rest.model.items[0]))
                return true;
        } else if (other && other->row->arch != match->row->arch &&
                   other->row->arch != ARCH_AMBIGUOUS) {
            return true;
        }
    }
    return false;
}

// A virtual GPU ends in its memory and series, as in "RTX6000P-6Q".
static bool has_vgpu_profile(const NameWords *typed)
{
    const char *last = typed->model.items ? typed->model.items[typed->model.count - 1] : "";
    size_t digits = strspn(last, "0123456789");
    return digits && digits <= 3 && strlen(last) == digits + 1 && strchr("abcq", last[digits]);
}

// Resolves an ambiguous name by its generation, as in "RTX 6000 Blackwell".
static const Product *tell_apart(const VendorProducts *table, const NameWords *typed,
                                 const Product *ambiguous)
{
    const char *generation = has_vgpu_profile(typed) ? "turing" : ""; // later vGPUs name theirs
    EACH (word, &typed->model)
        generation = arch_is_generation(*word) ? *word : generation;
    const Strings *shared = &ambiguous->name.model;
    const Product *found = NULL;
    EACH (product, &table->products) {
        if (!is_of_generation(product, generation) ||
            count_shared(shared, &product->name.model) < shared->count)
            continue;
        if (found && found->row->arch != product->row->arch)
            return ambiguous;
        found = found ? found : product;
    }
    return found ? found : ambiguous;
}

// From Volta on, a suffix of one or two letters is the same chip: "H100L", "A100s", "RTX 3070M".
// Earlier it is not: a GTX 680M differs from a GTX 680.
static const Product *match_without_suffix(Arena *arena, const VendorProducts *table,
                                           NameWords *typed)
{
    enum { VOLTA = 70, MAX_SUFFIX = 2 };
    size_t at = typed->model.count > 1 && str_equal(typed->model.items[0], "pro");
    const char *word = typed->model.items[at], *number = word + strcspn(word, "0123456789");
    const char *suffix = number + strspn(number, "0123456789");
    if (table->vendor != VENDOR_NVIDIA || !*suffix || strlen(suffix) > MAX_SUFFIX)
        return NULL;
    NameWords apart = {typed->brands};
    EACH (other, &typed->model) {
        bool is_split = other == typed->model.items + at;
        PUSH(arena, &apart.model,
             is_split ? str_slice(arena, word, (size_t)(suffix - word)) : *other);
        if (is_split)
            PUSH(arena, &apart.model, suffix);
    }
    const Product *match = best_match(table, &apart);
    if (!match || (match->row->arch < VOLTA && !has_vgpu_profile(typed)))
        return NULL;
    *typed = apart;
    return match;
}

typedef struct {
    const VendorProducts *table;
    NameWords typed;
    const Product *product; // NULL if none matches
    bool is_certain;
} Match;

static Match match_words(Arena *arena, const VendorProducts *table, const Strings *words)
{
    Match match = {table, name_sort(arena, words, table->vendor)};
    match.product = best_match(table, &match.typed);
    if (!match.product && match.typed.model.count)
        match.product = match_without_suffix(arena, table, &match.typed);
    if (match.product && match.product->row->arch == ARCH_AMBIGUOUS)
        match.product = tell_apart(table, &match.typed, match.product);
    match.is_certain = match.product && match.product->row->arch != ARCH_AMBIGUOUS &&
                       !is_contradicted(table, &match.typed, match.product);
    return match;
}

// The product may follow the name of a system or of a card's maker: "DGX H100", "ASUS RTX 4090".
// After any other word it may be another maker's product, as in "Apple M4".
static Match match_text(Arena *arena, const VendorProducts *table, const char *text)
{
    Strings words = name_split(arena, text, table->vendor);
    Match whole = match_words(arena, table, &words);
    bool follows_system = true;
    for (size_t i = 1; i < words.count && !whole.product; i++) {
        const char *before = words.items[i - 1];
        follows_system &= is_system_word(before) || is_noise_word(before, table->vendor);
        if (!follows_system && !is_maker_word(words.items[i], table->vendor))
            continue;
        Match rest = match_words(arena, table, &(Strings){words.items + i, words.count - i, 0});
        if (rest.product)
            return rest;
    }
    return whole;
}

// Tries both vendors, since "W7900" and "7900 XTX" name none. A bare number is not enough for AMD.
static Match match_any_vendor(Arena *arena, const ProductTable *table, const char *text)
{
    Match amd = match_text(arena, &table->amd, text);
    if (is_amd_name(text))
        return amd;
    Match nvidia = match_text(arena, &table->nvidia, text);
    if (!amd.product || !text[strspn(text, "0123456789")])
        return nvidia;
    nvidia.is_certain &= !isdigit((unsigned char)*text); // both vendors sell a 780M
    return nvidia.product ? nvidia : amd;
}

bool gpu_from_product(Arena *arena, const ProductTable *table, const char *text, Gpu *gpu)
{
    Match match = match_any_vendor(arena, table, text);
    if (!match.is_certain)
        return false;
    const Product *product = match.product;
    bool says_more = match.typed.model.count > product->name.model.count;
    *gpu = (Gpu){says_more ? text : product->title, product->row->arch,
                 product->row->documented_branch, .product = product->title};
    return true;
}

static bool resembles(const NameWords *typed, const Product *product)
{
    EACH (word, &typed->model)
        EACH (other, &product->name.model)
            if (strlen(*word) >= 2 && strpbrk(*word, "0123456789") ? strstr(*other, *word) != NULL
                                                                   : str_equal(*other, *word))
                return true;
    return false;
}

static const char *candidates(Arena *arena, const Products *products, const NameWords *typed)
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

const Error *product_name_error(Arena *arena, const ProductTable *table, const char *text)
{
    Match found = match_any_vendor(arena, table, text);
    const Product *match = found.product, *namesake = best_match(&table->amd, &found.typed);
    if (match && namesake && found.table == &table->nvidia)
        return error_new(arena, ERROR_USAGE, "ambiguous GPU '%s'. Candidates: %s, %s", text,
                         match->title, namesake->title);
    const char *others = candidates(arena, &found.table->products, &found.typed);
    if (found.table == &table->amd)
        return error_new(arena, ERROR_USAGE,
                         "%s AMD GPU '%s'.%s Name a product (MI300X) or a processor (gfx1100), "
                         "which `rocminfo` prints",
                         match || !found.typed.model.count ? "ambiguous" : "unknown", text, others);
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
static int whole_words_shared(const NameWords *cut, bool ends_in_word, const NameWords *product)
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

Arch arch_from_cut_name(Arena *arena, const ProductTable *table, const char *start)
{
    NameWords cut = name_of(arena, start, VENDOR_NVIDIA);
    bool ends_in_word = *start && !strchr(" -_(", start[strlen(start) - 1]);
    NameWords whole = cut;
    if (!cut.model.items)
        return 0;
    whole.model.count -= ends_in_word;
    // The candidates: the best product that it names in full, and all that it may be the start of.
    const Product *first = best_match(&table->nvidia, &whole);
    if (first && first->row->arch == ARCH_AMBIGUOUS && cut.model.count > first->name.model.count)
        first = NULL; // "RTX 6000 Ad...": the next word tells them apart
    EACH (product, &table->nvidia.products) {
        int shared = whole_words_shared(&cut, ends_in_word, &product->name);
        if (shared < 0 || (size_t)shared == product->name.model.count)
            continue;
        if (first && first->row->arch != product->row->arch)
            return 0;
        first = product;
    }
    return first ? first->row->arch : 0;
}
