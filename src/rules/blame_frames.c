// Finds the frames of an exception that matter, and the packages that own them.
#include "base/span.h"
#include "base/text.h"
#include "rules/blame.h"

// Functions that only forward their caller's request, such as torch's Module.__call__ and the lazy
// modules of transformers.
#define PASSES_THROUGH                                                                             \
    "@(?(*.)__getattr*__|?(*.)__call__|*_call_impl|*wrap*|inner|decorat*|_fn|new_forward|"         \
    "_get_module|import_module)"

const char *name_after(Arena *arena, const char *text, const char *lead)
{
    const char *at = strcasestr(text, lead);
    if (!at)
        return NULL;
    at += strlen(lead);
    while (*at && (strchr(" \t\r\n'\"`\\", *at) || (unsigned char)*at > 127))
        at++;
    size_t length = strspn(at, WORD_CHARACTERS ".");
    while (length && at[length - 1] == '.')
        length--;
    return length ? str_slice(arena, at, length) : NULL;
}

const Frame *frame_outside(const Raised *raised, const Package *skipped, bool skips_wrappers)
{
    const Exception *exception = raised->exception;
    for (size_t i = exception->frames.count; i-- > 0;) {
        const Frame *frame = &exception->frames.items[i];
        bool is_generated = i && frame->path[0] == '<';
        if (is_generated || is_standard_library_file(frame->path))
            continue;
        const Package *owner = owner_of_file(raised->owners, frame->path);
        if (!owner || (owner != skipped &&
                       !(skips_wrappers && glob_matches(PASSES_THROUGH, frame->function))))
            return frame;
    }
    return NULL;
}

const Package *owner_of_frame(const Raised *raised, const Frame *frame)
{
    return frame ? owner_of_file(raised->owners, frame->path) : NULL;
}

Blame blame_with_user(const Raised *raised, Blame blame, const Frame *frame)
{
    blame.user = owner_of_frame(raised, frame);
    blame.place = frame ? str_format(raised->arena, "%s:%u", frame->path, frame->line) : NULL;
    blame.line = blame.line ? blame.line : raised->exception->line;
    EACH (each, &raised->exception->frames)
        blame.asked_for = blame.asked_for ? blame.asked_for : owner_of_frame(raised, each);
    return blame;
}

Blame blame_by_frames(const Raised *raised, Blame blame)
{
    blame.provider = owner_of_frame(raised, frame_outside(raised, NULL, false));
    return blame_with_user(raised, blame,
                           frame_outside(raised, blame.provider, blame.provider != NULL));
}

const Frame *import_frame(const Raised *raised)
{
    const Frame *found = NULL;
    bool is_main = true; // the first <module> frame is the program, even with `python -m package`
    EACH (frame, &raised->exception->frames) {
        if (is_standard_library_file(frame->path))
            continue;
        // A SyntaxError's frame has no function name, hence the optional match.
        if (!is_main && glob_matches("?(<module>)", frame->function) &&
            owner_of_frame(raised, frame))
            found = frame;
        is_main = false;
    }
    return found;
}
