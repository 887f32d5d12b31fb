// The least that reading a wheel can cost: each member is inflated, on one thread, and dropped.
#include <err.h>
#include <zip.h>

int main(int count, char **arguments)
{
    static char block[256 * 1024];
    zip_t *zip = count == 2 ? zip_open(arguments[1], ZIP_RDONLY, NULL) : NULL;
    if (!zip)
        errx(1, "name a zip file");
    for (zip_int64_t i = 0; i < zip_get_num_entries(zip, 0); i++) {
        zip_file_t *member = zip_fopen_index(zip, (zip_uint64_t)i, 0);
        zip_int64_t size = member ? 1 : -1;
        while (size > 0)
            size = zip_fread(member, block, sizeof block);
        if (size < 0)
            errx(1, "a member is damaged");
        zip_fclose(member);
    }
    zip_discard(zip);
    return 0;
}
