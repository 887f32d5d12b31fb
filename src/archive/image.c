// Container images that are made of layers.
#include "archive/place.h"
#include "archive/readers.h"

static const Error *apply_layer(Unpacking *unpacking, const Host *store, const char *folder,
                                Blob layer, Tree *tree)
{
    Source bytes = {0};
    Listing listing = {0};
    TRY(blob_open(unpacking->arena, unpacking->spool.owner, store, folder, layer, &bytes));
    if (bytes.size)
        TRY(tar_unpack(unpacking, bytes, false, &listing));
    place_layer(unpacking->arena, tree, &listing);
    return NULL;
}

const Error *image_unpack(Unpacking *unpacking, const Host *store, const char *folder, Cpu cpu,
                          ImageFiles *image)
{
    Arena *arena = unpacking->arena;
    StoredImage stored = {0};
    TRY(image_store_choose(arena, store, folder, cpu, &stored));
    *image = (ImageFiles){tree_create(arena), .has_other_platforms = stored.has_other_platforms};
    EACH (layer, &stored.layers)
        TRY(error_about(arena, layer->name,
                        apply_layer(unpacking, store, folder, *layer, image->tree)));
    const json_t *settings = json_object_get(json_object_get(stored.config, "config"), "Env");
    for (size_t i = 0; json_is_string(json_array_get(settings, i)); i++)
        PUSH(arena, &image->environment, json_string_value(json_array_get(settings, i)));
    return NULL;
}
