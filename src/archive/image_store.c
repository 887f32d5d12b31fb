#include "archive/image_store.h"

#include <string.h>

#include "archive/listing.h"
#include "base/budget.h"
#include "base/json.h"
#include "base/path.h"
#include "base/text.h"
#include "io/digest.h"
#include "io/files.h"
#include "model/machine.h"

#define MANIFEST_TYPES                                                                             \
    "application/"                                                                                 \
    "vnd.@(oci.image.@(manifest|index).v1|docker.distribution.manifest?(.list).v2)+json"
#define CONFIG_TYPES "application/vnd.@(oci.image.config|docker.container.image).v1+json"

enum { MAX_INDEX_DEPTH = 4, MAX_MANIFESTS = 256, MAX_LAYERS = 1024 };

typedef enum { LAYOUT_NONE, LAYOUT_OCI, LAYOUT_SKOPEO, LAYOUT_DOCKER } Layout;

typedef struct {
    const char *config_name;
    Cpu cpu;
    StoredImage image;
} Candidate;

typedef struct {
    Arena *arena;
    const Host *host;
    const char *folder;
    Layout layout;
    Cpu wanted;
    VEC(Candidate) candidates;
    size_t manifests;
    uint64_t record_bytes;
    const char *absent;        // a manifest or configuration that the store names and lacks
    const char *absent_config; // one that may be for the wanted CPU
} Store;

// Docker's manifest names its layers by path, so it is trusted only inside an archive.
static Layout layout_of(Arena *arena, const Host *host, const char *folder)
{
    enum { MAX_VERSION_BYTES = 64 };
    SCRATCH(scratch, arena);
    const char *manifest = path_join(scratch, folder, "manifest.json");
    if (host_has_file(scratch, host, path_join(scratch, folder, "oci-layout")))
        return LAYOUT_OCI;
    if (!host_has_file(scratch, host, manifest))
        return LAYOUT_NONE;
    const char *text =
        host_read_text(scratch, host, path_join(scratch, folder, "version"), MAX_VERSION_BYTES);
    if (text && str_starts(text, "Directory Transport Version"))
        return LAYOUT_SKOPEO;
    text = host->tree ? host_read_text(scratch, host, manifest, ARCHIVE_MAX_RECORD_BYTES) : NULL;
    return text && strstr(text, "\"Layers\"") && strstr(text, "\"Config\"") ? LAYOUT_DOCKER
                                                                            : LAYOUT_NONE;
}

bool is_image_folder(Arena *arena, const Host *host, const char *folder)
{
    return layout_of(arena, host, folder) != LAYOUT_NONE;
}

const Error *blob_open(Arena *arena, Arena *owner, const Host *host, const char *folder, Blob blob,
                       Source *bytes)
{
    enum { HASHING_COST = 2 }; // a manifest may name one blob a thousand times
    const char *outer = host_outer_path(arena, host, path_join(arena, folder, blob.name));
    if (!outer)
        return error_new(arena, ERROR_DAMAGED, "is missing");
    TRY(outer_open(arena, owner, host, outer, bytes));
    const char *colon = blob.digest ? strchr(blob.digest, ':') : NULL;
    if (!colon)
        return NULL;
    if (!budget_spend(arena, HASHING_COST * bytes->size))
        return budget_error(arena);
    const char *algorithm = str_slice(arena, blob.digest, (size_t)(colon - blob.digest));
    if (str_equal(hash_digits(arena, algorithm, *bytes), colon + 1))
        return NULL;
    TRY(source_failure(arena, *bytes));
    return error_new(arena, ERROR_DAMAGED, "is cut short or damaged: its checksum is wrong");
}

static const Error *read_record(Store *store, Blob blob, json_t **value)
{
    Arena *arena = store->arena;
    SCRATCH(scratch, arena);
    Source bytes = {0};
    const Error *error = blob_open(arena, scratch, store->host, store->folder, blob, &bytes);
    if ((store->record_bytes += bytes.size) > ARCHIVE_MAX_RECORD_BYTES)
        return error_new(arena, ERROR_LIMIT, "has more than %d MiB of manifests",
                         ARCHIVE_MAX_RECORD_BYTES >> 20);
    return error_about(arena, blob.name, error ? error : record_parse(arena, bytes, value));
}

static bool is_digest(const char *text)
{
    size_t length = !text                         ? 0
                    : str_starts(text, "sha256:") ? 2 * hash_size("sha256")
                    : str_starts(text, "sha512:") ? 2 * hash_size("sha512")
                                                  : 0;
    const char *digits = length ? strchr(text, ':') + 1 : NULL;
    return digits && strspn(digits, "0123456789abcdef") == length && !digits[length];
}

// A digest may hold only hexadecimal digits, so a descriptor cannot name a path.
static const Error *blob_of(const Store *store, const json_t *descriptor, Blob *blob)
{
    const char *digest = json_text_at(descriptor, "digest");
    if (!is_digest(digest))
        return error_new(store->arena, ERROR_DAMAGED,
                         "is damaged: a digest is not one of SHA-256 or SHA-512");
    const char *digits = strchr(digest, ':') + 1;
    int algorithm_length = (int)(digits - 1 - digest);
    *blob = (Blob){store->layout == LAYOUT_SKOPEO ? digits
                                                  : str_format(store->arena, "blobs/%.*s/%s",
                                                               algorithm_length, digest, digits),
                   digest};
    return NULL;
}

static bool store_has(const Store *store, Blob blob)
{
    return host_has_file(store->arena, store->host,
                         path_join(store->arena, store->folder, blob.name));
}

// The specification has readers pass over the types that they do not know.
static bool is_of_type(const json_t *descriptor, const char *types)
{
    const char *type = json_text_at(descriptor, "mediaType");
    return !type || safe_fnmatch(types, type, FNM_EXTMATCH) == 0;
}

// Docker's own layout has plain layers, whose checksums are in the configuration.
static void take_layer_digests(StoredImage *image)
{
    const json_t *sums = json_object_get(json_object_get(image->config, "rootfs"), "diff_ids");
    EACH (layer, &image->layers) {
        const char *sum =
            json_string_value(json_array_get(sums, (size_t)(layer - image->layers.items)));
        if (str_ends(layer->name, ".tar") && is_digest(sum))
            layer->digest = sum;
    }
}

// Attestations, and builds for other systems, are passed over.
static const Error *add_candidate(Store *store, Blob config_blob, Blobs layers)
{
    EACH (candidate, &store->candidates)
        if (str_equal(candidate->config_name, config_blob.name)) // one image under two tags
            return NULL;
    if (layers.count > MAX_LAYERS)
        return error_new(store->arena, ERROR_LIMIT, "has more than %d layers", MAX_LAYERS);
    json_t *config = NULL;
    TRY(read_record(store, config_blob, &config));
    Candidate candidate = {
        config_blob.name, cpu_from_name(json_text_at(config, "architecture")), {config, layers}};
    take_layer_digests(&candidate.image);
    if (candidate.cpu && str_equal(json_text_at(config, "os"), "linux"))
        PUSH(store->arena, &store->candidates, candidate);
    return NULL;
}

// `platform` is what the index says of it, or NULL.
static const Error *read_manifest(Store *store, const json_t *manifest, const json_t *platform)
{
    const json_t *list = json_object_get(manifest, "layers");
    Blob blob = {0};
    Blobs layers = {0};
    if (!is_of_type(json_object_get(manifest, "config"), CONFIG_TYPES))
        return NULL;
    for (size_t i = 0; i < json_array_size(list); i++) {
        TRY(blob_of(store, json_array_get(list, i), &blob));
        PUSH(store->arena, &layers, blob);
    }
    TRY(blob_of(store, json_object_get(manifest, "config"), &blob));
    if (store_has(store, blob))
        return add_candidate(store, blob, layers);
    store->absent = blob.name;
    if (!platform || cpu_from_name(json_text_at(platform, "architecture")) == store->wanted)
        store->absent_config = blob.name;
    return NULL;
}

static const Error *read_index(Store *store, Blob blob, const json_t *platform, int depth)
{
    Arena *arena = store->arena;
    if (depth > MAX_INDEX_DEPTH || ++store->manifests > MAX_MANIFESTS)
        return error_new(arena, ERROR_LIMIT, "has more than %d manifests, or %d levels of them",
                         MAX_MANIFESTS, MAX_INDEX_DEPTH);
    json_t *record = NULL;
    TRY(read_record(store, blob, &record));
    if (json_object_get(record, "config"))
        return read_manifest(store, record, platform);
    const json_t *list = json_object_get(record, "manifests");
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *descriptor = json_array_get(list, i);
        if (!is_of_type(descriptor, MANIFEST_TYPES))
            continue;
        TRY(blob_of(store, descriptor, &blob));
        if (store->layout == LAYOUT_SKOPEO)
            blob.name = str_format(arena, "%s.manifest.json", blob.name);
        // Docker's index lists every platform, but only the pulled ones are saved.
        if (store_has(store, blob))
            TRY(read_index(store, blob, json_object_get(descriptor, "platform"), depth + 1));
        else
            store->absent = blob.name;
    }
    return NULL;
}

static const Error *read_docker_manifest(Store *store)
{
    json_t *images = NULL;
    TRY(read_record(store, (Blob){"manifest.json"}, &images));
    if (json_array_size(images) > MAX_MANIFESTS)
        return error_new(store->arena, ERROR_LIMIT, "has more than %d manifests", MAX_MANIFESTS);
    for (size_t i = 0; i < json_array_size(images); i++) {
        const char *config = json_text_at(json_array_get(images, i), "Config");
        const json_t *list = json_object_get(json_array_get(images, i), "Layers");
        Blobs layers = {0};
        for (size_t n = 0; config && json_is_string(json_array_get(list, n)); n++)
            PUSH(store->arena, &layers, {json_string_value(json_array_get(list, n))});
        if (config)
            TRY(add_candidate(store, (Blob){config}, layers));
    }
    return NULL;
}

static const Error *choose(const Store *store, StoredImage *image)
{
    Arena *arena = store->arena;
    const Candidate *chosen = store->candidates.items;
    if (!chosen && store->absent)
        return error_new(arena, ERROR_DAMAGED, "%s: is missing", store->absent);
    if (!chosen)
        return error_new(arena, ERROR_UNSUPPORTED, "holds no image for Linux on x86-64 or aarch64");
    EACH (candidate, &store->candidates)
        chosen = candidate->cpu == store->wanted ? candidate : chosen;
    if (store->wanted && chosen->cpu != store->wanted && store->absent_config)
        return error_new(arena, ERROR_DAMAGED, "%s: is missing", store->absent_config);
    EACH (candidate, &store->candidates)
        if (candidate != chosen && candidate->cpu == chosen->cpu)
            return error_new(arena, ERROR_UNSUPPORTED,
                             "holds several images for %s; save the one to check on its own",
                             cpu_name(candidate->cpu));
    *image = chosen->image;
    image->has_other_platforms = store->candidates.count > 1;
    return NULL;
}

const Error *image_store_choose(Arena *arena, const Host *host, const char *folder, Cpu cpu,
                                StoredImage *image)
{
    Store store = {arena, host, folder, layout_of(arena, host, folder), cpu};
    Blob top = {store.layout == LAYOUT_OCI ? "index.json" : "manifest.json"};
    TRY(store.layout == LAYOUT_DOCKER ? read_docker_manifest(&store)
                                      : read_index(&store, top, NULL, 0));
    return choose(&store, image);
}
