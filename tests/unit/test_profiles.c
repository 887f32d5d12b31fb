// The records that the build compiled equal those that the reader makes of the same files.
#include "profiles/fields.h"
#include "profiles/profiles.h"
#include "testing.h"

typedef VEC(char) Records;

static void assert_same_record(const Field *fields, const char *compiled, const char *parsed);

static void assert_same_text(const char *const *compiled, const char *const *parsed)
{
    assert_string_equal(*compiled ? *compiled : "", *parsed ? *parsed : "");
}

static void assert_same_list(const Field *field, const Records *compiled, const Records *parsed)
{
    assert_int_equal(compiled->count, parsed->count);
    for (size_t i = 0; i < parsed->count; i++)
        if (field->type == TEXTS)
            assert_same_text((const char **)compiled->items + i, (const char **)parsed->items + i);
        else
            assert_same_record(field->fields, compiled->items + i * field->size,
                               parsed->items + i * field->size);
}

static void assert_same_record(const Field *fields, const char *compiled, const char *parsed)
{
    for (const Field *field = fields; field->key; field++) {
        const void *ours = compiled + field->offset, *theirs = parsed + field->offset;
        if (field->type == TEXTS || field->type == RECORDS)
            assert_same_list(field, ours, theirs);
        else if (field->type == RECORD)
            assert_same_record(field->fields, ours, theirs);
        else if (field->type == FLAG || field->type == NUMBER || field->type == CHOICE)
            assert_memory_equal(ours, theirs, field->type == FLAG ? sizeof(bool) : sizeof(int));
        else if (field->type != ELSEWHERE)
            assert_same_text(ours, theirs);
    }
}

static void compiled_profiles_equal_their_files(void **state)
{
    (void)state;
    Arena *arena = arena_create();
    Profiles parsed = {0};
    const Profiles *compiled = profiles_built_in(arena);
    assert_null(profiles_add_folder(arena, &parsed, PROFILES));
    assert_int_equal(compiled->files.count, parsed.files.count);
    size_t pairs = 0;
    EACH (ours, &compiled->files)
        EACH (theirs, &parsed.files) {
            if (!str_equal(ours->general.name, theirs->general.name))
                continue;
            pairs++;
            assert_same_record(profile_fields, (char *)&ours->general, (char *)&theirs->general);
            assert_int_equal(ours->releases.count, theirs->releases.count);
            for (size_t i = 0; i < ours->releases.count; i++) {
                const ReleaseChanges *a = &ours->releases.items[i], *b = &theirs->releases.items[i];
                assert_string_equal(a->versions, b->versions);
                assert_string_equal(a->text, b->text);
            }
        }
    assert_int_equal(pairs, parsed.files.count);
    arena_destroy(arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(compiled_profiles_equal_their_files)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
