// What `facts` says once it has written its file.
#include "report/report.h"

void put_saving(Json document, const Saving *saving)
{
    put_string(document, "input", saving->input);
    put_string(document, "output", saving->output);
    put_string(document, "sha256", saving->sha256);
    put_number(document, "files", saving->files);
    put_number(document, "binaries", saving->binaries);
    put_strings(document, "unread", &saving->unread);
}

void write_saving(Page *page, const Saving *saving)
{
    page_line(page, "Saved the facts of %s in %s: %s, %zu of them binary", saving->input,
              saving->output, str_counted(page->arena, saving->files, "file"), saving->binaries);
    EACH (line, &saving->unread)
        page_line(page, "  not read: %s", *line);
}
