#include "tables/name_words.h"

#include <string.h>
#include <strings.h>

#include "base/text.h"

// In each list, words are separated by one space.
static size_t longest_start(const char *text, const char *list)
{
    size_t longest = 0;
    for (size_t length; *list; list += length + (list[length] == ' ')) {
        length = strcspn(list, " ");
        if (length > longest && *text == *list && strncmp(text, list, length) == 0)
            longest = length;
    }
    return longest;
}

static bool is_in(const char *word, const char *list)
{
    return *word && longest_start(word, list) == strlen(word);
}

bool is_noise_word(const char *word, Vendor vendor)
{
    return is_in(word, "r tm") ||
           is_in(word, vendor == VENDOR_AMD ? "amd radeon instinct rx pro ai graphics series"
                                            : "nvidia nv geforce tesla grid hgx jetson");
}

bool is_brand_word(const char *word)
{
    return is_in(word, "quadro rtx gtx gt");
}

bool is_maker_word(const char *word, Vendor vendor)
{
    return is_in(word, vendor == VENDOR_AMD ? "amd radeon instinct rx"
                                            : "nvidia geforce tesla quadro rtx gtx jetson");
}

bool is_system_word(const char *word)
{
    return is_in(
        word,
        "dgx hgx mgx igx ovx station superpod gpu gpus bm vm dual quad single one two four eight "
        "1x 2x 4x 8x grace cuda");
}

bool is_series_letters(const char *word)
{
    return is_in(word, "a b h k l p t v w gh gb mi mx");
}

size_t leading_word_length(const char *text, Vendor vendor)
{
    return longest_start(text, vendor == VENDOR_AMD
                                   ? "amd radeon instinct rx pro navi vega"
                                   : "nvidia geforce tesla quadro rtx gtx gt pro titan dgx hgx "
                                     "ada jetson agx orin xavier");
}

size_t trailing_word_length(const char *text, Vendor vendor)
{
    if (*text == 'x' && strspn(text + 1, "0123456789")) // a count, as in "h100x8"
        return strlen(text);
    if (vendor == VENDOR_AMD)
        return longest_start(text, "xtx xt gre oam");
    return longest_start(text, "ti super ada pro sxm pcie pci nvl nvlink hbm laptop mobile maxq "
                               "blackwell bse");
}

bool is_amd_name(const char *name)
{
    return glob_matches("@(amd|radeon|instinct|gfx|ryzen|navi|mi?([-_ ])[0-9]|rx[-_ 0-9])*", name);
}

bool starts_like_gpu_name(const char *text)
{
    static const char *const prefixes[] = {"NVIDIA ", "GeForce ", "Tesla ", "Quadro ",
                                           "GRID ",   "TITAN ",   "RTX ",   "A100",
                                           "Orin",    "Xavier",   "GH200",  "Graphics Device"};
    EACH_ROW (prefix, prefixes)
        if (strncasecmp(text, *prefix, strlen(*prefix)) == 0)
            return true;
    return false;
}
