// Names that well-known modules have dropped, where the module's source cannot show it.
//
// NumPy 1 and SciPy take names from compiled modules, and the others compute some of theirs. Each
// row was tried on the release that it names and on the one before, as `./dev real` does again.
#include "base/text.h"
#include "tables/tables.h"

static const struct {
    const char *module;
    Version since; // of its package, or of Python for a standard module
    const char *names;
    Version back_in; // empty if they stayed away
} rows[] = {
    {"numpy", V2(1, 24), "@(complex|float|int|object|str|typeDict|unicode)"},
    {"numpy", V2(1, 24), "@(bool|long)", V2(2, 0)},
    {"scipy.linalg", V2(1, 13), "@(tri|tril|triu)"},
    {"scipy.linalg", V2(1, 17), "kron"},
    {"scipy.signal", V2(1, 13),
     "@(barthann|bartlett|blackman|blackmanharris|bohman|boxcar|chebwin|cosine|exponential|"
     "flattop|gaussian|general_gaussian|hamming|hann|kaiser|nuttall|parzen|triang|tukey)"},
    {"scipy.signal", V2(1, 15), "@(cascade|cwt|daub|morlet|morlet2|qmf|ricker)"},
    {"scipy.special", V2(1, 17), "@(clpmn|lpmn|lpn|sph_harm)"},
    {"PIL.Image", V2(10, 0), "@(ANTIALIAS|CUBIC|LINEAR)"},
    {"pydantic", V2(2, 0), "BaseSettings"},
    {"inspect", V2(3, 11), "@(formatargspec|getargspec)"},
};

bool has_dropped_name(const char *module, Version release, const char *name)
{
    EACH_ROW (row, rows)
        if (str_equal(row->module, module) && release.count &&
            version_compare(release, row->since) >= 0 &&
            (!row->back_in.count || version_compare(release, row->back_in) < 0) &&
            glob_matches(row->names, name))
            return true;
    return false;
}
