#include "archive/image.h"

#include <string.h>

#include "archive/place.h"
#include "archive/record.h"
#include "archive/tar.h"
#include "base/json_parse.h"
#include "base/path.h"
#include "io/digest.h"
#include "io/files.h"
#include "model/machine.h"

#define BLOBS "blobs/sha256/"
#define SHA256 "sha256:"

enum { MAX_INDEX_DEPTH = 4, MAX_MANIFESTS = 256, MAX_LAYERS = 1024, DIGEST_DIGITS = 64 };

typedef struct {
    const char *config_name;
    const json_t *config;
    Cpu cpu;
    Strings layers;
} Variant;

typedef struct {
    Arena *arena;
    const Host *host;
    const char *folder;
    VEC(Variant) variants;
    size_t manifests;
    uint64_t record_bytes;
    const char *absent; // a manifest that an index names and the store lacks
} Store;

static const Error *check_digest(Arena *arena, Source bytes, const char *digits)
{
    if (str_equal(sha256_digits(arena, bytes), digits))
        return NULL;
    return error_new(arena, ERROR_DAMAGED, "is cut short or damaged: its checksum is wrong");
}

// A blob's name is its checksum.
static const Error *open_part(const Store *store, Arena *owner, const char *name, Source *bytes)
{
    Arena *arena = store->arena;
    const char *outer = host_outer_path(arena, store->host, path_join(arena, store->folder, name));
    if (!outer)
        return error_new(arena, ERROR_DAMAGED, "is missing");
    TRY(outer_open(arena, owner, store->host, outer, bytes));
    return str_starts(name, BLOBS) ? check_digest(arena, *bytes, path_name(name)) : NULL;
}

static const Error *read_record(Store *store, const char *name, json_t **value)
{
    SCRATCH(scratch, store->arena);
    Source bytes = {0};
    const Error *error = open_part(store, scratch, name, &bytes);
    if ((store->record_bytes += bytes.size) > ARCHIVE_MAX_RECORD_BYTES)
        return error_new(store->arena, ERROR_LIMIT, "has more than %d MiB of manifests",
                         ARCHIVE_MAX_RECORD_BYTES >> 20);
    return error_about(store->arena, name,
                       error ? error : record_parse(store->arena, bytes, value));
}

// Only digits get through, so a descriptor cannot name a path.
static const Error *blob_name(Arena *arena, const json_t *descriptor, const char **name)
{
    const char *digest = json_text_at(descriptor, "digest");
    const char *digits = digest && str_starts(digest, SHA256) ? digest + strlen(SHA256) : "";
    *name = str_format(arena, BLOBS "%s", digits);
    if (strspn(digits, "0123456789abcdef") != DIGEST_DIGITS || digits[DIGEST_DIGITS])
        return error_new(arena, ERROR_DAMAGED, "is damaged: a digest is not one of SHA-256");
    return NULL;
}

// Attestations, and builds for other systems, are passed over.
static const Error *add_variant(Store *store, const char *config_name, Strings layers)
{
    EACH (variant, &store->variants)
        if (str_equal(variant->config_name, config_name)) // one image under two tags
            return NULL;
    if (layers.count > MAX_LAYERS)
        return error_new(store->arena, ERROR_LIMIT, "has more than %d layers", MAX_LAYERS);
    json_t *config = NULL;
    TRY(read_record(store, config_name, &config));
    Cpu cpu = cpu_from_name(json_text_at(config, "architecture"));
    if (cpu && str_equal(json_text_at(config, "os"), "linux"))
        PUSH(store->arena, &store->variants, {config_name, config, cpu, layers});
    return NULL;
}

static const Error *read_manifest(Store *store, const json_t *manifest)
{
    const json_t *list = json_object_get(manifest, "layers");
    const char *name;
    Strings layers = {0};
    for (size_t i = 0; i < json_array_size(list); i++) {
        TRY(blob_name(store->arena, json_array_get(list, i), &name));
        PUSH(store->arena, &layers, name);
    }
    TRY(blob_name(store->arena, json_object_get(manifest, "config"), &name));
    return add_variant(store, name, layers);
}

static const Error *read_index(Store *store, const char *name, int depth)
{
    Arena *arena = store->arena;
    if (depth > MAX_INDEX_DEPTH || ++store->manifests > MAX_MANIFESTS)
        return error_new(arena, ERROR_LIMIT, "has more than %d manifests, or %d levels of them",
                         MAX_MANIFESTS, MAX_INDEX_DEPTH);
    json_t *record = NULL;
    TRY(read_record(store, name, &record));
    if (json_object_get(record, "config"))
        return read_manifest(store, record);
    const json_t *list = json_object_get(record, "manifests");
    for (size_t i = 0; i < json_array_size(list); i++) {
        TRY(blob_name(arena, json_array_get(list, i), &name));
        // Docker lists every platform, and saves those that it has pulled.
        if (host_has_file(arena, store->host, path_join(arena, store->folder, name)))
            TRY(read_index(store, name, depth + 1));
        else
            store->absent = name;
    }
    return NULL;
}

static const Error *read_docker_manifest(Store *store)
{
    json_t *images = NULL;
    TRY(read_record(store, "manifest.json", &images));
    if (json_array_size(images) > MAX_MANIFESTS)
        return error_new(store->arena, ERROR_LIMIT, "has more than %d manifests", MAX_MANIFESTS);
    for (size_t i = 0; i < json_array_size(images); i++) {
        const char *config = json_text_at(json_array_get(images, i), "Config");
        const json_t *list = json_object_get(json_array_get(images, i), "Layers");
        Strings layers = {0};
        for (size_t n = 0; config && json_is_string(json_array_get(list, n)); n++)
            PUSH(store->arena, &layers, json_string_value(json_array_get(list, n)));
        if (config)
            TRY(add_variant(store, config, layers));
    }
    return NULL;
}

static bool is_oci_layout(Arena *arena, const Host *store, const char *folder)
{
    return host_has_file(arena, store, path_join(arena, folder, "oci-layout"));
}

// Docker's manifest names its layers by path, so it is believed only inside an archive.
bool is_image_folder(Arena *arena, const Host *store, const char *folder)
{
    if (is_oci_layout(arena, store, folder))
        return true;
    const char *manifest =
        store->tree ? host_read_text(arena, store, path_join(arena, folder, "manifest.json"),
                                     ARCHIVE_MAX_RECORD_BYTES)
                    : NULL;
    return manifest && strstr(manifest, "\"Layers\"") && strstr(manifest, "\"Config\"");
}

static const Error *choose_variant(const Store *store, Cpu cpu, const Variant **chosen)
{
    Arena *arena = store->arena;
    if (!store->variants.count && store->absent)
        return error_new(arena, ERROR_DAMAGED, "%s: is missing", store->absent);
    if (!store->variants.count)
        return error_new(arena, ERROR_UNSUPPORTED, "holds no image for Linux on x86-64 or aarch64");
    *chosen = store->variants.items;
    EACH (variant, &store->variants)
        *chosen = variant->cpu == cpu ? variant : *chosen;
    EACH (variant, &store->variants)
        if (variant != *chosen && variant->cpu == (*chosen)->cpu)
            return error_new(arena, ERROR_UNSUPPORTED,
                             "holds several images for %s; save the one to check on its own",
                             cpu_name(variant->cpu));
    return NULL;
}

static const Error *apply_layer(Unpacking *unpacking, const Store *store, const Variant *variant,
                                size_t index, Tree *tree)
{
    Arena *arena = store->arena;
    const char *name = variant->layers.items[index];
    Source bytes = {0};
    Listing listing = {0};
    TRY(open_part(store, unpacking->spool.owner, name, &bytes));
    if (!store->host->tree)
        unpacking->packed = MAX(unpacking->packed, bytes.size);
    // Docker's own layout has plain layers, whose checksums are in the configuration.
    const char *sum = json_string_value(json_array_get(
        json_object_get(json_object_get(variant->config, "rootfs"), "diff_ids"), index));
    if (str_ends(name, ".tar") && sum && str_starts(sum, SHA256))
        TRY(check_digest(arena, bytes, sum + strlen(SHA256)));
    if (bytes.size)
        TRY(tar_unpack(unpacking, bytes, false, &listing));
    place_layer(arena, tree, &listing);
    return NULL;
}

const Error *image_unpack(Unpacking *unpacking, const Host *host, const char *folder, Cpu cpu,
                          ImageFiles *image)
{
    Arena *arena = unpacking->arena;
    Store store = {arena, host, folder};
    const Variant *variant = NULL;
    TRY(is_oci_layout(arena, host, folder) ? read_index(&store, "index.json", 0)
                                           : read_docker_manifest(&store));
    TRY(choose_variant(&store, cpu, &variant));
    *image = (ImageFiles){tree_create(arena), .has_other_platforms = store.variants.count > 1};
    for (size_t i = 0; variant && i < variant->layers.count; i++)
        TRY(error_about(arena, variant->layers.items[i],
                        apply_layer(unpacking, &store, variant, i, image->tree)));
    const json_t *settings =
        json_object_get(json_object_get(variant ? variant->config : NULL, "config"), "Env");
    for (size_t i = 0; json_is_string(json_array_get(settings, i)); i++)
        PUSH(arena, &image->environment, json_string_value(json_array_get(settings, i)));
    return NULL;
}
